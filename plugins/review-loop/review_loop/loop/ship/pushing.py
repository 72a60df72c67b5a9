"""Guards the author's pushes and pull requests, each by the repository that it acts on.

Work that no reviewer has read is turned back once. An open blocker holds for as long as it is open.
"""

from __future__ import annotations

import os

from ...core import coverage, machine, rounds, transitions
from ...core.loop import Loop
from ...core.machine import Move, Stop
from ...core.verdict import may_ship
from ...core.vocabulary import Due
from ...git import Git, heads
from ...git.project import Project, locate
from ...hosts import Event
from ...shell.outbound import HERE, UNKNOWN, Outbound
from ...store import state_file
from ...text import say
from ...text.safe import one_line, some
from ..record import Store, memory
from ..stop import instructions, moves, other_folders


def objection(own: Store | None, event: Event, outbound: Outbound) -> str:
    """Returns why the step may not run now. Empty lets the host's own rules decide.

    `own` is the session's live loop, if it has one.
    """
    folder = os.path.join(event.cwd, os.path.expanduser(outbound.folder))
    project = locate(folder if os.path.isdir(folder) else event.cwd)
    if own and own.project.root != project.root and own.project.common_dir == project.common_dir:
        _follow_into_worktree(own, event._replace(cwd=project.root))
    said = ""
    if own and state_file.live_id(project.root) == own.id:
        said = _of_loop(Store(project, own.id), event, outbound)
    elif own and own.project.common_dir == project.common_dir and own.current().session.ship:
        said = _against_shipping(own, own.current(), outbound)
    return said or _of_blockers(project, outbound)


def _follow_into_worktree(store: Store, event: Event) -> None:
    with store.project.lock():
        loop = store.current()
        if loop.start.at_ns and not loop.rounds:
            loop = store.refreshed(loop)
            if not loop.now.files or loop.now.key == loop.bounds.armed_on:
                elsewhere = other_folders.edited(store.project, loop, event)
                other_folders.move_loop(store, loop, elsewhere)


def _of_blockers(project: Project, outbound: Outbound) -> str:
    found = {}
    for source in outbound.sources if project.git_dir else ():
        commit = "" if source == UNKNOWN else Git(project.root).resolve(source)
        for blocker in memory.carried_by(project, commit):
            found[blocker.report.finding] = one_line(blocker.report.claim.title, 100)
    if not found:
        return ""
    listed = some([f"{id} ({title})" for id, title in found.items()])
    return say("push-has-blockers", blockers=listed, ids=" ".join(list(found)[:5]))


def _of_loop(store: Store, event: Event, outbound: Outbound) -> str:
    with store.project.lock():
        loop = store.current()
        is_running = store.is_running()  # As when the host has moved the runner to the background.
        if not is_running:
            loop = instructions.to_person(store.project, store.refreshed(loop), event)
        if loop.session.ship:
            return _against_shipping(store, loop, outbound)
        is_unreviewed = bool(loop.now.files) and not _was_read(loop)
        if outbound.merges or not is_unreviewed or loop.bounds.turned_back_push:
            return ""
        if not (is_running or rounds.is_pending(loop)):
            if loop.session.automatic and not loop.rounds:  # Unread edits wait for just this.
                loop = transitions.take_up_unread(loop, Due.NEXT)
            loop, rule = machine.decide(loop, Stop(only_prose=moves.is_only_prose(store, loop)))
            if rule.move is not Move.REVIEW or moves.obstacle(loop):
                return ""  # No review would follow. The last message says what was pushed.
        loop = transitions.turn_back_push(loop)
        loop = moves.hand_to_runner(store, loop, event.cwd, writes_prompt=not is_running)
    store.log("push_turned_back")
    return say("push-turned-back") + "\n\n" + say("block-run", command=loop.session.runner)


def _was_read(loop: Loop) -> bool:
    return coverage.latest(loop).about == loop.now.key and not rounds.is_pending(loop)


def _against_shipping(store: Store, loop: Loop, outbound: Outbound) -> str:
    """Nobody may be watching a `--ship`, so these hold every time."""
    default = loop.session.default_branch
    targets = set(outbound.branches)
    if HERE in targets:
        targets.add(heads.branch(store.project))
    if outbound.merges or outbound.forces or default in targets:
        return say("ship-never", default=default)
    if not may_ship(loop) or rounds.is_pending(loop):
        return say("ship-not-yet")
    if UNKNOWN in targets:
        return say("ship-push-plainly")
    return ""
