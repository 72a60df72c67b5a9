"""How many tests ran and failed, by the summary lines that test runners print."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ..core.records import NamedTuple

# No pattern sees more of a line than this, so reading stays linear in the output.
LONGEST_LINE = 500
# Turborepo, `pnpm -r` and Docker Compose put this before each line of the programs that they run.
_PREFIX = re.compile(
    r"(?:[@a-z][\w/.-]{0,80}[: ](?:test|lint|typecheck)(?::[\w-]{1,20})?:"
    r"|[\w.-]{1,60}[-_]\d{1,2} {1,30}\|)(?: |$)"
)
_PYTEST_WORDS = "passed|failed|errors?|skipped|deselected|xfailed|xpassed|warnings?|reruns?"
_PYTEST_COUNT = rf"\d+(?:/\d+)? (?:{_PYTEST_WORDS}|subtests? \w+|tests? collected)"
_NO_TESTS = (
    r"=* ?no tests ran\b| *No tests? (?:files )?(?:were )?found|No tests executed"
    r"|No test (?:is available|matches the given)|1\.\.0\b"
    r"|(?:\[\w+\] )?(?:No tests to run|Tests are skipped)|> Task \S*:test (?:NO-SOURCE|SKIPPED)"
    r"|(?:\?|ok) +\S+ .*\[no test(?: files|s to run)\]"
)


class Row(NamedTuple):
    """One form of summary line.

    The three counts are patterns, in which `N` stands for a number. One with no `N` counts 1.
    """

    runner: str
    line: str
    ran: str = ""
    skipped: str = ""  # These are taken off `ran`, where that is the number of all tests.
    failed: str = ""


_ROWS = (
    Row("", _NO_TESTS),
    Row(
        "pytest",
        rf"=* ?(?:{_PYTEST_COUNT}, )*{_PYTEST_COUNT}(?: \(.*\))? in [\d.]+ ?s",
        ran="N (?:passed|failed|xpassed)",
        failed="N (?:failed|error)",
    ),
    Row("unittest", r"Ran \d+ tests? in ", ran="Ran N"),
    Row(
        "unittest",
        r"(?:OK|FAILED) \((?:skipped|failures|errors|expected|unexpected)",
        skipped="(?:skipped|expected failures)=N",
        failed="(?<!expected )(?:failures|errors|unexpected successes)=N",
    ),
    Row("jest", r" *Tests: +\d+ [a-z]", ran="N (?:passed|failed)", failed="N failed"),
    Row("jest", "  ● Test suite failed to run", failed="●"),
    Row("vitest", r" *Tests  +(?:no tests|\d+ )", ran="N (?:passed|failed)", failed="N failed"),
    Row("vitest", r"⎯+ Failed Suites \d| +Errors  \d", failed="(?:Suites|Errors) +N"),
    Row("mocha", r" *\d+ (?:passing|failing)\b", ran="N ...[sl]ing", failed="N failing"),
    Row("bun", r" \d+ (?:pass|fail)$|Bailed out after", ran="N", failed="N fail"),
    Row("deno", r"(?:ok|FAILED) \| \d+ passed", ran="N (?:passed|failed)", failed="N failed"),
    Row(
        "node",
        r"[#ℹ] (?:pass|fail|cancelled) +\d+$",
        ran="(?:pass|fail) +N",
        failed="(?:fail|cancelled) +N",
    ),
    Row("tap", r"(?:not )?ok \d+\b", "^", "(?i:# (?:skip|todo))", "^not(?!.*(?i:# todo))"),
    Row("go", r" *--- (?:PASS|FAIL|SKIP): ", ran="(?:PASS|FAIL):", failed="FAIL:"),
    Row("go package", r"(?:ok|FAIL) +\S+ +(?:[\d.]+s|\(cached\)|\[)", ran="^ok", failed="^FAIL"),
    Row("cargo", "test result: ", ran="N (?:passed|failed)", failed="N failed"),
    Row("nextest", r" *Summary \[.*\] \d+ tests? run: ", ran="N tests? run", failed="N failed"),
    Row("ctest", r"\d+% tests passed", ran="out of N", failed="N tests? failed"),
    Row("ctest", r" +\d+ - .* \(Skipped\)$", skipped="^"),
    Row(
        "maven",
        r"(?:\[\w+\] )?Tests run: \d+, Failures: \d+, Errors: \d+, Skipped: \d+(?:, Fl.*)?$",
        ran="run: N",
        skipped="Skipped: N",
        failed="(?:Failures|Errors): N",
    ),
    Row("gradle", r"\d+ tests? completed, ", "N tests?", "N skipped", "N failed"),
    Row("gradle task", r"> Task \S*:test(?: UP-TO-DATE| FROM-CACHE)?$", ran="^"),
    Row(
        "dotnet",
        r"\w+! +- Failed: |Test summary: total|     (?:Passed|Failed): \d+$",
        ran="(?:[Pp]assed|succeeded|[Ff]ailed): +N",
        failed="[Ff]ailed: +N",
    ),
    Row(
        "phpunit",
        r"OK \(\d+ tests?|Tests: \d+, Assertions",
        ran=r"(?:OK \(|Tests: )N",
        skipped="(?:Skipped|Incomplete): N",
        failed="(?:Failures|Errors): N",
    ),
    Row(  # RSpec, minitest, ExUnit, Jasmine, bats on a terminal, and gotestsum.
        "other",
        r"\d+ (?:examples?|runs|tests?|specs?|doctests?), \d+ (?:failure|assert|test)|DONE \d+ te",
        ran="N (?:example|run|test|spec|doctest)",
        skipped="N (?:pending|skip|excluded)",
        failed="N (?:failure|error)",
    ),
)
_ANY_ROW = re.compile("|".join(f"({row.line})" for row in _ROWS))
# The first says the same as the second, and says it better.
_OUTRANKS = {"node": "tap", "go": "go package", "gradle": "gradle task"}
_UNCOUNTED = ("go package", "gradle task")


class Summary(NamedTuple):
    runner: str
    ran: int
    failed: int
    at: int  # The position of its line.


def lines_of(output: str) -> list[str]:
    """Drops blank lines and prefixes, and turns tabs into spaces."""
    lines = []
    for line in output.split("\n"):
        line = line[:LONGEST_LINE].replace("\t", "    ").rstrip()
        if line.startswith('{"Time":'):  # `go test -json` wraps each line of `go test -v`.
            line = line.partition('"Output":"')[2].partition("\\n")[0].replace("\\t", "    ")
        if prefix := _PREFIX.match(line):
            line = line[prefix.end() :]
        if line:
            lines.append(line)
    return lines


def read(lines: Sequence[str]) -> list[Summary]:
    found: list[Summary] = []
    sessions, captured = [], []
    for at, line in enumerate(lines):
        if " test session starts =" in line:
            sessions.append(len(found))
        elif "- Captured std" in line:
            captured.append(len(found))
        elif captured and " short test summary info =" in line:
            del found[captured[0] :]  # The tests that failed printed those.
            captured.clear()
        match = _ANY_ROW.match(line)
        if match is None or match.lastindex is None:
            continue
        row = _ROWS[match.lastindex - 1]
        if sessions and line.startswith("="):
            del found[sessions.pop() :]  # Pytest's tests printed those.
        ran = _count(row.ran, line) - _count(row.skipped, line)
        found.append(Summary(row.runner, ran, _count(row.failed, line), at))
    outranked = {_OUTRANKS.get(summary.runner) for summary in found}
    if not any(line.startswith("=== RUN ") for line in lines):
        outranked.discard("go package")  # Without -v, Go lists only the tests that fail.
    return [summary for summary in found if summary.runner not in outranked]


def _count(pattern: str, line: str) -> int:
    if not pattern:
        return 0
    matches = re.findall(pattern.replace("N", r"\b(\d{1,9})\b"), line)
    return sum(int(match) if match.isdigit() else 1 for match in matches)


def any_ran(summaries: Sequence[Summary]) -> bool:
    return sum(summary.ran for summary in summaries) > 0


def tests_run(summaries: Sequence[Summary]) -> int | None:
    """Returns None where no known runner gave a count."""
    if not summaries or any(each.runner in _UNCOUNTED for each in summaries):
        return None
    return max(sum(summary.ran for summary in summaries), 0)
