"""Under always-on, what each session's turn was about, and the tree that it is answerable from.

A turn can outlast its loop: another Stop hook may send the author back to work.
"""

from __future__ import annotations

import os
import time
from contextlib import suppress

from ...core import transitions
from ...core.loop import Loop
from ...core.trees import Start
from ...git import heads
from ...git.project import Project
from ...settings import switch
from ...store import state_file, stored
from ...system import files
from ..record import Store

KEPT_SECONDS = 24 * 60 * 60


def note(store: Store, loop: Loop, start: Start) -> None:
    project = store.project
    for session in files.listed(project.store("turns")):
        with suppress(FileNotFoundError):
            if time.time() - os.path.getmtime(project.store("turns", session)) > KEPT_SECONDS:
                forget(project, session)
    if state_file.is_session_id(loop.session.id):
        outline = transitions.outline(loop, start)
        files.write(project.store("turns", loop.session.id), stored.dump(outline), 0o600)


def note_stop(store: Store, loop: Loop) -> None:
    """From this stop on, any further edit in the turn is new."""
    project, head = store.project, loop.start.head
    if switch.is_on(project):
        if project.head != head.commit:
            head = heads.current(project)
        start = Start(loop.now.snapshot, head, "", loop.start.local_ignores, time.time_ns())
        note(store, loop, start)


def noted(project: Project, session: str) -> Loop | None:
    if not state_file.is_session_id(session):
        return None
    return stored.load(files.read(project.store("turns", session)) or b"")


def forget(project: Project, session: str) -> None:
    if state_file.is_session_id(session):
        files.remove(project.store("turns", session))
