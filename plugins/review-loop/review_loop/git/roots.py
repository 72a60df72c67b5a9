"""Finds the project that a folder belongs to."""

from __future__ import annotations

import os

from ..core.vocabulary import STATE
from ..system import files
from ..text.messages import Refusal
from .command import Git, GitError
from .project import Project

_ASKED = ("--show-toplevel", "--absolute-git-dir", "--git-common-dir", "--verify", "-q", "HEAD")


def upward(folder: str) -> list[str]:
    """A folder and its parents, as far as the top of a worktree or of a jj workspace."""
    folders = [folder]
    while not _is_top(folder) and folder != os.path.dirname(folder):
        folder = os.path.dirname(folder)
        folders.append(folder)
    return folders


def _is_top(folder: str) -> bool:
    return os.path.lexists(f"{folder}/.git") or os.path.isdir(f"{folder}/.jj")


def locate(folder: str) -> Project:
    """The worktree that holds a folder. Outside git, the nearest folder that has had a loop."""
    folder = os.path.realpath(folder)
    top = upward(folder)[-1]
    if os.path.isdir(f"{top}/.jj") and not os.path.lexists(f"{top}/.git"):
        return Project(top)  # Git would take it for part of a repository further up.

    with Git(folder).started("rev-parse", *_ASKED) as process:
        stdout, stderr = process.communicate()
    lines = os.fsdecode(stdout).split("\n")
    if len(lines) > 3:
        root, git_dir, common_dir, head = lines[:4]
        if not os.path.lexists(f"{root}/.git"):
            raise Refusal("worktree-elsewhere", git_dir=git_dir, root=root)
        project = Project(root, git_dir, os.path.normpath(os.path.join(folder, common_dir)), head)
        _take_over_loop_from_before_git(project)
        return project
    if b"not a git repository" not in stderr:
        raise GitError("rev-parse", stderr)

    for above in map(Project, upward(folder)):
        if os.path.lexists(above.path(STATE)) or os.path.isdir(above.store("snapshots")):
            return above
    return Project(folder)


def require_not_ignored(project: Project, folder: str) -> None:
    """A repository further up, such as one of dotfiles, may ignore all of the project's folder."""
    folder = os.path.realpath(folder)
    if folder != project.root and files.is_inside(folder, project.root):
        # Any name serves, as long as no rule singles it out.
        if project.ignores(f"{folder}/a-new-file"):
            raise Refusal("folder-ignored", folder=folder, root=project.root)


def _take_over_loop_from_before_git(project: Project) -> None:
    """A task may run `git init`, as scaffolders do. Its loop then moves into the repository."""
    if os.path.isdir(project.store()) or not os.path.lexists(project.path(STATE)):
        return
    outside = Project(project.root)
    if not files.listed(outside.store("live")):
        return
    import shutil

    with files.locked(outside.store() + ".moving"):
        if not os.path.isdir(project.store()):
            shutil.move(outside.store(), project.store())
    project.hide_own_files("reviews")
