"""Names the tests that failed, from a runner's output or from JUnit XML."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from xml.etree import ElementTree

from ..core.checks import steady
from ..core.records import NamedTuple
from .summaries import Summary

# For each runner: the line that opens the account of a failure, and any other line that ends one.
_ACCOUNTS = {
    "pytest": (r"_+ (?:ERROR (?:at \w+ of|collecting) )?(?!_ )(.+?) _+$", "=+ [a-zA-Z0-9]"),
    "unittest": (r"(?:FAIL|ERROR|UNEXPECTED SUCCESS): (\S+ \(.*)", r"=+$|Ran \d+ test"),
    "jest": ("  ● (?!Console$)(.+)", " ?(?:FAIL|PASS) |Test Suites:"),
    "vitest": (" FAIL  (.+)", "⎯"),
    "tap": (r" *not ok \d+ ?(?:- )?(?!.*# (?i:todo))(.*)", r" *(?:ok \d|# Subtest|1\.\.)"),
    "node spec": (r"✖ (?!failing tests:)(.+) \([\d.]+ms\)$", r"\S"),
    "go": (r" *--- FAIL: (\S+)", r" *--- |\S"),
    "cargo": ("---- (.+) stdout ----$", "failures:$"),
}
_PYTEST_LISTED = re.compile(r"(?:FAILED|ERROR) (\S+\.\w+)(?:::([^\s\[]+(?:\[.*?\](?= - |$))?))?")
_ERROR = re.compile(r"(?:E| *name:)? *'?([\w.]*(?:Error|Exception|Failure))\b|E  | *error: [^|]")
# The runner gave up, so tests that it never reached may fail too.
_GAVE_UP = re.compile(
    r"!+ .* !+$|panic: |FAIL .*\[\w+ failed\]$|Bail out!|Test Suites: .* of \d+ total"
    r"| +exitCode: \d| +'test failed'$|error: could not compile"
    r"|.*\s--?(?:bail|fail-?fast)\b|.*\bunittest\b.* -[a-z]?f[a-z]?\b"
)


class FailedTest(NamedTuple):
    name: str
    lines: Sequence[str] = ()  # What the runner says of it.
    end: int = 0  # The position of the line after those.

    @property
    def signature(self) -> str:
        """Returns its name, a tab and its error. The same failure has the same one on any tree."""
        kind, message = "", " ".join(self.lines[1:2])
        for line in self.lines[1:]:
            if error := _ERROR.match(line):
                kind, message = kind or error[1], line  # The first kind counts, and the last line.
        name = f"{self.name} — {kind}" if kind else self.name
        return f"{name}\t{steady(message)}"


def named(runner: str, lines: Sequence[str]) -> list[FailedTest] | None:
    """Returns None for a runner whose failures we cannot read."""
    if runner == "node":
        runner = "node spec" if "✖ failing tests:" in lines else "tap"
    if runner not in _ACCOUNTS:
        return None
    found = _accounts(runner, lines)
    # These two give every account a second time, under a heading.
    for heading in ("Summary of all failing tests", "✖ failing tests:"):
        if heading in lines:
            start = lines.index(heading)
            found = [failure for failure in found if failure.end > start]
    if runner == "pytest":
        return _listed_by_pytest(lines, found)
    return found


def _accounts(runner: str, lines: Sequence[str]) -> list[FailedTest]:
    opening, ending = map(re.compile, _ACCOUNTS[runner])
    found = []
    name, start = "", 0
    for at, line in enumerate([*lines, None]):
        opened = opening.match(line or "")
        if name and (line is None or opened or ending.match(line)):
            found.append(FailedTest(name, lines[start:at], at))
            name = ""
        if opened:
            name, start = opened[1], at
    return found


def _listed_by_pytest(lines: Sequence[str], accounts: list[FailedTest]) -> list[FailedTest]:
    """Only the short summary says which file a test is in."""
    by_name: dict[str, list[FailedTest]] = {}
    for account in accounts:
        by_name.setdefault(account.name, []).append(account)
    found = []
    for at, line in enumerate(lines):
        if listed := _PYTEST_LISTED.match(line):
            file, title = listed[1], listed[2] or ""
            waiting = by_name.get(title.replace("::", ".") or file)
            told = waiting.pop(0).lines if waiting else [line, line[listed.end() + 3 :]]
            found.append(FailedTest(f"{file} > {title}" if title else file, told, at + 1))
    return found


def all_named(lines: Sequence[str], summaries: Sequence[Summary]) -> list[FailedTest] | None:
    """Returns every failure that the summaries count. None if one has no name."""
    found = []
    for runner in dict.fromkeys(each.runner for each in summaries if each.failed):
        if runner == "go package" and any(each.runner == "go" for each in summaries):
            continue
        failures = named(runner, lines) or []
        if len(failures) < sum(each.failed for each in summaries if each.runner == runner):
            return None
        found += failures
    return found or None


def gave_up(command: str, lines: Sequence[str]) -> bool:
    if any(line.startswith("error: test failed, to rerun") for line in lines):
        # Cargo stops at the first target that fails, unless it has --no-fail-fast.
        if not any(line.endswith(("target failed:", "targets failed:")) for line in lines):
            return True
    return any(map(_GAVE_UP.match, [*command.split("\n"), *lines]))


def in_junit(
    documents: Sequence[bytes], mask: Callable[[str], str]
) -> tuple[int, list[FailedTest]]:
    """Returns how many tests ran, and those that failed. Raises ElementTree.ParseError."""
    ran, found = 0, []
    for document in documents:
        for case in ElementTree.fromstring(document).iter("testcase"):
            ran += case.find("skipped") is None
            name = " > ".join(filter(None, [case.get("classname"), case.get("name")]))
            for problem in [*case.findall("failure"), *case.findall("error")]:
                told = f"{problem.get('message', '')}\n{problem.text or ''}".strip()
                found.append(FailedTest(mask(name), mask(f"{name}\n{told}").splitlines()))
    return ran, found
