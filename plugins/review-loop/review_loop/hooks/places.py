"""Which project, and which live loop, an event concerns."""

from __future__ import annotations

import os
from contextlib import suppress

from ..core.loop import Loop, Session
from ..core.records import NamedTuple
from ..core.vocabulary import STATE
from ..git.project import Project, locate, session_pointer, upward
from ..hosts import Event
from ..loop.record import Store
from ..store import state_file
from ..store.state_file import State
from ..system import files
from ..text import Refusal


class Live(NamedTuple):
    store: Store
    loop: Loop
    state: State


def session_of(event: Event, args: str = "") -> Session:
    return Session(
        event.host, event.session, event.request(args), event.prompt_id, transcript=event.transcript
    )


def pointed_root(event: Event) -> str:
    if not state_file.is_session_id(event.session):
        return ""
    return os.fsdecode(files.read(session_pointer(event.session)) or b"")


def roots_with_state(event: Event) -> list[str]:
    """Returns the folders with a state file that this session can reach, its own first."""
    near = [pointed_root(event)]
    for folder in filter(None, (event.cwd, event.home)):
        near += upward(os.path.realpath(folder))
    found = []
    for root in dict.fromkeys(filter(None, near)):
        if os.path.lexists(os.path.join(root, STATE)):
            found.append(root)
    if len(found) > 1:
        found.sort(key=lambda root: not _is_owner(event, root))
    return found


def _is_owner(event: Event, root: str) -> bool:
    with suppress(Refusal, OSError):
        owner = state_file.parse_field(state_file.read(root) or "", "session_id")
        return bool(owner) and owner == event.session
    return False


def folder_of_loop(event: Event) -> str:
    return next(iter(roots_with_state(event)), event.cwd)


def project_to_start_in(event: Event) -> Project:
    """The worktree that the author is in, unless that is a submodule or in no repository."""
    here = locate(event.cwd)
    if event.home in ("", event.cwd):
        return here
    home = locate(event.home)
    if here.git_dir and (not home.git_dir or here.common_dir == home.common_dir):
        return here
    return home


def live_loop(event: Event) -> Live | None:
    for root in roots_with_state(event)[:1]:
        try:
            written = state_file.parse(state_file.read(root) or "")
        except Refusal:
            return None
        store = Store(locate(root), written.review_id)
        if loop := store.load():
            return Live(store, loop, written)
    return None
