"""The verdict in words. Anything less than reviewed and verified is said here, with its cause."""

from __future__ import annotations

from collections import Counter

from ..core import blocking, checks, coverage, criteria, ledger, plans, rounds
from ..core.answers import Failure
from ..core.checks import Standing
from ..core.loop import Loop
from ..core.observations import ANY_CONTENT, ByProduct, Call
from ..core.paths import is_tool_output
from ..core.verdict import awaits_ci, ci_runs, verdict, verification
from ..core.vocabulary import (
    OWN_PROGRAM,
    CiState,
    Confinement,
    CriterionState,
    Due,
    Outcome,
    Program,
    Progress,
    Situation,
    SkipReason,
    Verdict,
    Verification,
)
from ..text.messages import say
from ..text.safe import one_line, some
from . import check_report, finding_report

MAX_NAMED = 3


def headline(loop: Loop) -> str:
    outcome = verdict(loop)
    if outcome is Verdict.NOTHING_TO_REVIEW:
        return say(f"verdict-{outcome}") + "."
    opening = say(f"verdict-{outcome}")
    if outcome is Verdict.PASSED and awaits_ci(loop):
        opening = say("verdict-awaiting-ci")
    if counts := _tally(loop):
        opening += f" ({', '.join(counts)})"
    said = [opening + ".", reason(loop)]
    if loop.scope.document:
        said.append(say("plan-only"))
    elif outcome is not Verdict.CANCELLED:
        said.append(_verification(loop))
    return " ".join(filter(None, said + _caveats(loop)))


def _tally(loop: Loop) -> list[str]:
    counts = []
    if spent := len(rounds.spent(loop)):
        counts.append(say("tally-rounds", count=spent))
    if blockers := len(blocking.ids(loop)):
        counts.append(say("tally-blocking", count=blockers))
    fates = Counter[str]()
    for finding in ledger.findings(loop):
        if finding.is_about_plan == bool(loop.scope.document):
            fates[finding_report.fate(loop, finding)] += 1
    del fates["blocking"]
    return counts + [f"{count} {say(f'fate-{fate}')}" for fate, count in fates.items()]


def failure_text(failure: Failure, again: str, runner: str = "") -> str:
    """`again` is the command that takes the work up again."""
    others = [program for program in Program if program is not failure.program]
    return say(
        f"cause-{failure.cause}",
        program=failure.program,
        again=again,
        other=others[0],
        runner=runner,
        install=say(f"install-{failure.program}"),
        login=say(f"login-{failure.program}"),
        detail=f" ({failure.detail})" if failure.detail else "",
    )


def reason(loop: Loop) -> str:
    """All that stands between the loop and `passed`, but for the blockers themselves."""
    if verdict(loop) in (Verdict.PASSED, Verdict.NOTHING_TO_REVIEW):
        return ""
    if loop.scope.document:
        return why_plan_is_unread(loop)
    return " ".join(_why_it_ended(loop) + _what_is_unread(loop) + _what_came_later(loop))


def why_plan_is_unread(loop: Loop) -> str:
    call = plans.last_call(loop)
    if call is None:
        return say("no-review-yet")
    if call.failure:
        return failure_text(call.failure, say("again-review") + " --plan FILE")
    return "" if call.is_whole else say("plan-partly-read")


def _why_it_ended(loop: Loop) -> list[str]:
    said = []
    if loop.ending not in (None, Situation.SETTLED, Situation.REVIEW_FAILED):
        install = say(f"install-{loop.settings.reviewer.program}")
        runner = loop.session.runner
        said.append(
            say(f"situation-{loop.ending}", error=loop.error, install=install, runner=runner)
        )
    review = rounds.last_review(loop)
    if loop.rounds and (failure := loop.rounds[-1].failure):
        again = say("again-review" if loop.series else "again-loop")
        said.append(failure_text(failure, again, loop.session.runner))
    elif review is None or review.progress is Progress.OPEN:
        if loop.ending in (None, Situation.SETTLED):
            said.append(say("no-review-yet"))
    return said


def _what_is_unread(loop: Loop) -> list[str]:
    said = []
    reading = coverage.latest(loop)
    if reading.gaps:
        said.append(say("partly-reviewed", gaps="; ".join(reading.gaps[:MAX_NAMED])))
    if unread := coverage.unread_files(loop):
        said.append(say("unread-files", files=some(unread)))
    elif coverage.read_nothing(loop):
        said.append(say("read-nothing", files=some(loop.now.files)))
    return said


def _what_came_later(loop: Loop) -> list[str]:
    review = rounds.last_review(loop)
    if review is None or not rounds.spent(loop):
        return []
    if not loop.now.edited:
        if loop.scope.read_up_to:
            return [say("carried-unreviewed")]
        if loop.bounds.due in (Due.FOLLOW_UP, Due.EVERYTHING):
            return [say(f"owed-{loop.bounds.due}")]
        return []
    said = []
    addressed = 0
    for finding in blocking.findings(loop):
        meaning = finding.meaning_of(finding.replies[-1]) if finding.replies else None
        if meaning and meaning.claims_fix:
            addressed += 1
    if addressed:
        said.append(say("addressed", count=addressed))
    return [*said, say("stale" if review.stale else "edited", count=loop.now.edited)]


def _verification(loop: Loop) -> str:
    standings = checks.standings(loop)
    verifying = [standing for standing in standings if standing.verifies]
    if verification(loop) is Verification.VERIFIED:
        key = "verified" if verdict(loop) is Verdict.PASSED else "checks-pass"
        return say(key, checks=_named(loop, verifying))
    if failing := [standing for standing in standings if standing.fails]:
        return say("checks-fail", checks=_named(loop, failing))
    if missing := [standing for standing in verifying if standing.outcome is not Outcome.PASS]:
        return say("not-verified", what=_named(loop, missing))
    if not verifying:
        return say("no-checks")
    if unshown := [c.id for c in criteria.standings(loop) if c.state is not CriterionState.MET]:
        return say("criteria-unshown", ids=some(unshown))
    return say("tree-unknown")


def _named(loop: Loop, standings: list[Standing]) -> str:
    names = []
    for standing in standings[:MAX_NAMED]:
        name = one_line(standing.check.id, 60)
        cause = check_report.cause(loop, standing)
        names.append(f"{name} ({cause})" if cause else name)
    text = ", ".join(names)
    if len(standings) > MAX_NAMED:
        text += f" (+{len(standings) - MAX_NAMED})"
    return text


def _caveats(loop: Loop) -> list[str]:
    said = []
    # Nothing shows who wrote a file while a check ran, so what could be work is said aloud.
    by_products = {each.path for each in loop.seen(ByProduct) if each.blob != ANY_CONTENT}
    if unread := sorted(p for p in by_products - set(loop.now.files) if not is_tool_output(p)):
        said.append(say("taken-for-output", files=some(unread, MAX_NAMED)))
    for why in (SkipReason.NEWLY_IGNORED, SkipReason.NO_LONGER_IGNORED):
        if files := [each.path for each in coverage.skipped(loop) if each.why is why]:
            said.append(say(f"caveat-{why}", files=some(files, MAX_NAMED)))
    if red := [
        run.name for run in ci_runs(loop) or () if run.required and run.state is CiState.FAIL
    ]:
        said.append(say("ci-fails", names=some(red)))

    answered = [call for call in loop.seen(Call) if call.answer]
    for confinement in (Confinement.LOOSENED, Confinement.NONE):
        if any(call.confinement is confinement for call in answered):
            said.append(say(f"confinement-{confinement}"))
    own = OWN_PROGRAM[loop.session.host]
    has_agent = not (loop.series or loop.session.by_hand)
    if has_agent and any(call.reviewer.program is own for call in answered):
        said.append(say("own-model"))
    return said
