"""What a check's run showed. A pass means that its tests ran, and passed.

Exit code 0 is needed for a pass, and is not enough: pipes and `|| true` give it too. What a check
prints can withhold a pass. It makes a failure of exit code 0 only where a step was seen to fail.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from xml.etree.ElementTree import ParseError

from ..core.checks import steady
from ..core.records import NamedTuple
from ..core.vocabulary import Outcome
from ..text import say
from ..text.safe import one_line
from . import failures, steps, summaries
from .failures import FailedTest
from .steps import Failed, Handling
from .summaries import Summary

MAX_OUTPUT = 8 * 1024 * 1024
MAX_FAILURES = 1000
_NO_TESTS_COLLECTED = 5  # Pytest exits so, and unittest does since Python 3.12.


class Traces(NamedTuple):
    """All that a run left behind."""

    command: str
    exit_code: int
    output: str
    record: str = ""  # The text of the file that `watching.watched` was given.
    reports: Sequence[bytes] | None = None  # This is None for a check that has no `report`.
    is_static: bool = False
    is_cut: bool = False  # The output was longer than MAX_OUTPUT, and its start is lost.
    mask: Callable[[str], str] = str  # This takes secrets out of reports and commands.


class CheckResult(NamedTuple):
    outcome: Outcome
    cause: str = ""
    tests: int | None = None
    ran_tests: bool = False
    failures: Sequence[FailedTest] = ()  # This is empty unless each one has a name.
    signatures: tuple[str, ...] | None = None  # This is None unless all failures are known.


def judge(evidence: Traces) -> CheckResult:
    lines = summaries.lines_of(evidence.output)
    told = [] if evidence.is_static else _without_what_tests_printed(lines, summaries.read(lines))
    named = failures.all_named(lines, told) or []
    doubt = ""
    if evidence.is_cut and not evidence.is_static:
        doubt = say("outcome-too-long", megabytes=MAX_OUTPUT >> 20)
    if evidence.reports == []:
        doubt = say("outcome-no-report")
    elif evidence.reports:
        try:
            ran, named = failures.in_junit(evidence.reports, evidence.mask)
            told = [Summary("junit", ran, len(named), len(lines))]
        except ParseError as error:
            doubt = say("outcome-bad-report", error=error)

    failed = steps.failed(evidence.command, evidence.record)
    outcome, cause = _outcome(evidence, told, failed)
    if outcome is Outcome.PASS and doubt:
        outcome, cause = Outcome.UNVERIFIED, doubt
    result = CheckResult(outcome, cause, summaries.tests_run(told), summaries.any_ran(told), named)
    if evidence.is_static:
        result = result._replace(tests=None, ran_tests=False)
    if outcome is Outcome.FAIL and not doubt and _are_all(evidence, lines, result):
        signatures = map(evidence.mask, _signatures(lines, told, named, failed))
        return result._replace(signatures=tuple(signatures))
    return result


def _without_what_tests_printed(lines: Sequence[str], told: list[Summary]) -> list[Summary]:
    """A runner names what failed. Beside a green run, a bare count is the project's own output."""
    if not any(summary.ran > 0 and not summary.failed for summary in told):
        return told
    printed = set()
    for runner in {summary.runner for summary in told if summary.failed}:
        if runner != "unittest" and failures.named(runner, lines) == []:
            printed.add(runner)
    return [summary for summary in told if not (summary.failed and summary.runner in printed)]


def _outcome(evidence: Traces, told: list[Summary], failed: list[Failed]) -> tuple[Outcome, str]:
    status = steps.status(evidence.command, evidence.exit_code, evidence.record)
    ran_none = bool(told) and not summaries.any_ran(told) and not evidence.is_static
    reports_failures = any(summary.failed for summary in told)
    if status in steps.NOT_RUNNABLE and not summaries.any_ran(told):
        return Outcome.UNVERIFIED, say("check-not-found")
    if status in (0, _NO_TESTS_COLLECTED) and ran_none and not reports_failures:
        return Outcome.UNVERIFIED, say("check-no-tests")
    if evidence.exit_code:
        return Outcome.FAIL, say("check-no-tests") if ran_none else ""
    if status:
        return Outcome.FAIL, say("outcome-failed-in-pipe", status=status)

    standing = [step for step in failed if step.handling is not Handling.RETRIED]
    if reports_failures and any(step.handling is not Handling.ANSWERED for step in standing):
        return Outcome.FAIL, say("outcome-tests-failed")
    was_retried = len(standing) < len(failed) and told and not told[-1].failed
    if reports_failures and not was_retried:
        return Outcome.UNVERIFIED, say("outcome-tests-failed")
    for step in standing:
        if _leaves_doubt(step, summaries.any_ran(told)):
            if step.status in steps.NOT_RUNNABLE:
                return Outcome.UNVERIFIED, say("check-not-found")
            words = one_line(evidence.mask(" ".join(step.words)), 60) or "(...)"
            return Outcome.UNVERIFIED, say("outcome-swallowed", step=words, status=step.status)
    return Outcome.PASS, ""


def _leaves_doubt(step: Failed, tests_passed: bool) -> bool:
    """Unless tests were seen to pass, a tolerated step may have been the point of the command."""
    if step.handling is Handling.IGNORED:
        return True
    if tests_passed:
        return False
    return step.handling is Handling.TOLERATED or step.status in steps.NOT_RUNNABLE


def _are_all(evidence: Traces, lines: Sequence[str], result: CheckResult) -> bool:
    if not 0 < len(result.failures) <= MAX_FAILURES or not (result.ran_tests or evidence.reports):
        return False
    if steps.were_cut_off(evidence.command, evidence.record):
        return False
    return not failures.gave_up(evidence.command, lines)


def _signatures(
    lines: Sequence[str], told: list[Summary], named: Sequence[FailedTest], failed: list[Failed]
) -> tuple[str, ...]:
    """Returns the failed tests, then all that could tell of a failure with no name.

    That is each step that failed, and what was printed after the last summary.
    """
    found = [failure.signature for failure in named]
    found += [" ".join(step.words) for step in failed if step.handling is not Handling.ANSWERED]
    end = max(told[-1].at + 1, *(failure.end for failure in named))
    for line in lines[end:][:MAX_FAILURES]:
        # A coverage table or an advertisement tells of no failure.
        if " | " not in line and not line.startswith(("npm notice", "---")):
            found.append(steady(line))
    return tuple(found)
