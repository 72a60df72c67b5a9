"""What the open round still has to put to a reviewer, or to run."""

from __future__ import annotations

from . import blocking, carried, ledger, rounds
from .blocking import Exemption
from .evidence import name_of
from .ledger import Finding
from .loop import Loop
from .observations import Script, TestChange
from .trees import Snapshot
from .vocabulary import Evidence, Overruled, Status, TestChangeKind


def _defects_in_code(loop: Loop) -> list[Finding]:
    """Returns the findings that are worth a call or a script's run."""
    defects = []
    for finding in ledger.findings(loop):
        is_only_named = carried.is_only_named(loop, finding.id, finding.claim.file)
        if not (finding.is_about_plan or finding.is_advice or is_only_named):
            defects.append(finding)
    return defects


def to_judge(loop: Loop) -> list[Finding]:
    """Returns the open defects, less those that the open round itself raised.

    A fix that only its script has seen is judged too: it could be a special case for that script.
    """
    round = loop.rounds[-1]
    waiting = []
    for finding in _defects_in_code(loop):
        first = finding.sightings[0]
        raised_just_now = first.round == round.number and first.about == round.snapshot.key
        if raised_just_now and not finding.replies:
            continue
        if finding.status is Status.OPEN or finding.on_proof_alone:
            waiting.append(finding)
    return waiting


def has_news_to_judge(loop: Loop) -> bool:
    """Returns whether an edit or a reply has come since any of those was raised."""
    round = loop.rounds[-1]
    for finding in to_judge(loop):
        first = finding.sightings[0]
        if finding.replies or (
            first.about != round.snapshot.key and first.serial < len(loop.rounds)
        ):
            return True
    return False


def for_second_look(loop: Loop) -> list[Finding]:
    """Returns the blockers whose scripts disagree with the reviewer, who gets one look at that."""
    key = loop.rounds[-1].snapshot.key
    waiting = []
    for finding in blocking.findings(loop):
        disagree = _fix_is_in_doubt(finding, key) and not finding.scripts.were_shown_on(key)
        if disagree or finding.scripts.not_shown_yet():
            waiting.append(finding)
    return waiting


def _fix_is_in_doubt(finding: Finding, key: str) -> bool:
    """The reviewer accepted a fix that a script does not, or is silent on one that it does."""
    here = [(ruling, overruled) for ruling, overruled in finding.rulings if ruling.about == key]
    if not here:
        raised_here = any(sighting.about == key for sighting in finding.sightings)
        return finding.scripts.prove_fix_on(key) and not raised_here
    ruling, overruled = here[-1]
    return ruling.status is Status.RESOLVED and overruled is Overruled.STILL_REPRODUCES


def test_runs_to_tell(loop: Loop) -> list[TestChange]:
    """What running the tests on other trees showed, and had not shown on an earlier tree."""
    key = loop.rounds[-1].snapshot.key
    from_runs = (TestChangeKind.PASSES_WITHOUT_CHANGE, TestChangeKind.OLD_TEST_FAILS)
    changes = [change for change in loop.seen(TestChange) if change.kind in from_runs]
    told = {change._replace(about=key) for change in changes if change.about != key}
    return [change for change in changes if change.about == key and change not in told]


def script_runs(loop: Loop, now: Snapshot) -> list[tuple[Script, Snapshot]]:
    """Returns each script with each tree that it has yet to run on."""
    owed = {}
    for finding in _defects_in_code(loop):
        if finding.status in (Status.WITHDRAWN, Status.DISMISSED):
            continue
        before_fixes = rounds.before_fixes(loop, finding.sightings[0].serial)
        for script, tree in finding.scripts.owed(now, before_fixes):
            owed[name_of(script), tree.key] = (script, tree)
    return list(owed.values())


def has_proofs_to_repeat(loop: Loop) -> bool:
    """Returns whether a script that has shown a defect has yet to see the tree in hand."""
    for finding in _defects_in_code(loop):
        is_live = finding.status in (Status.OPEN, Status.RESOLVED)
        if is_live and finding.scripts.have_reproduced() and finding.tree != loop.now.key:
            return True
    return False


def minor_fixes(loop: Loop) -> list[Finding]:
    """Reproduced findings below the bar. The author is asked in the round that raised them.

    With no round left, the edit would cost the pass, so it is not asked at all.
    """
    if not rounds.has_one_left(loop):
        return []
    asked = []
    for finding in _defects_in_code(loop):
        is_minor = blocking.exemption(finding, loop) is Exemption.MINOR
        is_new = finding.sightings[0].serial == len(loop.rounds)
        if is_minor and is_new and finding.evidence is Evidence.REPRODUCED:
            asked.append(finding)
    return asked


def failed_fixes(finding: Finding, loop: Loop) -> list[int]:
    """The rounds that followed a claimed fix with edits, of a finding that is still open."""
    claimed_after = set()
    for reply in finding.replies:
        meaning = finding.meaning_of(reply)
        if meaning and meaning.claims_fix:
            claimed_after.add(reply.round)
    closed_in = set()
    for ruling, overruled in finding.rulings:
        if ruling.status is not Status.OPEN and not overruled:
            closed_in.add(ruling.round)
    failed = []
    for round in rounds.spent(loop):
        has_edits = round.snapshot.key != round.since.key
        if has_edits and round.number - 1 in claimed_after and round.number not in closed_in:
            failed.append(round.number)
    return failed
