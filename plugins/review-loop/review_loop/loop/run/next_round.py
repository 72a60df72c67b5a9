"""The runner asks the state table what is due, as a stop does.

It takes only the table's rounds, and the ending of a loop that is run by hand. Reminders and
requests to ship are for an agent that has stopped.
"""

from __future__ import annotations

from ...change import view
from ...core import machine, rounds, transitions
from ...core.loop import Loop
from ...core.machine import Move, Rule, Stop
from ...core.vocabulary import Due, Phase, Situation
from ...hosts import host_named
from ...store import state_file
from ...text import Refusal
from ..record import Store, end
from ..stop import instructions, rebasing
from . import prompt_file


def open_if_due(store: Store) -> bool:
    """Whether there is a round to work: one that is open, one to try again, or a new one."""
    with store.project.lock():
        loop = store.current()
        if store.is_running() or rounds.is_pending(loop):
            return True
        loop, moved, rule = _decide(store, loop)
        if rule.move is not Move.REVIEW:
            if is_to_be_tried_again(loop):
                return True
            if prompt_file.checked(store) and loop.rounds and rounds.has_one_left(loop):
                loop, moved, rule = _decide(store, transitions.owe(loop, Due.EVERYTHING))
        if rule.move in (Move.REVIEW, Move.CHECK):
            _open(store, moved)
            return True
        if not loop.rounds or loop.bounds.due:
            is_lost = rule.situation is Situation.HEAD_MOVED
            raise Refusal("situation-head_moved" if is_lost else "nothing-changed-yet")
        store.save(loop)
        return False


def after_round_by_hand(store: Store) -> Loop:
    """No stop will follow. So checks that are owed open now, and a loop that is over ends."""
    with store.project.lock():
        loop, moved, rule = _decide(store, store.current())
        if is_to_be_tried_again(loop):
            return loop
        if rule.move is Move.CHECK:
            return _open(store, moved)
        if rule.move is Move.END:
            return end.finish(store, moved, rule.situation)
        return loop


def is_to_be_tried_again(loop: Loop) -> bool:
    return rounds.latest_since_resume(loop) is not None and rounds.wants_running(loop)


def _open(store: Store, loop: Loop) -> Loop:
    state_file.amend(store.project.root, phase=Phase.ADDRESSING, round=loop.rounds[-1].number)
    return store.save(loop)


def _decide(store: Store, loop: Loop) -> tuple[Loop, Loop, Rule]:
    """The loop with today's tree and task, the same after the table's move, and the rule."""
    if not host_named(loop.session.host).STATE_IS_EXPOSED:
        loop = instructions.with_task_of(
            loop, state_file.parse(state_file.read(store.project.root) or "")
        )
    carried = rebasing.followed(store.site, loop)
    loop = view.refreshed(store.site, carried or loop)
    return (loop, *machine.decide(loop, Stop(head_moved=carried is None)))
