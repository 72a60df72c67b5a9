"""A person's project: how it is found, the names of our files in it, and our private store."""

from __future__ import annotations

import json
import os
import time
from contextlib import AbstractContextManager, suppress

from ..core.records import NamedTuple, digest
from ..core.vocabulary import LOG, OWN_FOLDER, STATE
from ..system import files
from ..text import Refusal
from . import Git, GitError

MAX_LOG_BYTES = 1024 * 1024
_LITERAL = str.maketrans({"*": "[*]", "?": "[?]", "[": "[[]", "{": "[{]"})
# What `skills add` puts into a project: a copy or a link for each agent, and its own record.
INSTALLED_SKILL = (
    "**/.claude/skills/review-loop",
    "**/.agents/skills/review-loop",
    "/skills-lock.json",
)


_ASKED = ("--show-toplevel", "--absolute-git-dir", "--git-common-dir", "--verify", "-q", "HEAD")


def instant(offset: float = 0) -> str:
    """To the millisecond, as a host's transcript is."""
    seconds, part = divmod(time.time() + offset, 1)
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(seconds)) + f".{int(part * 1000):03}Z"


def timestamp() -> str:
    return instant().partition(".")[0] + "Z"


def own_patterns(reviews_dir: str) -> tuple[str, ...]:
    """Our files, which are no part of a change, as patterns that both git and `globs` read."""
    return (*_written_patterns(reviews_dir), *INSTALLED_SKILL)


def _written_patterns(reviews_dir: str) -> tuple[str, ...]:
    """Returns the files that we write, with their drafts."""
    folder = f"{reviews_dir}/".removeprefix("./").translate(_LITERAL)
    stamp = "[0-9]" * 8 + "-" + "[0-9]" * 6
    return (f"/{OWN_FOLDER}/review-loop[.-]*", f"/{folder}review-{stamp}-*.md*")


def state_path(*names: str) -> str:
    """Below the person's own folder for state."""
    return files.user_path("XDG_STATE_HOME", ".local/state", *names)


def session_pointer(session: str) -> str:
    """Returns the file that names a session's project. It outlives a removed state file."""
    return state_path("sessions", session)


class Project(NamedTuple):
    root: str
    git_dir: str = ""  # This field and those after it are empty outside git.
    common_dir: str = ""
    head: str = ""  # As it was when the project was located.

    def path(self, name: str) -> str:
        return os.path.join(self.root, name)

    def store(self, *names: str) -> str:
        if self.git_dir:
            return os.path.join(self.common_dir, "review-loop", *names)
        return state_path("projects", digest(self.root)[:16], *names)

    def make_store(self) -> None:
        """For the person's eyes alone: it holds their code, their tasks and their commands."""
        os.makedirs(self.store(), 0o700, exist_ok=True)

    def lock(self) -> AbstractContextManager[None]:
        """Whoever changes this worktree's loop holds this lock."""
        self.make_store()
        return files.locked(self.store("locks", digest(self.root)[:16]))

    def tracks(self, name: str) -> bool:
        return bool(self.git_dir and Git(self.root).maybe("ls-files", "--", name))

    def ignores(self, name: str) -> bool:
        return bool(self.git_dir and Git(self.root).maybe("check-ignore", "--", name))

    def _local_ignores_path(self) -> str:
        return os.path.realpath(os.path.join(self.common_dir, "info", "exclude"))

    def local_ignores(self) -> str:
        """Returns the text of git's info/exclude, which no tree holds."""
        if not self.git_dir:
            return ""
        return os.fsdecode(files.read(self._local_ignores_path()) or b"")

    def hide_own_files(self, reviews_dir: str) -> None:
        text = self.local_ignores()
        # An installed skill stays in sight, since a team may want to commit it.
        missing = [line for line in _written_patterns(reviews_dir) if line not in text.splitlines()]
        if not (self.git_dir and missing):
            return
        if text and not text.endswith("\n"):
            missing.insert(0, "")
        with suppress(OSError):  # They are left out of the change all the same.
            os.makedirs(os.path.dirname(self._local_ignores_path()), exist_ok=True)
            files.append(self._local_ignores_path(), "\n".join(missing) + "\n")

    def log(self, event: str, **fields: object) -> None:
        """Best effort: a log that cannot be written stops nothing."""
        path = self.path(LOG)
        with suppress(OSError):
            if not files.is_inside(path, self.root):
                return
            files.append(path, json.dumps({"ts": timestamp(), "event": event, **fields}) + "\n")
            if os.path.getsize(path) > MAX_LOG_BYTES:
                newer = files.read(path, MAX_LOG_BYTES // 2, from_end=True) or b""
                files.write(path, os.fsdecode(newer.partition(b"\n")[2]))


def upward(folder: str) -> list[str]:
    """Returns a folder and its parents, as far as the top of a worktree or of a jj workspace."""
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
