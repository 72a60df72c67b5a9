"""Turns a reviewer's answer into observations: which finding each claim is, and each ruling."""

from __future__ import annotations

from collections.abc import Iterable

from . import carried, evidence, ledger, plans
from .anchors import squeeze
from .answers import Answer, Claim, Judgement
from .ledger import Finding
from .loop import Criterion, Loop
from .observations import (
    Call,
    CriterionRuling,
    Dismissal,
    Entered,
    Hearing,
    Note,
    Observation,
    Ruling,
    Script,
    Sighting,
)
from .records import digest
from .vocabulary import CHANGE_LENS, REREVIEW, CriterionState, Status, finding_id

MAX_CRITERIA = 50


def observations(loop: Loop, call: Call) -> list[Observation]:
    """What an answer says of its plan, or of the open round's tree. Nothing, if that is known."""
    is_plan = plans.is_plan(call.about)
    answer, key = call.answer, call.about if is_plan else loop.rounds[-1].snapshot.key
    name = digest(call.key, answer)[:20]
    earlier = [entered for entered in loop.seen(Entered) if entered.call == name]
    if answer is None or any(entered.about == key for entered in earlier):
        return []
    findings = [f for f in ledger.findings(loop) if f.is_about_plan == is_plan]
    seen: list[Observation] = [Entered(name, key)]
    if call.about == key:  # An answer that is used again on another tree closes nothing there.
        seen += _rulings(loop, call, answer, findings)
    seen += _sightings(loop, call, answer, findings, key, is_reused=bool(earlier))
    seen += _criterion_rulings(loop, call, answer, key)
    return seen


def _rulings(loop: Loop, call: Call, answer: Answer, findings: list[Finding]) -> list[Observation]:
    judgements = {judgement.id: judgement for judgement in answer.judgements}
    seen: list[Observation] = []
    for finding in findings:
        judgement = judgements.get(finding.id)
        if judgement is None or finding.status in (Status.DISMISSED, Status.WITHDRAWN):
            continue
        is_gone = call.about == loop.now.key and finding.claim.anchor.code not in loop.now.intact
        seen.append(
            Ruling(
                finding=finding.id,
                status=judgement.status,
                about=call.about,
                reason=judgement.reason,
                lens=call.lens,
                round=call.round,
                reply_means=judgement.reply_means,
                code_was_gone=is_gone,
            )
        )
        if script := _new_script(loop, finding, judgement):
            seen.append(script)
    return seen


def _new_script(loop: Loop, finding: Finding, judgement: Judgement) -> Script | None:
    if judgement.script is None or judgement.status is Status.WITHDRAWN:
        return None
    if finding.is_about_plan or finding.is_advice:
        return None
    on = loop.rounds[-1].snapshot
    if judgement.status is Status.OPEN:
        return Script(finding.id, judgement.script, on, is_second_try=True)
    stuck, _ = finding.scripts.best_on(on.key)
    if stuck and finding.scripts.reproduce_on(on.key):
        return Script(finding.id, judgement.script, stuck.raised_on, fixed_on=on)
    return None


def _sightings(
    loop: Loop, call: Call, answer: Answer, findings: list[Finding], key: str, is_reused: bool
) -> list[Observation]:
    last_number = carried.highest_number(loop)
    is_plan = plans.is_plan(key)
    round = loop.rounds[-1].number if loop.rounds and not is_plan else call.round
    closed_now = {each.id for each in answer.judgements if each.status is not Status.OPEN}
    # A reviewer that lists two findings means two, so each known one can be matched once.
    unmatched = list(findings)
    seen: list[Observation] = []
    for claim in dict.fromkeys(answer.claims):
        if known := _known_as(claim, unmatched, key, closed_now):
            unmatched.remove(known)
            id = known.id
        else:
            last_number += 1
            id = finding_id(last_number)
        seen.append(
            Sighting(id, claim, key, call.lens, call.model, round, len(loop.rounds), is_reused)
        )
        if claim.script and not is_reused and not is_plan:
            seen.append(Script(id, claim.script, loop.rounds[-1].snapshot))
    return seen


def is_identical(first: Claim, second: Claim) -> bool:
    """Whether they say the same of the same quote. Anything looser is the reviewer's to say."""
    if (first.file, first.title, first.problem) != (second.file, second.title, second.problem):
        return False
    return squeeze(first.quote) == squeeze(second.quote)


def _known_as(
    claim: Claim, findings: list[Finding], key: str, closed_now: set[str]
) -> Finding | None:
    """The finding that the reviewer names, or else the one that the claim repeats word for word.

    The same words may fit a line in each of several functions, so the place has to agree too.
    """
    findings = [f for f in findings if not (f.dismissal and ledger.is_graver(claim, f.claim))]
    for finding in findings:
        if finding.id == claim.same_as:
            return finding
    on_edited_code = None
    for finding in findings:
        same = [each for each in finding.sightings if is_identical(each.claim, claim)]
        if here := [each.claim.line for each in same if each.about == key]:
            if claim.line in here:
                return finding
        elif any(each.claim.anchor.code == claim.anchor.code for each in same):
            return finding
        elif same and finding.status is Status.OPEN and finding.id not in closed_now:
            on_edited_code = on_edited_code or finding
    return on_edited_code


def new_criteria(loop: Loop, call: Call) -> list[Criterion]:
    """Those that the first review of a request found in the task. Later reviews can add none."""
    if call.answer is None or call.lens != CHANGE_LENS or not loop.rounds[-1].opens_request:
        return []
    for ruling in loop.seen(CriterionRuling):
        if ruling.serial == len(loop.rounds):
            return []  # Another part of the change has spoken first.
    known = list(loop.task.criteria)
    for judged in call.answer.criteria:
        is_new = judged.text and all(judged.text != criterion.text for criterion in known)
        if is_new and len(known) < MAX_CRITERIA:
            known.append(Criterion(f"AC-{len(known) + 1}", judged.text))
    return known[len(loop.task.criteria) :]


def _criterion_rulings(loop: Loop, call: Call, answer: Answer, key: str) -> list[Observation]:
    if call.lens not in (CHANGE_LENS, REREVIEW):
        return []
    by_text = {criterion.text: criterion.id for criterion in loop.task.criteria}
    seen: list[Observation] = []
    for judged in answer.criteria:
        id = by_text.get(judged.text) if judged.text else judged.id
        holds_here = call.about == key or judged.state is CriterionState.UNMET
        if id and holds_here:
            ruling = CriterionRuling(id, judged.state, key, judged.evidence, len(loop.rounds))
            seen.append(ruling._replace(is_replaced=judged.is_replaced))
    return seen


def hearings(call: Call, shown: Iterable[Finding]) -> list[Hearing]:
    """The second look at scripts has taken place, if its call was answered."""
    if call.answer is None or not call.is_whole:
        return []
    held = []
    for finding in shown:
        scripts = tuple(evidence.name_of(script) for script in finding.scripts.counting)
        held.append(Hearing(finding.id, scripts, call.about))
    return held


def inherited(loop: Loop, dismissals: Iterable[Dismissal]) -> list[Dismissal]:
    """Returns those of the person's earlier dismissals that are about a finding of this loop."""
    recorded = set(loop.seen(Dismissal))
    still_open = [each for each in ledger.findings(loop) if each.status is Status.OPEN]
    found = []
    for dismissal in dismissals:
        for finding in still_open:
            if any(_repeats(each.claim, dismissal.claim) for each in finding.sightings):
                found.append(dismissal._replace(item=finding.id))
    return [dismissal for dismissal in found if dismissal not in recorded]


def _repeats(claim: Claim, dismissed: Claim | None) -> bool:
    if dismissed is None:
        return False
    if claim.same_as and claim.same_as == carried.id_of_dismissed(dismissed):
        return True
    return is_identical(claim, dismissed) and claim.anchor.code == dismissed.anchor.code


def without_criteria(
    seen: Iterable[Observation], criteria: Iterable[Criterion]
) -> tuple[Observation, ...]:
    """Under a new task, the old ids will name other criteria."""
    ids = {criterion.id for criterion in criteria}
    kept = []
    for each in seen:
        is_dismissed_criterion = isinstance(each, Dismissal) and each.item in ids
        if not (isinstance(each, CriterionRuling) or is_dismissed_criterion):
            kept.append(each)
    return tuple(kept)


def without_notes(seen: Iterable[Observation]) -> tuple[Observation, ...]:
    """A note speaks of one run of `review`."""
    return tuple(each for each in seen if not isinstance(each, Note))
