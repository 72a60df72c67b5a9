"""Under always-on, tells the author's edits from all else that changes a tree.

The author's are those between a prompt and its last stop, less what git only put back or brought
back. What the person does between prompts is never reviewed.
"""

from __future__ import annotations

import os
from collections.abc import Iterator

from ...change import view
from ...core import transitions
from ...core.loop import Loop
from ...core.trees import Snapshot
from ...core.vocabulary import Situation
from ...git import Git, changes, reflog, trees
from ...git.changes import Entry
from ...hosts import Activity
from ..record import Store

WORK_GOES_ON = (Situation.BUSY, Situation.BACKGROUND)


def _differences(git: Git, old: str, new: str) -> dict[str, Entry]:
    return {entry.path: entry for entry in changes.entries(git, Snapshot(old), Snapshot(new))}


def without_restored(store: Store, loop: Loop, now: Snapshot) -> Loop:
    """A file that went back to HEAD, into a stash or out of one is no edit, and joins the base."""
    armed, head, git = loop.bounds.armed_tree, loop.start.head.commit, store.git
    if not (armed and head) or loop.rounds:
        return loop
    changed = _differences(git, armed, now.tree)
    left = dict(changed)
    restored = {}
    for tree in _known_trees(store, loop) if changed else ():
        for path in left.keys() - _differences(git, tree, now.tree).keys():
            restored[path] = (path, changed[path].mode, left.pop(path).blob)
        if not left:
            break
    for stash in _new_stashes(store, loop) if left else ():
        for entry in _in_commit(git, stash):  # The author stashed this file, and then edited it.
            if entry.path in left and entry.blob == left[entry.path].old_blob:
                restored[entry.path] = (entry.path, entry.old_mode, entry.old_blob)
    if not restored:
        return loop

    def with_restored(old: Snapshot) -> Snapshot:
        return view.as_base(old._replace(tree=trees.with_files(git, old.tree, restored.values())))

    start = loop.start._replace(snapshot=with_restored(loop.start.snapshot))
    return transitions.start_from(loop, start, with_restored(loop.scope.base))


def _known_trees(store: Store, loop: Loop) -> Iterator[str]:
    """The trees whose files git could have put in place, with no line written by the author."""
    git, head, then = store.git, store.project.head, loop.start.head.commit
    yield then
    if head != then and git.maybe("merge-base", head, then) == head:
        yield head  # A reset to an earlier commit.
    if head != then and not loop.start.head.branch:
        yield _with_rest_of_rebase(store, loop)
    stashes = reflog.stashes(store.project)
    for position, stash in enumerate(loop.bounds.stashes):
        if (position == 0 or stash not in stashes) and git.resolve(stash):
            shared, stashed = git.tree_of(f"{stash}^"), git.tree_of(stash)
            applied = trees.merged(git, shared, loop.bounds.armed_tree, stashed) or stashed
            untracked = [(each.path, each.mode, each.blob) for each in _untracked_in(git, stash)]
            yield trees.with_files(git, applied, untracked) if untracked else applied


def _with_rest_of_rebase(store: Store, loop: Loop) -> str:
    """Returns the prompt's tree, with what a rebase that was already under way has replayed."""
    git, tree = store.git, loop.bounds.armed_tree
    for step in reversed(reflog.since(store.project, loop.start.head)):
        if step.action.endswith("(start)"):
            break  # Another rebase may replay the author's own commits.
        if step.action.endswith("(pick)"):
            parent, picked = git.tree_of(f"{step.commit}^"), git.tree_of(step.commit)
            tree = trees.merged(git, parent, tree, picked) or tree
    return tree


def _new_stashes(store: Store, loop: Loop) -> list[str]:
    return [each for each in reflog.stashes(store.project) if each not in loop.bounds.stashes]


def _untracked_in(git: Git, stash: str) -> list[Entry]:
    """`git stash -u` keeps them in a third parent."""
    commit = git.resolve(f"{stash}^3")
    return list(_differences(git, git.tree_of(""), commit).values()) if commit else []


def _in_commit(git: Git, commit: str) -> list[Entry]:
    parent = git.tree_of(git.resolve(f"{commit}^"))
    return [*_differences(git, parent, commit).values(), *_untracked_in(git, commit)]


def set_aside(store: Store, loop: Loop) -> list[Entry]:
    """The author's edits that are no longer in the tree: stashed, or left on another branch."""
    project, git, armed = store.project, store.git, loop.bounds.armed_tree
    if not (armed and project.head):
        return []
    commits = _new_stashes(store, loop)
    if reflog.may_have_grown(project, loop.start.at_ns):
        steps = reflog.since(project, loop.bounds.armed_head)
        if any(step.action == "checkout" for step in steps):
            made = {step.commit for step in steps if step.action.startswith("commit")}
            elsewhere = git.maybe("rev-list", "-200", "--branches", "--not", "HEAD").split()
            commits += [commit for commit in elsewhere if commit in made]
    read = [armed, loop.now.snapshot.tree, *(round.snapshot.tree for round in loop.rounds)]
    found = []
    for commit in reversed(commits):
        found += [entry for entry in _in_commit(git, commit) if not _is_in_any(git, entry, read)]
    return found


def _is_in_any(git: Git, entry: Entry, known: list[str]) -> bool:
    wanted = ("rev-parse", "-q", "--verify")
    return any(git.maybe(*wanted, f"{tree}:{entry.path}") == entry.blob for tree in known)


def as_author_left_it(store: Store, loop: Loop, activity: Activity | None) -> tuple[Loop, bool]:
    """Returns the loop that a new prompt finds, and whether the person has edited since."""
    waiting = loop.bounds.waiting
    now = store.site.working_tree(loop)
    if waiting and waiting not in (*WORK_GOES_ON, Situation.REBASING):
        return loop, now.tree != loop.now.snapshot.tree

    # Esc fires no stop. A file that changed after the author's last tool is the person's.
    late = {}
    if activity and waiting not in WORK_GOES_ON:
        for entry in changes.entries(store.git, loop.now.snapshot, now):
            path = store.project.path(entry.path)
            if changed_at(path) > activity.last_at and path not in activity.written:
                late[entry.path] = (entry.path, entry.old_mode, entry.old_blob)
    if waiting is Situation.REBASING:
        return loop, bool(late)
    loop = store.refreshed(loop, now)
    persons = [late[path] for path in loop.now.files if path in late]
    if persons:
        authors = now._replace(tree=trees.with_files(store.git, now.tree, persons))
        loop = view.refreshed(store.site, loop, authors)
    return loop, bool(late)


def changed_at(path: str) -> float:
    """For a file that is gone, when its folder changed."""
    while not os.path.lexists(path):
        path = os.path.dirname(path)
    return os.lstat(path).st_mtime
