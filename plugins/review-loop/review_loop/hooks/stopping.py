"""The Stop hook: whose loop this is, and whether this stop has been answered already."""

from __future__ import annotations

import json
import os
import time
from contextlib import suppress
from typing import TYPE_CHECKING

from ..core.records import digest
from ..core.vocabulary import STATE
from ..git.project import Project, locate, session_pointer
from ..hosts import Action, Event, HookReply, host_named
from ..loop.record import Store
from ..loop.stop import react
from ..store import state_file
from ..store.state_file import State
from ..system import files
from ..text import PACKAGE, Refusal, say
from . import places

if TYPE_CHECKING:
    from ..core.machine import Move

FRESH_SECONDS = 24 * 60 * 60
REPEAT_SECONDS = 30

_began = time.time() - time.process_time()  # No later than this process did.


def _note(text: str) -> HookReply:
    return HookReply(to_person=say("prefixed", text=text))


def stop(event: Event) -> HookReply:
    roots = places.roots_with_state(event)
    pointed = places.pointed_root(event)
    if pointed and pointed not in roots:
        files.remove(session_pointer(event.session))
        if os.path.isdir(pointed) or not roots:  # Otherwise the project has been moved.
            return _without_state(pointed)
    if not roots:
        return _with_no_loop(event)
    project = locate(roots[0])
    if not os.path.samefile(project.root, roots[0]):  # On macOS, their case can differ.
        return _note(say("state-not-at-root", path=os.path.join(roots[0], STATE)))
    if event.tool:  # Where plan mode has no tool to present a plan, the stop brings it.
        from . import tools

        if (reviewed := tools.plan(event)) != HookReply():
            return reviewed
    with project.lock():
        outcome = _under_lock(event, project)
    return outcome if isinstance(outcome, HookReply) else _without_lock(event, project, outcome)


def _without_lock(event: Event, project: Project, move: Move) -> HookReply:
    from ..core.machine import Move
    from . import rounds, tools

    if move is Move.DROP:
        return stop(event)
    store = Store(project, state_file.live_id(project.root))
    if move is Move.PLAN:
        return tools.review_plan(store, host_named(event.host).closing_message(event), True)
    return rounds.work(store)


def _with_no_loop(event: Event) -> HookReply:
    from ..loop.always_on import automatic
    from ..settings import switch

    project = places.project_to_start_in(event)
    if switch.is_on(project) and automatic.resume_turn(project, event):
        return stop(event)
    return HookReply()


def _without_state(root: str) -> HookReply:
    """This session had a loop there, and `git clean`, or the person, has removed its file."""
    if not os.path.isdir(root):
        return _note(say("worktree-gone", root=root))
    from ..loop.record import end

    project = locate(root)
    with project.lock():
        end.sweep(project)
    return _note(say("state-gone"))


def _under_lock(event: Event, project: Project) -> HookReply | Move:
    text = state_file.read(project.root)
    if text is None:
        return HookReply()
    try:
        written = state_file.parse(text)
    except Refusal as problem:
        return _with_broken_state(event, project, text, problem)

    store = Store(project, written.review_id)
    loop = store.load()
    if loop is None and project.tracks(STATE):
        return HookReply()  # It came with a clone.
    if host_named(event.host).STATE_IS_EXPOSED:
        from . import exposure

        # The file may have been written again since it was put right, so only the record counts.
        if loop is None or not loop.session.id:
            return _note(say("left-behind", id=written.review_id))
        written = exposure.as_recorded(loop)
    if excuse := _not_for_this_stop(event, project, written):
        return excuse
    if again := _answer_to_repeat(store, event):
        return again
    if loop is None:
        from ..loop.start import resume

        loop = resume.adopt(store, written, places.session_of(event))
    reply = react(store, loop, written, event)
    if isinstance(reply, HookReply) and os.path.isdir(store.path()):
        answered = [digest(event.fields), PACKAGE, time.time(), reply]
        with suppress(OSError):
            files.write(store.path("last-stop.json"), json.dumps(answered))
    return reply


def _with_broken_state(event: Event, project: Project, text: str, problem: Refusal) -> HookReply:
    from ..loop.record import end

    owner = state_file.parse_field(text, "session_id")
    if project.tracks(STATE) or owner not in ("", event.session):
        return HookReply()
    path = end.set_state_aside(project)
    if state_file.is_session_id(event.session):
        files.remove(session_pointer(event.session))
    return _note(say("no-review-bad-state", problem=problem, path=path))


def _not_for_this_stop(event: Event, project: Project, written: State) -> HookReply | None:
    if written.session_id and written.session_id != event.session:
        if not event.session:
            return _note(say("session-unknown"))
        from ..loop.always_on import turns

        earlier = turns.noted(project, event.session)
        is_displaced = earlier is not None and earlier.ending is None
        return _note(say("displaced", id=written.review_id)) if is_displaced else HookReply()
    if not written.active:
        return _note(say("situation-paused"))
    if written.session_id:
        return None
    # A loop with no owner goes to the first session that stops soon enough.
    if time.time() - os.path.getmtime(project.path(STATE)) > FRESH_SECONDS:
        return _note(say("left-behind", id=written.review_id))
    if state_file.is_session_id(event.session):
        state_file.amend(project.root, session_id=event.session)
        with suppress(OSError):
            files.write(session_pointer(event.session), project.root)
    return None


def _answer_to_repeat(store: Store, event: Event) -> HookReply | None:
    """One stop can fire the hook twice. It must count once."""
    with suppress(ValueError, TypeError):
        same_input, install, at, reply = json.loads(files.read(store.path("last-stop.json")) or b"")
        if same_input != digest(event.fields):
            return None
        if install != PACKAGE and os.path.isdir(install) and 0 <= time.time() - at < REPEAT_SECONDS:
            return HookReply()  # The other install has spoken.
        if _began < at <= time.time():
            action, to_author, to_person = reply
            return HookReply(Action(action), to_author, to_person)
    return None
