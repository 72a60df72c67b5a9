"""What the author has edited outside the loop's own worktree.

The loop follows it into another worktree of the repository. Any other edit is named as unread.
"""

from __future__ import annotations

import os
import re
from contextlib import suppress

from ...change import view
from ...core import transitions
from ...core.loop import Loop
from ...core.observations import Note
from ...core.trees import Head, Start
from ...core.vocabulary import AGENT_SETTINGS
from ...git import Git, changes, names, reflog, snapshots, trees
from ...git.project import Project, locate, upward
from ...hosts import Activity, Event, host_named
from ...store import state_file
from ...store.history import History
from ...system import files
from ...text import Refusal, say
from ...text.safe import path_text, some
from ..always_on import authorship
from ..record import Store
from ..run import runner_script
from ..start import arming

MAX_PATHS = 500
MAX_REPOSITORIES = 5
_WORDS = r""""([^"\n]*)"|'([^'\n]*)'|([^\s'";|&<>()=]+)"""


def edited(project: Project, loop: Loop, event: Event) -> dict[str, list[str]]:
    """The files that have changed during the loop, by each other folder that the author went to."""
    activity = host_named(event.host).activity(event.transcript, loop.task.listening_since)
    found: dict[str, list[str]] = {}
    repositories = []
    for path in _paths(event, activity or Activity()):
        top = upward(path)[-1]
        if top == project.root or _is_scratch(path, in_git=os.path.lexists(f"{top}/.git")):
            continue
        if files.is_inside(path, project.root) and not os.path.isfile(f"{top}/.git"):
            continue  # The snapshot sees a nested repository, and only passes over a worktree.
        if os.path.lexists(f"{top}/.git"):
            repositories.append(top)
        elif activity and path in activity.written:
            found.setdefault(os.path.dirname(path), []).append(os.path.basename(path))
    for top in list(dict.fromkeys(repositories))[:MAX_REPOSITORIES]:
        with suppress(Refusal):
            if changed := _changed_since(locate(top), loop):
                found[top] = changed
    return found


def _paths(event: Event, activity: Activity) -> list[str]:
    paths = [event.cwd, *activity.written]
    for command, folder in activity.commands:
        paths.append(folder or event.cwd)
        for word in map("".join, re.findall(_WORDS, command) if "/" in command else ()):
            if word.startswith(("/", "..", "~/")) or "worktrees/" in word:
                paths.append(os.path.join(folder or event.cwd, os.path.expanduser(word[:1000])))
    usable = [path for path in dict.fromkeys(paths) if "\0" not in path]
    return list(map(os.path.realpath, usable[:MAX_PATHS]))


def _is_scratch(path: str, in_git: bool) -> bool:
    """A host keeps its plans and notes in a folder of its own, and drafts in a temporary one."""
    hosts = [os.path.expanduser(f"~/{name}") for name in AGENT_SETTINGS]
    temporary = [] if in_git else ["/tmp", os.environ.get("TMPDIR") or "/tmp"]
    return any(files.is_inside(path, folder) for folder in (*hosts, *temporary))


def _began(loop: Loop) -> float:
    return (loop.start.at_ns - 10_000_000) / 1e9  # The kernel's clock for files lags by a tick.


def _head_at_start(project: Project, loop: Loop) -> Head:
    """For a worktree that was made since the start, this is its first HEAD."""
    steps = reflog.steps(project)
    earlier = [step for step in steps if step.at < int(_began(loop))] or steps[-1:]
    if not earlier:
        return Head(project.head)
    return Head(earlier[0].commit, last_move=earlier[0].line)


def _changed_since(project: Project, loop: Loop) -> list[str]:
    git = Git(project.root)
    start = git.tree_of(_head_at_start(project, loop).commit) if project.head else ""
    differing = names(git("ls-files", "-z", "-o", "--exclude-standard"))
    if start:
        differing += names(git("diff-index", "-z", "--name-only", start))
    else:
        differing += names(git("ls-files", "-z"))
    return [path for path in differing if authorship.changed_at(project.path(path)) >= _began(loop)]


def notes(project: Project, found: dict[str, list[str]]) -> list[Note]:
    said = []
    for folder, changed in found.items():
        place = path_text(os.path.relpath(folder, project.root))
        said.append(Note(say("edited-elsewhere", folder=place, files=some(changed, 3)), True))
    return said


def move_loop(store: Store, loop: Loop, found: dict[str, list[str]]) -> bool:
    """Moves a loop that has nothing to review here to the worktree where the author works."""
    for folder, changed in found.items():
        project = locate(folder)
        if project.common_dir != store.project.common_dir or not project.head:
            continue
        with project.lock():
            there = Store(project, store.id)
            if state_file.read(project.root) is not None:
                continue
            arming.check_place(project, loop.session)
            moved = _started_in(there, loop, set(changed))
            if moved.now.files:
                arming.disarm(store.project)
                arming.arm(there, moved)
                if not loop.session.automatic:
                    History(project).save(moved)
                return True
    return False


def _started_in(store: Store, loop: Loop, changed: set[str]) -> Loop:
    """What was dirty there before the loop began is no part of the change."""
    project, head = store.project, _head_at_start(store.project, loop)
    now = snapshots.take(project, store.git, loop.settings.reviews_dir)
    committed = now._replace(tree=store.git.tree_of(head.commit))
    edits = [each for each in changes.entries(store.git, committed, now) if each.path in changed]
    undone = [(each.path, each.old_mode, each.old_blob) for each in edits]
    base = view.as_base(now._replace(tree=trees.with_files(store.git, now.tree, undone)))
    start = Start(base, head, base.tree, project.local_ignores(), loop.start.at_ns)
    loop = transitions.start_from(transitions.carry(loop, base, base, ()), start, base)
    loop = view.refreshed(store.site, loop, base)
    session = loop.session._replace(runner=runner_script.command(project, project.root))
    loop = transitions.arm(loop, session, loop.task.listening_since)
    if session.automatic:
        loop = transitions.note_tree_at_prompt(loop, loop.bounds.stashes)
    return store.refreshed(loop, now)
