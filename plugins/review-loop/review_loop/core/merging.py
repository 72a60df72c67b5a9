"""Joins the findings that the reviewer says have one cause. Code never guesses at that.

Nothing is edited or lost: a duplicate's claims and scripts are recorded again under the id that is
kept, and a ruling says where the duplicate went.
"""

from __future__ import annotations

from . import ledger
from .answers import Claim
from .loop import Loop
from .observations import Call, Observation, Ruling, Script, Sighting
from .vocabulary import Status


def candidates(loop: Loop, calls: list[Call]) -> dict[str, Claim]:
    """Returns what these calls reported, by id, if it is worth asking the reviewer for duplicates.

    One call has no duplicates, since it is told to give one finding for each cause.
    """
    with_claims = [call.answer.claims for call in calls if call.answer and call.answer.claims]
    if len(with_claims) < 2:
        return {}
    reported = set[Claim]().union(*with_claims)
    found: dict[str, Claim] = {}
    for sighting in loop.seen(Sighting):
        if sighting.serial == len(loop.rounds) and sighting.claim in reported:
            found.setdefault(sighting.finding, sighting.claim)
    has_news = any(_is_new(finding, loop) for finding in ledger.findings(loop))
    return found if len(found) > 1 and has_news else {}


def _is_new(finding: ledger.Finding, loop: Loop) -> bool:
    """An id that the author or the person may have seen already is never taken away."""
    return finding.sightings[0].serial == len(loop.rounds) and not finding.replies


def observations(loop: Loop, call: Call, asked_about: dict[str, Claim]) -> list[Observation]:
    """Of the answer, only `same_as` counts: a call that saw no code can close nothing."""
    findings = {each.id: each for each in ledger.findings(loop) if each.id in asked_about}
    groups = {id: {id} for id in findings}
    for judgement in call.answer.judgements if call.answer else ():
        if judgement.id in groups and judgement.same_as in groups:
            joined = groups[judgement.id] | groups[judgement.same_as]
            groups.update(dict.fromkeys(joined, joined))

    seen: list[Observation] = []
    for duplicate in findings.values():
        group = [each for each in findings.values() if each.id in groups[duplicate.id]]
        kept = next((each for each in group if each.dismissal), group[0])
        if duplicate is kept or not _is_new(duplicate, loop):
            continue
        if kept.dismissal and ledger.is_graver(duplicate.claim, kept.claim):
            continue
        for each in loop.observations:
            if isinstance(each, (Sighting, Script)) and each.finding == duplicate.id:
                seen.append(each._replace(finding=kept.id))
        seen.append(
            Ruling(duplicate.id, Status.WITHDRAWN, call.about, kept.id, ledger.MERGE, call.round)
        )
    return seen
