"""A new loop's record, on one of its two kinds of starting point."""

from __future__ import annotations

import os
import time

from ... import secrets
from ...change import view
from ...core import transitions
from ...core.loop import Bounds, Loop, Task
from ...core.observations import Note
from ...core.settings import Setup
from ...core.trees import Scope, Start, View
from ...core.vocabulary import DEFAULT_PROGRAM, Program
from ...git import heads, objects, snapshots
from ...git.project import Project, instant, timestamp
from ...settings import configure
from ...settings.layers import Commands
from ...settings.options import Options
from ...settings.parsing import Layer
from ...text import Refusal, criteria, say
from ..always_on import unread
from ..record import Store

MAX_TASK_BYTES = 256 * 1024


def new_store(project: Project, will_fetch: bool = False) -> Store:
    project.make_store()
    return Store(project, f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(3).hex()}", will_fetch)


def checked_task(task: str) -> str:
    if len(task.encode("utf-8", "replace")) > MAX_TASK_BYTES:
        raise Refusal("task-too-large")
    return task


def from_here(
    store: Store, task: str, options: Options, reviewer: Program, start: Start | None = None
) -> Loop:
    """The change will be whatever happens to the tree from now on, and any edit left unread."""
    project = store.project
    made = setup(project, configure.layer_on_disk(project), options, store.commands, reviewer)
    start = start or _start_now(store, made.settings.reviews_dir)
    found = start.snapshot
    tree, requests = unread.undo(store, found.tree)
    for request in reversed(requests):
        task = say("follow-up", task=request, more=task) if task.strip() else request
    base = view.as_base(found._replace(tree=tree))
    objects.keep(project, store.git, base.tree)
    made = configure.with_guidance(made, project, store.git, base.tree, local_too=True)
    start = start._replace(snapshot=base, rules_tree=base.tree)
    loop = _loop(store, task, Scope(say("scope-since-start"), base), start, made, [])
    if not requests:
        return loop
    return view.refreshed(store.site, transitions.extend_task(loop, loop.task.text, ()), found)


def _start_now(store: Store, reviews_dir: str) -> Start:
    project, at_ns = store.project, time.time_ns()
    snapshot = snapshots.take(project, store.git, reviews_dir)
    return Start(snapshot, heads.current(project), "", project.local_ignores(), at_ns)


def from_scope(
    store: Store,
    task: str,
    options: Options,
    scope: Scope,
    reviewer: Program = DEFAULT_PROGRAM,
    base_branch_tree: str = "",
) -> Loop:
    """The change is here already. A pull request is reviewed by its base branch's settings."""
    project, git = store.project, store.git
    rules_tree = base_branch_tree or scope.base.tree
    notes: list[str] = []
    if base_branch_tree:
        layer = configure.layer_in_tree(git, rules_tree)
    else:
        trusting = options.has("trust")
        layer, notes = configure.layer_for_existing_work(project, git, rules_tree, trusting)
    made = setup(project, layer, options, store.commands, reviewer)
    made = configure.with_guidance(made, project, git, rules_tree, not base_branch_tree)
    start = Start(scope.base, heads.current(project), rules_tree, project.local_ignores())
    return _loop(store, task, scope, start, made, notes)


def setup(
    project: Project,
    layer: Layer,
    options: Options,
    commands: Commands,
    reviewer: Program = DEFAULT_PROGRAM,
) -> Setup:
    made = Setup(checks=tuple(configure.todays_checks(project, layer, options, commands)))
    made = configure.with_provisions(made, project, layer, options, commands)
    return configure.with_settings(made, project, layer, options.layer, commands, reviewer)


def _loop(
    store: Store, task: str, scope: Scope, start: Start, setup: Setup, notes: list[str]
) -> Loop:
    task = secrets.known(store.project).mask(task)
    return Loop(
        id=store.id,
        root=store.project.root,
        started_at=timestamp(),
        task=Task(checked_task(task), criteria=criteria.parse(task), listening_since=instant()),
        scope=scope,
        start=start,
        setup=setup,
        branch=start.head.branch,
        now=View(scope.base),
        observations=tuple(map(Note, notes)),
        bounds=Bounds(allowance=setup.settings.rounds),
    )
