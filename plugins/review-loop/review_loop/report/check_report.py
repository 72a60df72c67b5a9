"""A loop's checks, as the report holds them."""

from __future__ import annotations

from collections import Counter
from typing import TypedDict

from ..core import blocking, checks, probes
from ..core.checks import CheckStanding
from ..core.loop import Loop
from ..core.observations import Reply, TestChange
from ..core.vocabulary import Executor, Outcome, Reach, TestChangeKind, Timing
from ..text import say
from ..text.safe import one_line, some
from .parts import Part


class CheckReport(TypedDict):
    id: str
    result: Outcome
    exit_code: int | None
    cause: str | None
    required: bool
    blocks: bool
    at_start: Outcome | None
    new_failures: list[str] | None
    flaky: bool
    tests: int | None
    tree: str | None
    output: str
    reply: str | None
    dismissal: str | None


def build(loop: Loop) -> list[CheckReport]:
    replies = {reply.item: reply.text for reply in loop.seen(Reply)}
    reports: list[CheckReport] = []
    for standing in checks.standings(loop):
        run, at_start = standing.run, standing.at_start
        reports.append(
            {
                "id": standing.check.id,
                "result": standing.outcome,
                "exit_code": run.exit_code if run else None,
                "cause": cause(loop, standing) or None,
                "required": standing.check.required,
                "blocks": standing.blocks,
                "at_start": at_start.outcome if at_start else None,
                "new_failures": _new_failures(standing),
                "flaky": standing.is_flaky,
                "tests": run.tests if run else None,
                "tree": run.tree if run else None,
                "output": run.output if run else "",
                "reply": replies.get(standing.check.id),
                "dismissal": standing.dismissal or None,
            }
        )
    return reports


def _new_failures(standing: CheckStanding) -> list[str] | None:
    if standing.run and standing.run.new_lines:
        return list(standing.run.new_lines)
    return checks.new_failures(standing.run, standing.at_start)


def main_lines(loop: Loop) -> list[Part]:
    if probed := probes.latest(loop):
        return [{"file": f, "line": n, "run_by": check or None} for f, n, check in probed.lines]
    named = next(iter(probes.named(loop)), [])
    return [{"file": each.file, "line": each.line, "run_by": None} for each in named]


def reach(loop: Loop) -> str:
    """Returns the sentence on whether the checks run the change."""
    probed, state = probes.latest(loop), probes.reach(loop)
    if probed and state is Reach.MISSED:
        places = [f"{file}:{line}" for file, line, run_by in probed.lines if not run_by]
        if places:
            return say("reach-missed", places=some(places, 3 if len("".join(places)) < 60 else 1))
        return say("reach-crash-unnoticed", place="{}:{}".format(*probed.lines[0]))
    if state is not Reach.UNKNOWN:
        return say(f"reach-{state}")
    if probed:
        return say("reach-unknown", cause=one_line(probed.doubt, 160))
    return say(
        "reach-unknown", cause=say("reach-not-run" if any(probes.named(loop)) else "reach-unnamed")
    )


def test_edits(loop: Loop) -> str:
    """Returns the sentence on any tests that the change skips, removes or bends."""
    changes = {each for each in loop.seen(TestChange) if each.about == loop.now.key}
    counts = Counter(change.kind for change in changes)
    facts = [say(f"tests-{kind}", count=counts[kind]) for kind in TestChangeKind if counts[kind]]
    return say("tests-line", facts=", ".join(facts)) if facts else ""


def cause(loop: Loop, standing: CheckStanding) -> str:
    """Returns all that there is to say of its result, or of why it has none."""
    check, run = standing.check, standing.run
    if standing.dismissal and standing.outcome is not Outcome.PASS:
        return say("check-dismissed", why=standing.dismissal)
    if run:
        said = [run.cause, _against_start(standing)]
        if standing.is_flaky:
            said.append(say("check-flaky"))
        if standing.broken_by_fixes:
            said.append(say("check-broken-by-fixes"))
        return "; ".join(filter(None, said))
    if check.inert:
        return say(f"inert-{check.inert}")
    if check.executor is Executor.MANUAL:
        return say("check-manual")
    if check.when is Timing.FINAL and blocking.ids(loop):
        return say("check-waits")
    return say("check-not-run")


def _against_start(standing: CheckStanding) -> str:
    at_start = standing.at_start
    if standing.lost_its_tests:
        return say("check-lost-tests")
    if standing.hangs:
        return say("check-hangs")
    if standing.outcome is not Outcome.FAIL or at_start is None:
        return ""
    if at_start.outcome is Outcome.PASS:
        return say("check-passed-at-start")
    if at_start.outcome is Outcome.UNVERIFIED:
        return say("check-not-compared", cause=at_start.cause)
    if standing.is_excused:
        return say("check-old-failure")
    if new := _new_failures(standing):
        return say("check-new-failures", names=some(new, 3))
    return say("check-failed-at-start")
