"""Where the author can write the state file unasked, it decides nothing: the record does.

The record lies in git's own folder, or in the person's, and the author's sandbox closes both.
"""

from __future__ import annotations

import os
from contextlib import suppress

from ..core.loop import Loop
from ..core.vocabulary import OWN_FOLDER, STATE
from ..git.project import Project, locate
from ..hosts import Event, host_named
from ..loop.record import Store
from ..loop.start import arming
from ..store import state_file
from ..store.state_file import State
from ..system import files
from ..text import Refusal, say
from . import places


def as_recorded(loop: Loop) -> State:
    return state_file.parse(state_file.join(arming.state_fields(loop), loop.task.text))


def put_right(event: Event) -> str:
    """Makes the state file agree with the record. Returns what the person has to be told."""
    pointed = places.pointed_root(event)
    project = locate(pointed if os.path.isdir(pointed) else places.folder_of_loop(event))
    if not files.is_inside(project.path(OWN_FOLDER), project.root):
        return ""  # Nothing is written through a link. What reads the file says what is wrong.
    if not (os.path.lexists(project.path(STATE)) or files.listed(project.store("live"))):
        return ""
    with project.lock(), suppress(OSError):
        loop = _live_record(project)
        if loop is None:
            return _clear_if_planted(project)
        if host_named(loop.session.host).STATE_IS_EXPOSED:
            return _restore(project, loop)
    return ""


def _live_record(project: Project) -> Loop | None:
    for id in reversed(files.listed(project.store("live"))):
        with suppress(Refusal):
            loop = Store(project, id).load()
            if loop and loop.root == project.root and loop.has_author and not loop.ending:
                return loop
    return None


def _restore(project: Project, loop: Loop) -> str:
    recorded = as_recorded(loop)
    try:
        written = state_file.parse(state_file.read(project.root) or "")
    except Refusal:
        written = None
    if written and written._replace(phase=recorded.phase) == recorded:
        return ""
    state_file.write(project.root, arming.state_fields(loop), loop.task.text)
    project.log("state_restored", id=loop.id)
    return say("prefixed", text=say("state-restored", path=STATE))


def _clear_if_planted(project: Project) -> str:
    """Otherwise `--continue` would take it up, with its task and none of the findings."""
    id = state_file.live_id(project.root)
    if not id or Store(project, id).load() or project.tracks(STATE):
        return ""
    from ..loop.record import end

    return say("prefixed", text=say("state-planted", path=STATE, kept=end.set_state_aside(project)))
