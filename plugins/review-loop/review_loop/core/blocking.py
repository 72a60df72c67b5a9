"""What holds a change back: findings, unmet criteria and failing checks."""

from __future__ import annotations

from . import carried, checks, criteria, ledger
from .ledger import Finding
from .loop import Loop
from .observations import Sighting
from .records import Word
from .vocabulary import REFUTE, REREVIEW, IntroducedBy, Place, Severity, Status


class Exemption(Word):
    """Why a finding does not block. That its script exits 0 is never a reason."""

    CLOSED = "closed"
    ADVICE = "advice"
    EARLIER = "earlier"
    MINOR = "minor"
    ABOUT_PLAN = "about_plan"
    ELSEWHERE = "elsewhere"
    LATE = "late"


def exemption(finding: Finding, loop: Loop) -> Exemption | None:
    """This is the central rule. None means that the finding blocks."""
    severity = finding.claim.severity
    if finding.status is not Status.OPEN:
        return Exemption.CLOSED
    if finding.is_advice:
        return Exemption.ADVICE
    if carried.is_only_named(loop, finding.id, finding.claim.file):
        return Exemption.EARLIER
    if finding.introduced_by is IntroducedBy.FIXES and loop.has_author:
        return None  # A review must do no harm, however small.
    if severity.rank < loop.settings.block_on.rank:
        return Exemption.MINOR
    if finding.is_about_plan and not loop.is_of_plan:
        return Exemption.ABOUT_PLAN  # It sends the plan back, and the person has the last word.
    if carried.of(loop, finding.id):
        return None  # It blocked an earlier loop, and nothing has closed it.
    if finding.introduced_by:
        return None  # A script has shown that it worked before, wherever it now shows.
    if not _is_about_the_change(finding):
        return Exemption.ELSEWHERE
    if severity is Severity.CRITICAL or finding.scripts.have_reproduced():
        return None
    if is_late(finding):
        return Exemption.LATE  # Otherwise each round could claim something new, for ever.
    return None


def _is_about_the_change(finding: Finding) -> bool:
    for sighting in finding.sightings:
        claim = sighting.claim
        if claim.anchor.place is Place.TOUCHED:
            return True
        # A quote that is not found is a doubt, and doubt never clears.
        if claim.anchor.place is Place.NOT_FOUND and (
            claim.anchor.in_changed_file or claim.caused_by_fix or finding.scripts.have_reproduced()
        ):
            return True
    return False


def is_late(finding: Finding) -> bool:
    return all(_is_late(sighting) for sighting in finding.sightings)


def _is_late(sighting: Sighting) -> bool:
    """Both the reviewer and the diff have to say that the fix did not cause it."""
    if sighting.lens not in (REREVIEW, REFUTE):
        return False
    return sighting.claim.caused_by_fix is False and not sighting.claim.anchor.in_latest_edits


def _exempt_as(why: Exemption | None, loop: Loop) -> list[Finding]:
    return [finding for finding in ledger.findings(loop) if exemption(finding, loop) is why]


def findings(loop: Loop) -> list[Finding]:
    return _exempt_as(None, loop)


def plan_findings(loop: Loop) -> list[Finding]:
    """Returns the findings that send a plan back to its author."""
    return _exempt_as(Exemption.ABOUT_PLAN, loop)


def late_claims(loop: Loop) -> list[Finding]:
    """Returns the findings that would block, had they been raised in time or reproduced."""
    return _exempt_as(Exemption.LATE, loop)


def ids(loop: Loop) -> list[str]:
    blockers = [finding.id for finding in findings(loop)]
    blockers += [standing.id for standing in criteria.standings(loop) if standing.blocks]
    blockers += [standing.check.id for standing in checks.standings(loop) if standing.blocks]
    return blockers
