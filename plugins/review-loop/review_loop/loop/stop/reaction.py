"""The author has stopped: take a snapshot, and make a move. Any error ends the loop.

Python's imports and git's snapshot each take about a third of a stop. So this file imports only
what the snapshot needs, and the rest loads while git is at work.
"""

from __future__ import annotations

import sys
import threading
from importlib import import_module
from typing import TYPE_CHECKING

from ...core import rounds
from ...core.loop import Loop
from ...core.trees import Snapshot
from ...hosts.interface import Event, HookReply
from ...store.state import State
from ...text.messages import catalogue, explained
from ...text.safe import one_line
from ..record.store import Store

if TYPE_CHECKING:
    from ...core.machine import Move

# Otherwise each git command would wait up to 5 ms for the loading thread to let go.
SWITCH_SECONDS = 0.0001


def react(store: Store, loop: Loop, state: State, event: Event) -> HookReply | Move:
    """Call it under the project's lock. `moves.make` says what a move that is returned means."""
    if loop.ending:  # An ending that was cut short.
        return _end(store, loop)
    try:
        is_busy = event.busy or store.is_running()
        now = None if is_busy else _snapshot(store, loop)
        from . import moves

        return moves.make(store, loop, state, event, now)
    except Exception as error:
        store.project.log("error", id=loop.id, kind=type(error).__name__)
        return _end(store, loop, one_line(explained(error), 600))


def _snapshot(store: Store, loop: Loop) -> Snapshot:
    sys.setswitchinterval(SWITCH_SECONDS)
    loading = threading.Thread(target=_load_what_comes_next, args=(loop,))
    loading.start()
    try:
        return store.site.working_tree(loop)
    finally:
        loading.join()


def _load_what_comes_next(loop: Loop) -> None:
    """A wrong guess costs only time."""
    import_module(".moves", __package__)
    catalogue("messages")
    last = rounds.latest_since_resume(loop)
    if last is None or last.rejected:
        import_module("...round.call_plan", __package__)
        catalogue("prompts")


def _end(store: Store, loop: Loop, error: str = "") -> HookReply:
    from ..record import end

    return HookReply(to_person=end.at_stop(store, loop, error))
