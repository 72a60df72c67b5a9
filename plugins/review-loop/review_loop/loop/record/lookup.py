"""Which loop a command is about."""

from __future__ import annotations

from ...core import carried
from ...core.loop import Loop
from ...core.observations import Sighting
from ...core.vocabulary import Status
from ...git.project import Project
from ...store import state_file
from ...system import files
from ...text import Refusal, speak_for
from . import Store

MAX_SEARCHED = 100  # Loops.


def find_if_any(project: Project, id: str = "") -> tuple[Store, Loop] | None:
    """Returns the loop with that id, or else the live one, or else this worktree's latest."""
    live = state_file.live_id(project.root)
    if files.listed(project.store("live")) not in ([], [live]):
        from . import end

        with project.lock():
            end.sweep(project)
    wanted = id or live
    loop = Store(project, wanted).load() if wanted else None
    found = (Store(project, loop.id), loop) if loop else _latest_in_history(project, wanted)
    if found:
        speak_for(found[1].session.host)
    return found


def _latest_in_history(project: Project, id: str = "") -> tuple[Store, Loop] | None:
    from ...store.history import History

    loop = History(project).get(id) if id else History(project).latest()
    return (Store(project, loop.id), loop) if loop else None


def find(project: Project, id: str = "", item: str = "") -> tuple[Store, Loop]:
    """If `item` names a finding that the latest loop lacks, the last loop that had it."""
    if found := find_if_any(project, id):
        finding = "" if id else carried.id_named(item)
        if finding and not _holds(found[1], finding):
            return _last_holder(project, finding) or found
        return found
    raise Refusal("unknown-loop", id=id) if id else Refusal("no-loop-yet")


def _holds(loop: Loop, finding: str) -> bool:
    return any(each.finding == finding for each in loop.seen(Sighting))


def _last_holder(project: Project, finding: str) -> tuple[Store, Loop] | None:
    from ...store.history import History
    from . import memory

    known = [each for each in memory.remembered(project) if each.report.finding == finding]
    for blocker in sorted(known, key=lambda each: each.status is not Status.OPEN):
        if found := find_if_any(project, blocker.loop):
            return found
    for earlier in History(project).newest(MAX_SEARCHED):
        if _holds(earlier, finding):
            return find(project, earlier.id)
    return None


def as_of_today(store: Store, loop: Loop, *needed_next: str) -> Loop:
    """Returns the loop with the tree as it is now. `needed_next` is for `Store.snapshot`."""
    try:
        if store.is_running():  # The runner keeps the tree up to date.
            from ...change import view

            return view.refreshed(store.site, loop, loop.now.snapshot)
        if not loop.has_author:
            return store.refreshed(loop)
        return store.refreshed(loop, store.snapshot(loop, *needed_next))
    except Refusal:
        return loop  # Its snapshots may have been pruned.
