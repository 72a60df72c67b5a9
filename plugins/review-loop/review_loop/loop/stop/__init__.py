"""The author has stopped: take a snapshot, and make a move. Any error ends the loop.

This file imports only what the snapshot needs, and the rest loads while git is at work.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...core import rounds
from ...core.loop import Loop
from ...core.trees import Snapshot as Snapshot
from ...hosts import Event, HookReply
from ...store.state_file import State
from ...text import catalogue as catalogue
from ...text import explained
from ...text.safe import one_line
from ..record import Store

if TYPE_CHECKING:
    from ...core.machine import Move


def react(store: Store, loop: Loop, state: State, event: Event) -> HookReply | Move:
    """Call it under the project's lock. `moves.make` says what a move that is returned means."""
    if loop.ending:  # An ending that was cut short.
        return _end(store, loop)
    try:
        is_busy = event.busy or store.is_running()
        now = None if is_busy else store.snapshot(loop, *_likely_needed(loop))

        from . import moves

        return moves.make(store, loop, state, event, now)
    except Exception as error:
        store.project.log("error", id=loop.id, kind=type(error).__name__)
        return _end(store, loop, one_line(explained(error), 600))


def _likely_needed(loop: Loop) -> tuple[str, ...]:
    """Returns the modules for the next move. A wrong guess costs only time."""
    last = rounds.latest_since_resume(loop)
    if last is None or last.rejected:
        return "loop.stop.moves", "round.call_plan"
    return ("loop.stop.moves",)


def _end(store: Store, loop: Loop, error: str = "") -> HookReply:
    from ..record import end

    return HookReply(to_person=end.at_stop(store, loop, error))
