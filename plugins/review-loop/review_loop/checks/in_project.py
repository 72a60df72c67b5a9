"""Runs a check on the tree in hand, and makes sure that its result is about that tree."""

from __future__ import annotations

from collections.abc import Collection

from ..change import Site, view
from ..change.stillness import Watch
from ..core import paths, transitions
from ..core.loop import Loop
from ..core.observations import ByProduct, Observation, SameTree
from ..core.records import NamedTuple
from ..core.trees import Snapshot
from ..core.vocabulary import Executor
from ..git import snapshots
from ..git.changes import Entry
from ..text import say
from .command import CheckCommand, Executed


class Ran(NamedTuple):
    executed: Executed
    by_products: list[Observation]
    after: Snapshot  # This is the tree as the check left it.
    edited: frozenset[str] = frozenset()  # It left these with other content, by-products aside.
    touched: frozenset[str] = frozenset()  # These were written while it ran, with any content.


def on_tree_in_hand(command: CheckCommand) -> Ran:
    site, loop = command.site, command.loop
    now = loop.now.snapshot
    if command.check.executor is Executor.SANDBOX:
        return Ran(command.in_workspace(now), [], now)
    if loop.scope.target:
        return _on_target(site, loop, command, now)

    first = _attempt(site, loop, command, now)
    if not (first.edited or first.touched):
        return first
    # Either someone edited the tree, or the check writes to it. A second run tells which, and is
    # about the tree that a formatter has left.
    loop = transitions.observe(loop, first.by_products)
    loop = view.refreshed(site, loop, first.after)
    second = _attempt(site, loop, command, loop.now.snapshot, first.touched)
    if generated := _generated(command, first, second):
        by_products = first.by_products + second.by_products + generated
        return Ran(first.executed, by_products, second.after)
    executed = second.executed
    if second.edited or not second.touched <= first.touched:
        if second.edited <= first.touched:  # It would go on rewriting them, so this is its result.
            loop = transitions.observe(loop, second.by_products)
            loop = view.refreshed(site, loop, second.after)
        executed = command.no_result(loop.now.snapshot, say("tree-moved"))
    run = executed.run._replace(rewrote=bool(first.edited & first.touched))
    by_products = first.by_products + second.by_products
    return Ran(executed._replace(run=run), by_products, second.after)


def _generated(command: CheckCommand, first: Ran, second: Ran) -> list[Observation]:
    """New code is the check's own if it is all that was written, and each run wrote it anew."""
    if not second.edited or not first.touched == second.edited == second.touched:
        return []
    site, loop = command.site, command.loop
    entries = view.edits(site, loop, loop.now.snapshot, second.after)
    own = [entry for entry in entries if entry.path in second.edited]
    if any(entry.old_blob or entry.path in loop.now.files for entry in own):
        return []
    return [ByProduct(entry.path, view.version(entry)) for entry in own]


def _on_target(site: Site, loop: Loop, command: CheckCommand, target: Snapshot) -> Ran:
    """A commit, or what is staged. The project serves while it holds just that."""
    live = site.working_tree(loop)
    if not view.edits(site, loop, target, live):
        attempt = _attempt(site, loop, command, live._replace(key=target.key))
        if not (attempt.edited or attempt.touched):
            return attempt
    return Ran(command.in_workspace(target), [], target)


def _attempt(
    site: Site,
    loop: Loop,
    command: CheckCommand,
    before: Snapshot,
    written_last_time: Collection[str] = (),
) -> Ran:
    watch = Watch(site, loop, before)
    executed = command.in_project(before)
    after = site.working_tree(loop)
    touched = watch.touched()

    differing = view.edits(site, loop, before, after)
    untracked = snapshots.untracked(site.git) if differing else set()
    by_products: list[Observation] = []
    edited = set()
    for entry in differing:
        if entry.path in untracked and _is_by_product(loop, entry, written_last_time):
            by_products.append(ByProduct(entry.path, view.version(entry)))
            if entry.old_blob:
                by_products.append(ByProduct(entry.path, entry.old_blob))
            touched.discard(entry.path)
        else:
            edited.add(entry.path)
            touched.add(entry.path)
    by_products += _same_tree(site, loop, before, by_products)
    return Ran(executed, by_products, after, frozenset(edited), frozenset(touched))


def _is_by_product(loop: Loop, entry: Entry, written_last_time: Collection[str]) -> bool:
    """Nothing shows who wrote a file. One that the author has worked on is not given up lightly."""
    if paths.is_tool_output(entry.path):
        return True
    if not entry.old_blob and entry.path not in loop.now.files:
        return not paths.is_code(entry.path)  # Someone may have saved it just now.
    if not any(each.path == entry.path for each in loop.seen(ByProduct)):
        return False
    return entry.path not in loop.now.files or entry.path in written_last_time


def _same_tree(
    site: Site, loop: Loop, before: Snapshot, by_products: list[Observation]
) -> list[Observation]:
    """A file that was part of the change has left it. The tree is still the one that was read."""
    if not by_products or loop.scope.target:
        return []
    key = view.refreshed(site, transitions.observe(loop, by_products), before).now.key
    return [] if key == before.key else [SameTree(key, before.key)]
