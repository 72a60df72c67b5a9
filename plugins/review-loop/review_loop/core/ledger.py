"""The findings of a loop, and where each stands on the tree in hand.

Three things close a finding: the reviewer's ruling, the person, or a proven fix that no reviewer
has passed over in silence.
"""

from __future__ import annotations

from typing import Union

from . import evidence, plans, rounds
from .answers import Claim, Kind, Meaning
from .evidence import Scripts
from .loop import Loop
from .observations import Call, Dismissal, Hearing, Reply, Ruling, Script, ScriptRun, Sighting
from .records import NamedTuple
from .vocabulary import REFUTE, Evidence, IntroducedBy, Overruled, Place, Status

MERGE = "merge findings"  # The lens of the call that says which findings share a cause.

Statement = Union[Sighting, Ruling]  # What a reviewer has said of a finding.


class Finding(NamedTuple):
    id: str
    claim: Claim  # This is its gravest wording since it opened, at its latest place.
    sightings: tuple[Sighting, ...]
    rulings: tuple[tuple[Ruling, Overruled | None], ...]
    replies: tuple[Reply, ...]
    scripts: Scripts
    tree: str  # The key of the tree, or plan, that the rest is said of.
    status: Status
    evidence: Evidence
    introduced_by: IntroducedBy | None
    dismissal: str
    on_proof_alone: bool  # Its scripts resolved it, and no reviewer has read the fix yet.

    @property
    def is_about_plan(self) -> bool:
        return plans.is_plan(self.sightings[0].about)

    @property
    def is_advice(self) -> bool:
        return self.claim.kind is Kind.ADVICE

    @property
    def lenses(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(sighting.lens for sighting in self.sightings))

    def meaning_of(self, reply: Reply) -> Meaning | None:
        """The reviewer reads replies. Until it has, only the words that we ask for are known."""
        for ruling, _ in self.rulings:
            if ruling.round == reply.round + 1 and ruling.reply_means:
                return ruling.reply_means
        return reply.meaning


class _Observed:
    """All that has been observed of one finding. A number is a position in the loop's record."""

    def __init__(self) -> None:
        self.statements: list[tuple[int, Statement]] = []
        self.sightings: list[Sighting] = []
        self.scripts: list[Script] = []
        self.hearings: list[Hearing] = []
        self.replies: list[Reply] = []
        self.dismissals: list[tuple[int, Dismissal]] = []


def findings(loop: Loop) -> list[Finding]:
    by_id = _by_finding(loop)
    if not by_id:
        return []
    for id in merged(loop):
        del by_id[id]
    runs = evidence.index(loop.seen(ScriptRun))
    first_call: dict[str, int] = {}
    answered = set()
    for position, seen in enumerate(loop.observations):
        if isinstance(seen, Call):
            first_call.setdefault(seen.about, position)
            if seen.answer:
                answered.add(seen.about)
    return [_finding(loop, observed, runs, first_call, answered) for observed in by_id.values()]


def merged(loop: Loop) -> dict[str, str]:
    """Returns the id of each duplicate, and that of the finding which now holds it."""
    return {each.finding: each.reason for each in loop.seen(Ruling) if each.lens == MERGE}


def _by_finding(loop: Loop) -> dict[str, _Observed]:
    by_id = {sighting.finding: _Observed() for sighting in loop.seen(Sighting)}
    for position, seen in enumerate(loop.observations):
        if isinstance(seen, (Sighting, Ruling)):
            by_id[seen.finding].statements.append((position, seen))
        if isinstance(seen, Sighting):
            by_id[seen.finding].sightings.append(seen)
        elif isinstance(seen, Script):
            by_id[seen.finding].scripts.append(seen)
        elif isinstance(seen, Hearing):
            by_id[seen.finding].hearings.append(seen)
        elif isinstance(seen, Reply) and seen.item in by_id:
            by_id[seen.item].replies.append(seen)
        elif isinstance(seen, Dismissal) and seen.item in by_id:
            by_id[seen.item].dismissals.append((position, seen))
    return by_id


def _finding(
    loop: Loop,
    observed: _Observed,
    runs: evidence.Runs,
    first_call: dict[str, int],
    answered: set[str],
) -> Finding:
    """`answered` holds the key of each tree that a reviewer has given an answer about."""
    first = observed.sightings[0]
    key = plans.latest_key(loop) if plans.is_plan(first.about) else rounds.judged_tree(loop).key
    scripts = Scripts(observed.scripts, runs, observed.hearings, loop.scope.base)

    rulings = []
    accepted = []
    for position, said in observed.statements:
        overruled = None
        if isinstance(said, Ruling):
            overruled = _overruled(said, observed.sightings, scripts)
            rulings.append((said, overruled))
        if not overruled:
            accepted.append((position, said))

    claim = _combined(observed.sightings, _since_it_opened([said for _, said in accepted]))
    last = _last_statement(accepted, key, first_call.get(key, len(loop.observations)))
    status = last.status if isinstance(last, Ruling) else Status.OPEN
    if isinstance(last, Ruling) and _has_come_back(last, claim, scripts, key, loop):
        status = Status.OPEN
    # A script also exits 0 when it no longer reaches the code, as after a rename. So once a
    # reviewer has read a tree that its scripts call fixed, only a ruling closes the finding.
    read = answered.union(said.about for _, said in observed.statements)
    is_proven = scripts.prove_fix_on(key) and not any(map(scripts.prove_fix_on, read))
    on_proof_alone = status is Status.OPEN and is_proven
    if on_proof_alone:
        status = Status.RESOLVED
    dismissal = _dismissal_in_force(observed, claim, loop)
    if dismissal:
        status = Status.DISMISSED

    introduced_by = scripts.introduced_by(rounds.before_fixes(loop, first.serial))
    if introduced_by is IntroducedBy.CHANGE and first.claim.anchor.is_new_code:
        introduced_by = None  # The script exited 0 at the start because it had nothing to run.
    return Finding(
        id=first.finding,
        claim=claim,
        sightings=tuple(observed.sightings),
        rulings=tuple(rulings),
        replies=tuple(observed.replies),
        scripts=scripts,
        tree=key,
        status=status,
        evidence=scripts.evidence_on(key),
        introduced_by=introduced_by,
        dismissal=dismissal,
        on_proof_alone=on_proof_alone,
    )


def _since_it_opened(statements: list[Statement]) -> list[Claim]:
    """Returns the claims since it was last closed. The person must not judge it by older words."""
    claims: list[Claim] = []
    is_open = False
    for said in statements:
        if isinstance(said, Ruling):
            is_open = is_open and said.status is Status.OPEN
        elif is_open:
            claims.append(said.claim)
        else:
            claims, is_open = [said.claim], True
    return claims


def _combined(sightings: list[Sighting], since_it_opened: list[Claim]) -> Claim:
    """One claim of a defect makes it a defect, whatever the others call it."""
    defects = [claim for claim in since_it_opened if claim.kind is Kind.DEFECT]
    wording = max(defects or since_it_opened, key=lambda claim: claim.severity.rank)

    def fitness(sighting: Sighting) -> tuple[bool, bool, int, bool]:
        place = sighting.claim.anchor.place
        is_found = place is not Place.NOT_FOUND
        return place is Place.TOUCHED, is_found, sighting.serial, sighting.claim == wording

    return max(reversed(sightings), key=fitness).claim._replace(
        severity=max((each.claim.severity for each in sightings), key=lambda each: each.rank),
        kind=wording.kind,
        title=wording.title,
        problem=wording.problem,
        fix=wording.fix,
    )


def _overruled(ruling: Ruling, sightings: list[Sighting], scripts: Scripts) -> Overruled | None:
    if ruling.status is Status.OPEN:
        return None
    reported_here = any(each.about == ruling.about and not each.is_echo for each in sightings)
    if ruling.status is Status.RESOLVED and reported_here:
        return Overruled.NO_EDIT
    if ruling.status is Status.RESOLVED or ruling.lens == REFUTE:
        return Overruled.STILL_REPRODUCES if scripts.reproduce_on(ruling.about) else None
    # A withdrawn finding's scripts are not run again, so an earlier 42 has to count here.
    if not ruling.reason and scripts.evidence_on(ruling.about) is Evidence.REPRODUCED:
        return Overruled.NO_REASON
    return None


def _last_statement(
    statements: list[tuple[int, Statement]], key: str, first_reviewed_at: int
) -> Statement | None:
    """Returns what was last said of this tree, or else before it first went to a reviewer.

    So a ruling on a later tree never reaches back to an earlier one.
    """
    of_this_tree = [said for _, said in statements if said.about == key]
    for said in reversed(of_this_tree):
        if not (isinstance(said, Sighting) and said.is_echo):
            return said
    if of_this_tree:
        return of_this_tree[-1]
    earlier = [said for position, said in statements if position < first_reviewed_at]
    return next(reversed(earlier), None)


def _has_come_back(ruling: Ruling, claim: Claim, scripts: Scripts, key: str, loop: Loop) -> bool:
    """Returns whether the defect has returned since this ruling, which then no longer holds."""
    if ruling.code_was_gone and ruling.about != loop.now.key:
        if claim.anchor.code in loop.now.intact:
            return True
    if ruling.status is not Status.RESOLVED or ruling.about == key:
        return False
    later = []
    for round in loop.rounds:
        # A run of the checks alone has the number of the review before it.
        follows_it = round.number == ruling.round and not round.kind.is_review
        if follows_it or round.number > ruling.round:
            later.append(round.snapshot.key)
    return any(scripts.reproduce_on(each) for each in (key, *later))


def is_graver(claim: Claim, than: Claim) -> bool:
    if claim.kind is not than.kind:
        return claim.kind is Kind.DEFECT
    return claim.severity.rank > than.severity.rank


def _dismissal_in_force(observed: _Observed, claim: Claim, loop: Loop) -> str:
    """A dismissal never covers a graver claim, or one that is made again after its code changed."""
    for dismissed_at, dismissal in reversed(observed.dismissals):
        if dismissal.claim is None or is_graver(claim, dismissal.claim):
            continue
        code = dismissal.claim.anchor.code
        raised_since_on = set()
        for position, said in observed.statements:
            if position > dismissed_at and isinstance(said, Sighting) and not said.is_echo:
                raised_since_on.add(said.claim.anchor.code)
        if code in loop.now.intact or raised_since_on <= {code}:
            return dismissal.why
    return ""


def claims_to_watch(loop: Loop) -> list[Claim]:
    """Returns the claims whose code `View.intact` speaks of."""
    claims = [sighting.claim for sighting in loop.seen(Sighting)]
    for dismissal in loop.seen(Dismissal):
        if dismissal.claim:
            claims.append(dismissal.claim)
    return claims


def other_wordings(finding: Finding) -> list[str]:
    claims = [finding.claim, *(sighting.claim for sighting in finding.sightings)]
    return list(dict.fromkeys(f"{claim.title}: {claim.problem}" for claim in claims))[1:]


def places(finding: Finding) -> list[Claim]:
    """A claim for each place that was named, the main one first. A place is known by its quote."""
    latest = {(finding.claim.file, finding.claim.line): finding.claim}
    # Only the last round to name a quote counts, since its lines may have moved after the others.
    seen_in: dict[tuple[str | None, str], int] = {}
    for sighting in reversed(finding.sightings):
        claim = sighting.claim
        if seen_in.setdefault((claim.file, claim.quote), sighting.serial) == sighting.serial:
            latest.setdefault((claim.file, claim.line), claim)
    main, *others = latest.values()
    return [main, *(claim for claim in reversed(others) if claim.file)]
