"""Whether the checks were shown to run the change's main lines."""

from __future__ import annotations

from itertools import zip_longest

from . import blocking, checks, coverage, rounds
from .answers import MainLine
from .checks import CheckStanding
from .loop import Loop
from .observations import Call, Probed
from .records import digest
from .vocabulary import CHANGE_LENS, REREVIEW, Executor, Outcome, Reach

MOST_IN_A_ROUND = 3


def _answers(loop: Loop) -> list[list[tuple[MainLine, ...] | None]]:
    """What each call said, by round, from the newest back to the last review of everything."""
    by_round: dict[int, list[tuple[MainLine, ...] | None]] = {}
    for call in loop.seen(Call):
        if call.answer and call.lens in (CHANGE_LENS, REREVIEW):
            by_round.setdefault(call.serial, []).append(call.answer.main_lines)
    found = []
    for serial, round in reversed(list(enumerate(loop.rounds, 1))):
        if serial in by_round:
            found.append(by_round[serial])
            if round.since.tree == loop.scope.base.tree:
                break
    return found


def named(loop: Loop) -> list[list[MainLine]]:
    """Returns the main lines of each round, newest first.

    Earlier rounds count too. A re-review reads only the fix, which may be just a new test.
    """
    found = []
    for answers in _answers(loop):
        # A large change is read in parts, and each part's first line goes before any second one.
        ranks = zip_longest(*(lines or () for lines in answers))
        lines = [line for rank in ranks for line in rank if line]
        found.append(list(dict.fromkeys(lines))[:MOST_IN_A_ROUND])
    return found


def checks_to_run(loop: Loop) -> list[CheckStanding]:
    commands = (Executor.RUNNER, Executor.SANDBOX)
    passed = [each for each in checks.standings(loop) if each.outcome is Outcome.PASS]
    return [each for each in passed if each.check.executor in commands]


def question(loop: Loop) -> str:
    """Names what a probed run is asked. Other lines, checks or set-up need another run."""
    identities = [checks.identity(each.check) for each in checks_to_run(loop)]
    return digest(repr(named(loop)), *identities, loop.setup.provisions)[:20]


def latest(loop: Loop) -> Probed | None:
    on_this_tree = [each for each in loop.seen(Probed) if each.about == loop.now.key]
    asked = question(loop) if on_this_tree else ""
    return next((each for each in reversed(on_this_tree) if each.question == asked), None)


def are_owed(loop: Loop) -> bool:
    """Probes run only on a tree that was read, whose checks pass, and that nothing blocks."""
    if not any(named(loop)) or latest(loop) or not checks.all_pass(loop):
        return False
    return bool(checks_to_run(loop)) and not rounds.has_edits(loop) and not blocking.ids(loop)


def reach_of(probed: Probed) -> Reach:
    if probed.doubt:
        return Reach.UNKNOWN
    if probed.crash_unnoticed or not all(line.run_by for line in probed.lines):
        return Reach.MISSED
    return Reach.SHOWN


def reach(loop: Loop) -> Reach:
    if probed := latest(loop):
        return reach_of(probed)
    answers = [lines for round in _answers(loop) for lines in round]
    was_read = coverage.latest(loop).about == loop.now.key
    return Reach.NO_LOGIC if was_read and set(answers) == {()} else Reach.UNKNOWN


def should_ask_for_a_test(loop: Loop) -> bool:
    """The author is asked once, and only while a round is left to review the new test."""
    missed = [each for each in loop.seen_since_resume(Probed) if reach_of(each) is Reach.MISSED]
    return len(missed) == 1 and missed[0] == latest(loop) and rounds.has_one_left(loop)
