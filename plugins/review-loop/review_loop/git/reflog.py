"""What git's logs of HEAD and of the stash say has been done in a worktree."""

import os

from ..core.records import NamedTuple
from ..core.trees import Head
from ..system import files
from . import Git
from .project import Project

LOG = ("log", "-g", "--date=unix", "--format=%H %gd %gs")
MAX_ENTRIES = 2000
MAX_STASHES = 20
_COMMITS = ("commit", "cherry-pick", "revert", "am")
_REPLAYS = ("(pick)", "(squash)", "(fixup)", "(reword)", "(edit)", "(continue)")


class ReflogEntry(NamedTuple):
    line: str  # As `Head.last_move` has it.
    commit: str
    ref: str
    at: int
    subject: str

    @property
    def action(self) -> str:
        return self.subject.partition(":")[0]

    @property
    def makes_commit(self) -> bool:
        return self.action.startswith(_COMMITS) or self.action.endswith(_REPLAYS)

    @property
    def is_push(self) -> bool:
        return self.subject == "update by push"

    @property
    def leaves_work(self) -> bool:
        """A stash is logged as a reset to HEAD, and leaves nothing."""
        return self.action in ("checkout", "reset") and self.subject != "reset: moving to HEAD"


def steps(project: Project, of: str = "HEAD") -> list[ReflogEntry]:
    """Returns the log of HEAD, or with `--remotes` those of the remote branches, newest first."""
    asked = (*LOG, f"-{MAX_ENTRIES}", of, "--")
    found = []
    for line in Git(project.root).maybe(*asked).splitlines() if project.git_dir else ():
        commit, entry, subject = [*line.split(" ", 2), ""][:3]
        ref, _, at = entry.rstrip("}").rpartition("@{")
        found.append(ReflogEntry(line, commit, ref, int(at), subject))
    return found


def since(project: Project, head: Head) -> list[ReflogEntry]:
    """Returns the later moves of HEAD, newest first."""
    return newer_than(head, steps(project))


def newer_than(head: Head, found: list[ReflogEntry]) -> list[ReflogEntry]:
    """The same move can be made twice in a second, so the oldest match counts."""
    matches = [index for index, step in enumerate(found) if step.line == head.last_move]
    return found[: matches[-1]] if matches else found


def may_have_grown(project: Project, at_ns: int) -> bool:
    """It spares a stop the question to git. A reftable repository has no such file."""
    path = os.path.join(project.git_dir, "logs", "HEAD")
    return not os.path.exists(path) or os.stat(path).st_mtime_ns >= at_ns - 1_000_000_000


def stashes(project: Project) -> tuple[str, ...]:
    """Returns the commits of the stashes, newest first."""
    if not project.git_dir:
        return ()
    if os.path.isdir(os.path.join(project.common_dir, "reftable")):
        listed = Git(project.root).maybe("log", "-g", "--format=%H", "refs/stash").split()
        return tuple(listed[:MAX_STASHES])
    log = files.read(os.path.join(project.common_dir, "logs", "refs", "stash")) or b""
    return tuple(line.split()[1].decode() for line in log.splitlines()[::-1][:MAX_STASHES])


def before_rebase(project: Project) -> str:
    """Returns the commit from which a rebase that is still in progress set out."""
    for folder in ("rebase-merge", "rebase-apply") if project.git_dir else ():
        if commit := files.read(os.path.join(project.git_dir, folder, "orig-head")):
            return commit.decode().strip()
    return ""
