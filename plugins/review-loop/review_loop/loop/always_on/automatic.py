"""`review-loop on`: every prompt gets a loop, and one that changes nothing is forgotten.

No loop follows up on another. What an earlier prompt left open comes from `memory` and `unread`.
"""

from __future__ import annotations

import os
import time

from ...core import carried, plans, transitions
from ...core.loop import Loop, Session
from ...core.trees import Start
from ...core.vocabulary import Due, Situation
from ...git import objects, reflog
from ...git.project import Project, instant, locate, require_not_ignored
from ...hosts import Activity, Event, host_named
from ...settings import switch
from ...store import state_file
from ...system import files
from ...text import replies, say
from ..record import Store
from ..run import runner_script
from ..start import arming, create
from . import quota, turns, unread

ABANDONED_SECONDS = 10 * 60


def begin(project: Project, event: Event, session: Session) -> tuple[str, str]:
    """Arms a loop for this prompt, unless it has one. Returns words for the author and person."""
    prompt, home = event.prompt or "", event.home or project.root
    session = session._replace(automatic=True, runner=runner_script.command(project, home))
    is_question = replies.ends_in_question(prompt)
    with project.lock():
        turns.forget(project, session.id)
        if (text := state_file.read(project.root)) is not None:
            live = state_file.parse(text)
            if not make_way(project, live, session, prompt):
                is_own = live.session_id == session.id  # The prompt is then an instruction.
                return "", "" if is_own else say("automatic-taken", id=live.review_id)
        arming.check_place(project, session)
        require_not_ignored(project, home)
        store, loop = new_loop(project, prompt, session)
        if waiting := unread.in_change(store, loop):
            owed = not is_question and not all(edit.was_tried for edit in waiting)
            loop = transitions.take_up_unread(loop, Due.NEXT if owed else None)
        told = ""
        if carried.named_in(loop.task):
            from ..record import memory
            from ..start import announce

            loop = memory.recall(store, loop)
            told = announce.asked_for(loop)
        arming.arm(store, loop)
    return told, ""


def new_loop(
    project: Project, prompt: str, session: Session, start: Start | None = None
) -> tuple[Store, Loop]:
    store = create.new_store(project)
    reviewer = host_named(session.host).default_reviewer()
    loop = create.from_here(store, prompt, switch.options(project), reviewer, start)
    loop = transitions.arm(quota.with_fallback(loop), session, instant())
    return store, transitions.note_tree_at_prompt(loop, reflog.stashes(project))


def make_way(
    project: Project, live: state_file.State, session: Session, prompt: str | None
) -> bool:
    """Ends the live loop for a new one, unless it is to go on. No prompt is a typed start."""
    store = Store(project, live.review_id)
    loop = store.load()
    is_own = live.session_id == session.id
    if loop is None or store.is_running() or (is_own and arming.is_armed_already(loop, session)):
        return False
    if not loop.session.automatic and (live.active or not is_own):
        return False
    transcript = (is_own and session.transcript) or loop.session.transcript
    activity = host_named(loop.session.host).activity(transcript, loop.task.listening_since)
    if not is_own and live.active and _is_at_work(loop, activity):
        return False

    from ..stop import instructions
    from . import authorship

    left, was_touched = authorship.as_author_left_it(store, loop, activity)
    if is_own and live.active and prompt is not None:
        is_waiting = loop.bounds.waiting in authorship.WORK_GOES_ON or not prompt
        if is_waiting or (not was_touched and _is_carried_on_by(left, prompt)):
            store.save(transitions.wait(loop, None))
            return False
    if not is_own and loop.bounds.waiting is None:
        turns.note(store, loop, loop.start)
    left = transitions.end(instructions.to_person(project, left), Situation.SUPERSEDED)
    if left.rounds:
        from ..record import end

        end.finish(store, left, Situation.SUPERSEDED)
    else:
        drop(store, left)
    return True


def _is_at_work(loop: Loop, activity: Activity | None) -> bool:
    """Returns whether another session's turn is still under way. Some prompts never get a stop."""
    if loop.bounds.waiting not in (None, Situation.BUSY, Situation.BACKGROUND):
        return False
    if activity is None or not activity.last_at or activity.was_interrupted:
        return False
    return time.time() - os.path.getmtime(loop.session.transcript) < ABANDONED_SECONDS


def _is_carried_on_by(loop: Loop, prompt: str) -> bool:
    """A question leaves the edits for later, so that its answer is not held up."""
    if loop.rounds or loop.now.files or loop.bounds.waiting is Situation.REBASING:
        return not replies.ends_in_question(prompt)
    return bool(plans.since_resume(loop))


def drop(store: Store, loop: Loop) -> None:
    """The history never hears of this prompt."""
    if loop.now.snapshot.tree != loop.bounds.armed_tree:
        unread.settle(store, loop)
    arming.disarm(store.project)
    files.remove_folder(store.path())
    if not loop.rounds:
        objects.forget(store.project, store.id)


def resume_turn(project: Project, event: Event) -> bool:
    """Arms a loop for a stop that has none, if its turn went on after its loop had gone."""
    earlier = turns.noted(project, event.session)
    if earlier is None or not os.path.isdir(earlier.root):
        return False
    if earlier.ending and not event.is_prolonged:
        return False
    if not earlier.ending:  # Another session's prompt took its place.
        activity = host_named(event.host).activity(event.transcript, earlier.task.listening_since)
        if not (activity and activity.last_at):
            return False
    project = locate(earlier.root)
    with project.lock():
        if state_file.read(project.root) is not None:
            return False
        turns.forget(project, event.session)
        session = earlier.session._replace(automatic=True, ship=False, plan_first=False)
        arming.arm(*new_loop(project, earlier.task.text, session, earlier.start))
    return True
