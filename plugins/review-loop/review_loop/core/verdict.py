"""The verdict and the verification. No word of a model's decides either."""

from __future__ import annotations

from . import blocking, checks, coverage, criteria, plans, probes, rounds
from .loop import Loop
from .observations import CiRun, CiStatus, ShipCheck
from .vocabulary import CiState, Due, Outcome, Reach, Situation, Verdict, Verification

# After these, we cannot say which tree the loop ended on, or what a file claims of it.
_UNTRUSTWORTHY = (Situation.ERROR, Situation.HEAD_MOVED, Situation.FORGED)
_CANCELLED = (Situation.CANCELLED, Situation.STATE_REMOVED)


def verdict(loop: Loop) -> Verdict:
    nobody_will_fix = loop.ending is not None and loop.has_author
    if loop.ending in _CANCELLED:
        return Verdict.CANCELLED
    if blocking.ids(loop):
        return Verdict.NEEDS_HUMAN if nobody_will_fix else Verdict.CHANGES_NEEDED
    if loop.ending in _UNTRUSTWORTHY:
        return Verdict.NOT_REVIEWED
    if loop.is_of_plan:
        return Verdict.PASSED if plans.was_read(loop) else Verdict.NOT_REVIEWED
    if not loop.now.files or coverage.is_all_private(loop):
        return Verdict.NOTHING_TO_REVIEW
    review = rounds.last_review(loop)
    if review and review.rejected and rounds.has_edits(loop) and nobody_will_fix:
        return Verdict.NEEDS_HUMAN  # The fixes came after the last round.
    if loop.bounds.due in (Due.FOLLOW_UP, Due.EVERYTHING) or not coverage.is_whole(loop):
        return Verdict.NOT_REVIEWED
    return Verdict.PASSED


def verification(loop: Loop) -> Verification:
    standings = checks.standings(loop)
    if any(standing.fails for standing in standings):
        return Verification.FAILED
    if loop.ending in _UNTRUSTWORTHY:
        return Verification.NOT_VERIFIED
    if not checks.all_pass(loop) or probes.reach(loop) is Reach.MISSED:
        return Verification.NOT_VERIFIED
    if any(standing.is_unshown for standing in criteria.standings(loop)):
        return Verification.NOT_VERIFIED
    return Verification.VERIFIED


def ship_check_of(loop: Loop) -> ShipCheck | None:
    """One from before a resume does not count, since the person may have committed more."""
    recent = [each for each in loop.seen_since_resume(ShipCheck) if each.about == loop.now.key]
    return recent[-1] if recent else None


def may_ship(loop: Loop) -> bool:
    checked = ship_check_of(loop)
    return verdict(loop) is Verdict.PASSED and not (checked and checked.failing)


def ci_runs(loop: Loop) -> tuple[CiRun, ...] | None:
    for status in reversed(loop.seen(CiStatus)):
        if status.about == loop.now.key:
            return status.runs
    return None


def awaits_ci(loop: Loop) -> bool:
    return any(run.required and run.state is CiState.PENDING for run in ci_runs(loop) or ())


def exit_code(loop: Loop) -> int:
    outcome = verdict(loop)
    if outcome in (Verdict.CHANGES_NEEDED, Verdict.NEEDS_HUMAN):
        return 1
    if outcome in (Verdict.NOT_REVIEWED, Verdict.CANCELLED):
        return 3
    if outcome is Verdict.PASSED:
        for standing in checks.standings(loop):
            if standing.verifies and standing.outcome is Outcome.UNVERIFIED:
                return 3
    return 0
