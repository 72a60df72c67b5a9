"""The files by which the hooks know that a loop is live."""

from __future__ import annotations

import os
from contextlib import suppress

from ...core import rounds
from ...core.loop import Loop, Session
from ...core.vocabulary import OWN_FOLDER, PROMPT, PULL_REQUEST_BODY, RUNNER, STATE, Phase, Stage
from ...git.project import Project, instant, session_pointer
from ...store import state_file
from ...system import files
from ...text import Refusal
from ..record import Store

REPEAT_SECONDS = 5


def check_place(project: Project, session: Session) -> None:
    if session.id and not state_file.is_session_id(session.id):
        raise Refusal("bad-session")
    if not files.is_inside(project.path(OWN_FOLDER), project.root):
        raise Refusal("own-folder-elsewhere")
    if is_planted(project):
        raise Refusal("state-tracked")


def is_planted(project: Project) -> bool:
    """A state file that came with a clone. One that a scaffolder committed has its record here."""
    if not project.tracks(STATE):
        return False
    id = state_file.live_id(project.root)
    return not (id and Store(project, id).load())


def is_armed_already(running: Loop | None, session: Session) -> bool:
    """Returns whether a second install has just armed this loop for the same prompt."""
    if running is None or not session.request or running.session.request != session.request:
        return False
    is_fresh = running.task.listening_since >= instant(-REPEAT_SECONDS)
    return is_fresh and not (running.rounds[running.bounds.resumed_at :] or running.bounds.waiting)


def arm(store: Store, loop: Loop) -> None:
    project = store.project
    project.hide_own_files(loop.settings.reviews_dir)
    disarm(project)
    store.save(loop)  # First: commands are cleared away only beside a record.
    store.save_commands()
    state_file.write(project.root, state_fields(loop), loop.task.text)
    if loop.session.id:
        with suppress(OSError):
            files.write(session_pointer(loop.session.id), project.root)


def state_fields(loop: Loop) -> dict[str, object]:
    return {
        "active": "true",
        "phase": Phase.ADDRESSING if rounds.stage(loop) is Stage.RESOLVE else Phase.TASK,
        "review_id": loop.id,
        "started_at": loop.started_at,
        "session_id": loop.session.id,
        "round": len(rounds.spent(loop)),
    }


def disarm(project: Project) -> None:
    if not files.is_inside(project.path(OWN_FOLDER), project.root):
        return
    with suppress(Refusal, OSError):
        session = state_file.parse_field(state_file.read(project.root) or "", "session_id")
        if state_file.is_session_id(session):
            files.remove(session_pointer(session))
    for name in (STATE, RUNNER, PROMPT, PULL_REQUEST_BODY):
        with suppress(OSError):
            if os.path.lexists(project.path(name)) and (name == STATE or not project.tracks(name)):
                files.remove(project.path(name))
