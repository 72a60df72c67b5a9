"""A stop that is not blocked: what is put away, and what the person is told."""

from __future__ import annotations

from ...core import blocking, transitions
from ...core.answers import Failure
from ...core.loop import Loop
from ...core.machine import Move, Rule
from ...core.observations import Note
from ...core.vocabulary import Cause, Situation
from ...hosts import Event, HookReply, host_named
from ...text import say
from ...text.safe import some
from ..always_on import authorship, turns, unread
from ..record import Store
from . import other_folders

_NOTHING_HERE = (Situation.IDLE, Situation.UNCHANGED)


def reply(store: Store, before: Loop, loop: Loop, rule: Rule, event: Event) -> HookReply | Move:
    """`before` is the loop as it was before the table's move."""
    elsewhere = {}
    if loop.start.at_ns and (loop.ending or rule.situation in _NOTHING_HERE):
        elsewhere = other_folders.edited(store.project, loop, event)
    if rule.situation in _NOTHING_HERE and not loop.rounds:
        if other_folders.move_loop(store, before, elsewhere):
            return Move.DROP
    notes = other_folders.notes(store.project, elsewhere)
    if rule.move is Move.WAIT:
        store.save(loop)
        return _told([*_why_waiting(loop, rule.situation), *(note.text for note in notes)])

    if aside := authorship.set_aside(store, loop):
        unread.add(store.project, loop, aside)
        paths = dict.fromkeys(entry.path for entry in aside)
        notes.append(Note(say("set-aside", files=some(paths)), is_urgent=True))
    turns.note_stop(store, loop)
    if rule.move is Move.DROP:
        return _told([*_drop(store, loop), *(note.text for note in notes)])
    from ..record import end

    loop = transitions.observe(_with_last_facts(store, loop, event), notes)
    return HookReply(to_person=end.at_stop(store, loop))


def _told(lines: list[str]) -> HookReply:
    return HookReply(to_person=say("prefixed", text="\n".join(lines))) if lines else HookReply()


def _why_waiting(loop: Loop, situation: Situation) -> list[str]:
    lines = [say(f"situation-{situation}")]
    if situation is Situation.ASKING and blocking.ids(loop):
        from ... import report
        from ...report import last_message

        lines += last_message.items(report.build(loop))
    return lines


def _drop(store: Store, loop: Loop) -> list[str]:
    from ..always_on import automatic

    said = []
    if loop.ending is Situation.SKIPPED:
        said.append(say("skipped", files=some(loop.now.files, 3)))
    elif waiting := unread.name_once(store, loop):
        said.append(say("unread-waiting", files=some(waiting)))
    automatic.drop(store, loop)
    return said


def _with_last_facts(store: Store, loop: Loop, event: Event) -> Loop:
    if loop.ending is Situation.IGNORED:
        folders = (store.project.root, event.cwd)
        if host_named(event.host).confines_runner(folders, loop.session.runner):
            return transitions.end_as_failed(loop, Failure(Cause.HOST_SANDBOX))
    if loop.session.ship:
        from ..ship import shipping

        loop = transitions.observe(loop, shipping.confirmation(store, loop))
    if loop.ending is not Situation.HEAD_MOVED and store.project.head != loop.start.head.commit:
        from ..ship import pushed_tree

        loop = transitions.observe(loop, pushed_tree.notes(store, loop))
    return loop
