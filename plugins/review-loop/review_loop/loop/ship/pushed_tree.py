"""Whether the tree that was reviewed is the one that was committed or pushed."""

from __future__ import annotations

import calendar
import time

from ...change import view
from ...core import rounds
from ...core.loop import Loop
from ...core.observations import Note
from ...core.trees import Snapshot
from ...git import Git, objects, reflog
from ...git.project import Project
from ...text import say
from ...text.safe import some
from ..record import Store


def differing(store: Store, loop: Loop, commit: str) -> list[str]:
    """Returns the files in which a commit is not the last reviewed tree.

    A file that was dirty before the loop, and that both leave alone, does not count.
    """
    spent = rounds.spent(loop)
    reviewed = spent[-1].snapshot if spent else loop.scope.base
    site = store.site
    committed = Snapshot(Git(store.project.root).tree_of(commit))
    at_start = Snapshot(site.git.tree_of(loop.start.head.commit))
    involved = {entry.path for entry in view.edits(site, loop, loop.scope.base, reviewed)}
    involved.update(entry.path for entry in view.edits(site, loop, at_start, committed))
    return [e.path for e in view.edits(site, loop, reviewed, committed) if e.path in involved]


def notes(store: Store, loop: Loop) -> list[Note]:
    project = store.project
    if not project.head or project.head == loop.start.head.commit or not loop.now.files:
        return []
    if objects.is_outside_git(store.git):
        return []  # The task made the repository, whose commits our snapshots cannot be set beside.
    found = []
    pushed = _pushed_during(project, loop)
    for ref, commit in pushed.items():
        if files := differing(store, loop, commit):
            found.append(say("pushed-differs", ref=ref, files=some(files, 3)))
    is_own_commit = project.head not in (*loop.scope.taken_in, *pushed.values())
    if is_own_commit and rounds.spent(loop) and (files := differing(store, loop, project.head)):
        found.append(say("committed-differs", files=some(files, 3)))
    return [Note(text, is_urgent=True) for text in found]


def _pushed_during(project: Project, loop: Loop) -> dict[str, str]:
    """Returns the last commit that was pushed from here to each remote branch."""
    since = calendar.timegm(time.strptime(loop.task.listening_since[:19], "%Y-%m-%dT%H:%M:%S"))
    pushed: dict[str, str] = {}
    for step in reflog.steps(project, "--remotes"):
        # Git logs whole seconds. Within the first, only a new commit is surely the loop's.
        is_new = step.commit != loop.start.head.commit
        if step.is_push and (step.at > since or (step.at == since and is_new)):
            pushed.setdefault(step.ref, step.commit)
    return pushed
