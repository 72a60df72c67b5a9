"""Joins the records that several machines hold of one pull request, so that none loses a finding.

One record keeps its rounds, which say what has been read. The others add what they know of
findings and criteria.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence

from . import carried, evidence, ledger, posted_ledger, rounds
from .loop import Criterion, Loop
from .observations import (
    Carried,
    CriterionRuling,
    Dismissal,
    Hearing,
    Observation,
    Reply,
    Ruling,
    Script,
    ScriptRun,
    Sighting,
)
from .posted_ledger import PostedLedger
from .records import digest
from .vocabulary import CriterionState, finding_id

_OF_A_FINDING = (Sighting, Ruling, Script, Hearing, Carried)
_OF_AN_ITEM = (Reply, Dismissal)


def agreed_ids(records: Sequence[PostedLedger], ids_taken: int) -> list[dict[str, str]]:
    """For each record, what each of its findings is called from now on. Earlier records win."""
    claims = [_first_claims(record) for record in records]
    named = [(id, claim) for each in claims for id, claim in each.items()]
    highest = ids_taken
    id_of: dict[Hashable, str] = {}
    for id, claim in named:
        highest = max(highest, carried.number_of(id))
        if id not in id_of.values():
            id_of.setdefault(claim, id)
    for _, claim in named:
        if claim not in id_of:
            highest += 1
            id_of[claim] = finding_id(highest)
    return [{id: id_of[claim] for id, claim in each.items()} for each in claims]


def _first_claims(record: PostedLedger) -> dict[str, Hashable]:
    """Two machines hold the same finding only if the words that first raised it are the same."""
    claims: dict[str, Hashable] = {}
    counts = Counter[Hashable]()
    for seen in record.observations:
        if isinstance(seen, Sighting) and seen.finding not in claims:
            words = _words(seen)
            counts[words] += 1
            claims[seen.finding] = (words, counts[words])
    return claims


def _words(seen: Sighting) -> Hashable:
    claim = seen.claim
    return claim.file, claim.quote, claim.title, claim.problem[: posted_ledger.FEWEST_CHARACTERS]


def renamed(record: PostedLedger, ids: Mapping[str, str]) -> PostedLedger:
    return record._replace(observations=tuple(_renamed(seen, ids) for seen in record.observations))


def _renamed(seen: Observation, ids: Mapping[str, str]) -> Observation:
    if isinstance(seen, Ruling) and seen.lens == ledger.MERGE:
        seen = seen._replace(reason=ids.get(seen.reason, seen.reason))
    if isinstance(seen, _OF_A_FINDING):
        return seen._replace(finding=ids.get(seen.finding, seen.finding))
    if isinstance(seen, _OF_AN_ITEM):
        return seen._replace(item=ids.get(seen.item, seen.item))
    if isinstance(seen, CriterionRuling):
        return seen._replace(criterion=ids.get(seen.criterion, seen.criterion))
    return seen


def _item_of(seen: Observation) -> str:
    if isinstance(seen, _OF_A_FINDING):
        return seen.finding
    return seen.item if isinstance(seen, _OF_AN_ITEM) else ""


def ids_in(observations: Iterable[Observation]) -> set[str]:
    return {seen.finding for seen in observations if isinstance(seen, Sighting)}


def without(loop: Loop, findings: Collection[str]) -> Loop:
    """The loop with no trace of these findings, or of the duplicates that were merged into them."""
    gone = {*findings, *(id for id, kept in ledger.merged(loop).items() if kept in findings)}
    kept = tuple(seen for seen in loop.observations if _item_of(seen) not in gone)
    return loop._replace(observations=kept)


def only_new_findings(record: PostedLedger, loop: Loop) -> PostedLedger:
    """Returns the part of a record that can close nothing in this loop."""
    new = ids_in(record.observations) - ids_in(loop.observations)
    scripts = {evidence.name_of(script) for script in loop.seen(Script)}
    kept = []
    for seen in record.observations:
        is_new_run = isinstance(seen, ScriptRun) and seen.script not in scripts
        if is_new_run or isinstance(seen, CriterionRuling) or _item_of(seen) in new:
            kept.append(seen)
    return record._replace(observations=tuple(kept))


def joined(loop: Loop, other: PostedLedger) -> Loop:
    """Their ids must agree already. A fact keeps its place after those that both records have."""
    loop, other = _with_same_criteria(loop, other)
    observations = list(loop.observations)
    facts = [_fact(seen) for seen in observations]
    place = 0
    for seen in other.observations:
        fact = _fact(seen)
        if fact is None:
            continue
        if fact in facts:
            place = max(place, facts.index(fact) + 1)
            continue
        # A criterion that one reviewer found unmet is not met by another's earlier word.
        at = len(facts) if isinstance(seen, CriterionRuling) else place
        observations.insert(at, _counted_in(loop, other, seen))
        facts.insert(at, fact)
        place += at == place
    return loop._replace(observations=tuple(observations))


def _fact(seen: Observation) -> Hashable:
    """What stays the same when an observation is posted or abridged. None if it does not travel."""
    if isinstance(seen, Sighting):
        return Sighting, seen.finding, seen.about, seen.round, seen.lens, _words(seen)
    if isinstance(seen, Ruling):
        return Ruling, seen.finding, seen.about, seen.round, seen.lens, seen.status
    if isinstance(seen, Script):
        return Script, seen.finding, posted_ledger.script_name(seen), seen.raised_on.key
    if isinstance(seen, ScriptRun):
        return ScriptRun, seen.script, seen.about, seen.exit_code
    if isinstance(seen, Reply):
        return Reply, seen.item, seen.by, seen.text
    if isinstance(seen, Dismissal):
        return Dismissal, seen.item, seen.why, seen.claim and seen.claim.anchor.code
    if isinstance(seen, CriterionRuling) and seen.state is CriterionState.UNMET:
        return CriterionRuling, seen.criterion, seen.about
    return seen if isinstance(seen, (Hearing, Carried)) else None


def _counted_in(loop: Loop, other: PostedLedger, seen: Observation) -> Observation:
    """The other record counts rounds of its own."""
    if isinstance(seen, (Sighting, CriterionRuling)):
        return seen._replace(serial=0)
    if isinstance(seen, Reply):
        spent = len(rounds.spent(loop))
        was_heard = seen.round < len(rounds.spent(loop._replace(rounds=other.rounds)))
        return seen._replace(round=min(seen.round, spent - 1) if was_heard else spent)
    return seen


def _with_same_criteria(loop: Loop, other: PostedLedger) -> tuple[Loop, PostedLedger]:
    """A criterion is known by its text. Those of another description are left behind."""
    if other.task != digest(loop.task.text):
        stale = {criterion.id for criterion in other.criteria}
        kept = []
        for seen in other.observations:
            if _item_of(seen) not in stale and not isinstance(seen, CriterionRuling):
                kept.append(seen)
        return loop, other._replace(observations=tuple(kept))
    ids = {criterion.text: criterion.id for criterion in loop.task.criteria}
    criteria = list(loop.task.criteria)
    for criterion in other.criteria:
        if criterion.text not in ids:
            ids[criterion.text] = f"AC-{len(criteria) + 1}"
            criteria.append(Criterion(ids[criterion.text], criterion.text))
    loop = loop._replace(task=loop.task._replace(criteria=tuple(criteria)))
    return loop, renamed(other, {each.id: ids[each.text] for each in other.criteria})
