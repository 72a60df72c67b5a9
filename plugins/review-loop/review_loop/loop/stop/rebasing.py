"""Carries a loop's base across a pull, a rebase, a merge or a change of branch."""

from __future__ import annotations

from ...change import Site, view
from ...core import rounds, transitions
from ...core.loop import Loop
from ...core.observations import Note
from ...core.trees import Head, Snapshot
from ...git import Git, heads, objects, reflog, trees
from ...text import say


def followed(site: Site, loop: Loop) -> Loop | None:
    """Returns None if other people's work has come in, and cannot be told from the author's."""
    if not loop.has_author or objects.is_outside_git(site.git):
        return loop
    if loop.start.at_ns and not loop.rounds and site.project.head != loop.start.head.commit:
        loop = _onto_other_branch(site, loop)
    arrivals = heads.arrivals(site.project, loop.start.head, loop.started_at)
    if arrivals.is_tangled:
        return None
    if arrivals.tips == loop.scope.taken_in:
        return loop

    old_base = loop.scope.base
    base_tree = _start_with(site, loop, arrivals.tips)
    read = rounds.next_diff_start(loop)
    read_tree = base_tree and trees.merged(site.git, old_base.tree, read.tree, base_tree)
    if not read_tree:
        return None
    base = view.as_base(old_base._replace(tree=base_tree))
    read_up_to = base if read_tree == base_tree else Snapshot(read_tree, read.aside)
    loop = transitions.carry(loop, base, read_up_to, arrivals.tips)
    if not arrivals.commits:
        return loop  # The merge was aborted, or the pull undone.
    return transitions.observe(loop, [Note(say("carried", count=arrivals.commits), is_urgent=True)])


def _onto_other_branch(site: Site, loop: Loop) -> Loop:
    """The author has gone to a branch that lacks the start's commit, so the task starts there."""
    project, git, start = site.project, site.git, loop.start
    steps = reflog.since(project, start.head)
    own = {step.commit for step in steps if step.makes_commit}
    checkouts = [step for step in steps if step.action == "checkout" and step.commit not in own]
    if not (checkouts and start.head.commit) or _is_below(git, start.head.commit, project.head):
        return loop
    for step in checkouts:
        if _is_below(git, step.commit, project.head):
            left, entered = git.tree_of(start.head.commit), git.tree_of(step.commit)
            if tree := trees.merged(git, left, start.snapshot.tree, entered):
                base = view.as_base(start.snapshot._replace(tree=tree))
                head = Head(step.commit, heads.branch(project), last_move=step.line)
                loop = transitions.carry(loop, base, base, ())
                return transitions.start_from(loop, start._replace(snapshot=base, head=head), base)
    return loop


def _is_below(git: Git, commit: str, other: str) -> bool:
    return git.maybe("merge-base", commit, other) == commit


def _start_with(site: Site, loop: Loop, commits: tuple[str, ...]) -> str:
    """The starting tree, had these commits come before the task. Empty if git cannot make it.

    Where they conflict with it, the tree holds the markers. The resolution is then the change.
    """
    git, start = site.git, loop.start
    tree = start.snapshot.tree
    held = [commit for commit in (start.head.commit, start.head.merging) if commit]
    for commit in commits:
        shared = git.maybe("merge-base", commit, *held) if held else ""
        tree = tree and trees.merged(git, git.tree_of(shared), tree, git.tree_of(commit))
        held.append(commit)
    return tree
