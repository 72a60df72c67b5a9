"""What one machine's review of a pull request leaves in a comment, for the next machine.

It holds the observations from which findings and coverage are derived, and no conclusion.
"""

import re
from typing import Optional

from . import evidence
from .answers import Answer, Claim, Failure, ScriptText
from .loop import Criterion, Loop, Round
from .observations import (
    Call,
    CriterionRuling,
    Dismissal,
    Hearing,
    Observation,
    Reading,
    Reply,
    Ruling,
    Script,
    ScriptRun,
    Sighting,
    TestChange,
)
from .records import NamedTuple, digest
from .settings import Reviewer
from .trees import Snapshot

# Not results of checks, which belong to a machine, nor anything else that excuses a file.
_KINDS = (
    Call,
    Reading,
    Sighting,
    Ruling,
    CriterionRuling,
    Script,
    ScriptRun,
    Hearing,
    Reply,
    Dismissal,
    TestChange,
)

# As the secrets that a script needs, this names one that no machine has.
_NEVER_RUNS = ("=",)
FEWEST_CHARACTERS = 40  # This much of a finding's prose survives any abridging.


class PostedLedger(NamedTuple):
    pull_request: str  # This is its address.
    head: str
    question: str  # A digest of what the reviewer was asked. Empty if a whole review is owed.
    task: str  # A digest of the text that the criteria come from.
    criteria: tuple[Criterion, ...]
    rounds: tuple[Round, ...]
    observations: tuple[Observation, ...]
    last_comment: int = 0  # The conversation had been read up to the comment with this id.


def whole(loop: Loop) -> PostedLedger:
    """This machine's own record, in the form in which records are compared."""
    task = loop.task
    return PostedLedger(
        "", "", "", digest(task.text), task.criteria, loop.rounds, loop.observations
    )


def of(loop: Loop, pull_request: str, head: str, question: str) -> PostedLedger:
    """With nothing that the comments themselves keep from the pull request's readers."""
    rounds = []
    for round in loop.rounds:
        rounds.append(round._replace(reply="", rerun=(), failure=_cause_alone(round.failure)))
    return whole(loop)._replace(
        pull_request=pull_request,
        head=head,
        question=question,
        rounds=tuple(rounds),
        observations=tuple(_public(seen) for seen in loop.observations if isinstance(seen, _KINDS)),
    )


def _cause_alone(failure: Optional[Failure]) -> Optional[Failure]:
    return failure._replace(detail="") if failure else None


def _public(seen: Observation) -> Observation:
    if isinstance(seen, Call):
        # With no key, it can never be taken for the answer to a question.
        return seen._replace(
            key="",
            files=(),
            reviewer=Reviewer(seen.reviewer.program, seen.reviewer.model, seen.reviewer.effort),
            answer=Answer("", seen.is_whole) if seen.answer else None,
            failure=_cause_alone(seen.failure),
            reused=True,
        )
    if isinstance(seen, Script) and seen.source.hidden:
        # Running it would put the next machine's secrets into it.
        return seen._replace(source=ScriptText(seen.source.text, _NEVER_RUNS))
    if isinstance(seen, ScriptRun):
        return seen._replace(output="")
    if isinstance(seen, Sighting):
        return seen._replace(claim=seen.claim._replace(script=None))
    if isinstance(seen, Dismissal) and seen.claim:
        return seen._replace(claim=seen.claim._replace(script=None))
    return seen


def abridged(posted: PostedLedger, most: int) -> PostedLedger:
    """Only words give way. Every finding stays, and so does what its scripts have shown."""
    observations: list[Observation] = []
    for seen in posted.observations:
        if isinstance(seen, Sighting):
            seen = seen._replace(claim=_shortened(seen.claim, most))
        elif isinstance(seen, Ruling):
            seen = seen._replace(reason=seen.reason[:most])
        elif isinstance(seen, Reading):
            seen = seen._replace(summary=seen.summary[:most])
        elif isinstance(seen, Script):
            seen = seen._replace(source=_in_place_of(evidence.name_of(seen)))
        elif isinstance(seen, ScriptRun):
            seen = seen._replace(script=_renamed(seen.script))
        elif isinstance(seen, Hearing):
            seen = seen._replace(scripts=tuple(map(_renamed, seen.scripts)))
        observations.append(seen)
    return posted._replace(observations=tuple(observations))


def script_name(script: Script) -> str:
    """The same for a script and for what stands in its place in an abridged ledger."""
    name = script.source.text.removeprefix("# ")
    return name if script.source == _in_place_of(name) else evidence.name_of(script)


def _in_place_of(name: str) -> ScriptText:
    return ScriptText(f"# {name}", _NEVER_RUNS)


def _renamed(name: str) -> str:
    return evidence.name_of(Script("", _in_place_of(name), Snapshot()))


def _shortened(claim: Claim, most: int) -> Claim:
    anchor = claim.anchor._replace(excerpt="")
    return claim._replace(problem=claim.problem[:most], fix="", anchor=anchor)


def is_sound(posted: PostedLedger) -> bool:
    """Returns whether its parts agree, and all that git will be given is the id of an object."""
    ids = {seen.finding for seen in posted.observations if isinstance(seen, Sighting)}
    if not all(re.fullmatch(r"REV-[0-9]{3,6}", id) for id in ids):
        return False
    snapshots = [Snapshot(posted.head)]
    for round in posted.rounds:
        snapshots += [round.snapshot, round.since]
    for seen in posted.observations:
        if not isinstance(seen, _KINDS) or seen != _public(seen):
            return False
        if isinstance(seen, (Ruling, Script, Hearing)) and seen.finding not in ids:
            return False
        if isinstance(seen, Reading) and not 1 <= seen.serial <= len(posted.rounds):
            return False
        if isinstance(seen, Script):
            snapshots += [seen.raised_on, seen.fixed_on or seen.raised_on]
    return all(re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", each.tree) for each in snapshots)


def goes_beyond(posted: PostedLedger, local: Loop) -> bool:
    """Returns whether it has every review that this machine knows of, and more."""
    known = [round.snapshot.key for round in local.rounds if round.kind.is_review]
    told = [round.snapshot.key for round in posted.rounds if round.kind.is_review]
    return len(told) > len(known) and told[: len(known)] == known
