"""How every loop ends, and how what is known of one is written down."""

from __future__ import annotations

import os
from contextlib import suppress

from ... import report, secrets
from ...core import transitions
from ...core.loop import Loop
from ...core.observations import Note
from ...core.trees import View
from ...core.verdict import verdict, verification
from ...core.vocabulary import OWN_FOLDER, STATE, Situation
from ...git import heads, objects
from ...git.project import Project, session_pointer, timestamp
from ...report import document, last_message, markdown
from ...settings import switch
from ...store import state_file
from ...store.history import History
from ...system import files
from ...text import Refusal, say
from ..always_on import quota, unread
from ..run import prompt_file
from ..start import arming
from . import Store, memory


def publish(store: Store, loop: Loop, create_report: bool = False) -> Loop:
    """Save the record, the review file (which only the runner creates) and the history."""
    loop = secrets.known(store.project).masked_loop(loop)
    is_live = os.path.isdir(store.path())
    if is_live and loop.has_author and loop.ending is not Situation.HEAD_MOVED:
        loop = _on_its_branch(store.project, loop)
    if (create_report or loop.report_path) and loop.has_author:
        loop = _write_report(store, loop, is_live)
    if is_live:
        store.save(loop)
    History(store.project).save(loop)
    if is_live:
        memory.remember(store, loop)
        quota.note(loop)
    return loop


def _on_its_branch(project: Project, loop: Loop) -> Loop:
    """The author may have made a branch for the work. A switch to unrelated work is not that."""
    if heads.arrivals(project, loop.start.head, loop.started_at).is_tangled:
        return loop
    return transitions.follow_branch(loop, heads.branch(project))


def _write_report(store: Store, loop: Loop, is_live: bool) -> Loop:
    project = store.project
    places = [project.store("reports", os.path.basename(loop.review_file))]
    if files.is_inside(os.path.dirname(project.path(loop.review_file)), project.root):
        places.insert(0, loop.review_file)
    for path in places:
        loop = transitions.place_report(loop, path)
        with suppress(OSError):
            if is_live:
                store.save(loop)  # First, or a crash would leave a file that we would disown.
            target = project.path(path)
            data = report.with_pictures_from(report.build(loop), os.path.dirname(target))
            files.write(target, markdown.render(document.for_a_page(data)) + "\n")
            break
    return loop


def finish(store: Store, loop: Loop, why: Situation) -> Loop:
    """Call it under the project's lock. It can be cut short at any point and called again."""
    project = store.project
    loop = transitions.observe(transitions.end(loop, why), prompt_file.unsent(store))
    is_kept = True
    try:
        with suppress(OSError):
            store.save(loop)
        if not any(round.attempts for round in loop.rounds):  # Otherwise a round has done it.
            with suppress(Refusal):
                loop = memory.recall(store, loop)
        loop = publish(store, loop)
        if losses := History(project).take_losses():
            loop = publish(store, transitions.observe(loop, [Note(each, True) for each in losses]))
        memory.retire_ids(project, loop)
        with suppress(Refusal):  # Its snapshots may be gone.
            unread.settle(store, loop)
    except (Refusal, OSError) as error:
        is_kept = False
        loop = transitions.observe(loop, [Note(say("not-in-history", error=error), True)])
    if loop.has_author:
        if state_file.live_id(project.root) in ("", loop.id):
            arming.disarm(project)
        said = {"verdict": verdict(loop), "verification": verification(loop)}
        project.log("ended", id=loop.id, why=loop.ending, **said)
    files.remove(store.path("commands.json"))
    if is_kept:
        files.remove_folder(store.path())
        objects.prune(project)
    return loop


def abandon(store: Store, loop: Loop, why: Situation) -> Loop:
    """End a loop between stops. What is said of it has to be about the tree as it now is."""
    if not loop.ending:
        try:
            loop = store.refreshed(loop)
        except (Refusal, OSError):
            loop = transitions.see(loop, loop.root, View(files=loop.now.files))
    return finish(store, loop, why)


def at_stop(store: Store, loop: Loop, error: str = "") -> str:
    """Finish a loop that has its ending, or else has met this error. Returns its last words."""
    loop = transitions.end(loop, Situation.ERROR, error)
    return last_words(store.project, finish(store, loop, Situation.ERROR))


def after_error(store: Store, error: str) -> str:
    """Ends a loop whose round could not be seen through. Returns its last words."""
    with store.project.lock():
        return at_stop(store, store.current(), error)


def last_words(project: Project, loop: Loop) -> str:
    return last_message.render(report.build(loop), switch.is_on(project))


def sweep(project: Project, person_knows: bool = False) -> None:
    """End the loops whose state file, or whole worktree, has been deleted.

    Unless the person knows, its session's pointer stays, so that the next stop tells them.
    """
    live = state_file.live_id(project.root)
    for id in files.listed(project.store("live")):
        with suppress(Refusal):
            store = Store(project, id)
            loop = None if id == live else store.load()
            if loop is None:
                continue
            if not os.path.isdir(loop.root):
                History(project).save(transitions.end(loop, Situation.STATE_REMOVED))
                files.remove_folder(store.path())
            elif loop.root == project.root and loop.has_author:
                if not os.path.lexists(project.path(STATE)):
                    abandon(store, loop, Situation.STATE_REMOVED)
                    if person_knows and loop.session.id:
                        files.remove(session_pointer(loop.session.id))


def set_state_aside(project: Project) -> str:
    """Clear a state file that cannot be used, and say where its text, with the task, now is."""
    stamp = f"{timestamp().replace(':', '')}-{os.urandom(2).hex()}"
    kept = f"{OWN_FOLDER}/review-loop.{stamp}.saved.md"
    project.hide_own_files("reviews")
    os.rename(project.path(STATE), project.path(kept))
    arming.disarm(project)
    sweep(project, person_knows=True)
    project.log("state_set_aside", file=kept)
    return kept
