"""A new loop's record, on one of its two kinds of starting point."""

from __future__ import annotations

import os
import time

from ..core.loop import Bounds, Loop, Task
from ..core.observations import Note
from ..core.settings import Setup
from ..core.trees import Scope, Start, View
from ..core.vocabulary import DEFAULT_PROGRAM, Program
from ..parse import criteria
from ..parse.options import Options
from ..parse.settings import Layer
from ..round import view
from ..system.git import heads, objects, snapshots
from ..system.project import Project, instant, timestamp
from ..text.messages import Refusal, say
from . import configure
from .store import Store

MAX_TASK_BYTES = 256 * 1024


def new_store(project: Project, will_fetch: bool = False) -> Store:
    project.make_store()
    return Store(project, f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(3).hex()}", will_fetch)


def checked_task(task: str) -> str:
    if len(task.encode("utf-8", "replace")) > MAX_TASK_BYTES:
        raise Refusal("task-too-large")
    return task


def from_here(store: Store, task: str, options: Options, reviewer: Program) -> Loop:
    """The change will be whatever happens to the tree from now on."""
    project = store.project
    setup = _setup(store, configure.layer_on_disk(project), options, reviewer)
    at_ns = time.time_ns()
    base = view.as_base(snapshots.take(project, store.git, setup.settings.reviews_dir))
    objects.keep(project, store.git, base.tree)
    setup = configure.with_guidance(setup, project, store.git, base.tree, local_too=True)
    start = Start(base, heads.current(project), base.tree, project.local_ignores(), at_ns)
    return _loop(store, task, Scope(say("scope-since-start"), base), start, setup, [])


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
    setup = _setup(store, layer, options, reviewer)
    setup = configure.with_guidance(setup, project, git, rules_tree, not base_branch_tree)
    start = Start(scope.base, heads.current(project), rules_tree, project.local_ignores())
    return _loop(store, task, scope, start, setup, notes)


def _setup(store: Store, layer: Layer, options: Options, reviewer: Program) -> Setup:
    project, commands = store.project, store.commands
    setup = Setup(checks=tuple(configure.todays_checks(project, layer, options, commands)))
    setup = configure.with_provisions(setup, project, layer, options, commands)
    return configure.with_settings(setup, project, layer, options.layer, commands, reviewer)


def _loop(
    store: Store, task: str, scope: Scope, start: Start, setup: Setup, notes: list[str]
) -> Loop:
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
