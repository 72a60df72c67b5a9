"""Where HEAD is, and which commits of other people's it has taken in since a loop began."""

import os
from typing import NamedTuple

from ..core.trees import Head
from .command import Git
from .project import Project

_REFLOG = ("log", "-g", "--date=unix", "--format=%H %gd %gs")
_MAKES_A_COMMIT = ("commit", "cherry-pick", "revert", "am")
_REPLAYS = ("(pick)", "(squash)", "(fixup)", "(reword)", "(edit)", "(continue)")
_USUAL_DEFAULTS = ("main", "master", "trunk", "develop")


class Arrivals(NamedTuple):
    tips: tuple[str, ...] = ()  # Other people's newest commits. The rest are below them.
    commits: int = 0
    is_tangled: bool = False  # Their work and the author's cannot be told apart.


class _Moves(NamedTuple):
    """What HEAD's reflog says."""

    has_any: bool
    made_here: set[str]
    known_before: set[str]
    switched_to: str


def current(project: Project) -> Head:
    if not project.git_dir:
        return Head()
    with Git(project.root).started(*_REFLOG, "-1") as reflog:
        name = branch(project)
        last_move = os.fsdecode(reflog.communicate()[0]).partition("\n")[0]
    return Head(project.head, name, _merging(project), last_move)


def _merging(project: Project) -> str:
    if not os.path.exists(os.path.join(project.git_dir, "MERGE_HEAD")):
        return ""
    return Git(project.root).resolve("MERGE_HEAD")


def branch(project: Project) -> str:
    if not project.git_dir:
        return ""
    return Git(project.root).maybe("symbolic-ref", "--short", "-q", "HEAD")


def default_branch(git: Git) -> str:
    """The remote's own default, or else the first that exists of the usual names."""
    candidates = [git.maybe("symbolic-ref", "--short", "-q", "refs/remotes/origin/HEAD")]
    candidates += [f"origin/{name}" for name in _USUAL_DEFAULTS]
    candidates += _USUAL_DEFAULTS
    return next((name for name in candidates if git.resolve(name)), "")


def arrivals(project: Project, start: Head, started_at: str) -> Arrivals:
    """A commit is someone else's only where git shows that. Any other stays in the change."""
    if not (project.git_dir and project.head):
        return Arrivals()
    merging = _merging(project)
    if project.head == start.commit and merging in ("", start.merging):
        return Arrivals()
    git = Git(project.root)
    moves = _moves(git, start)
    if not (moves.has_any or merging):
        return Arrivals()  # With no reflog there is no telling.
    if _left_for_another_branch(git, project, start, moves):
        return Arrivals(is_tangled=True)

    gained = [project.head, *filter(None, [merging])]
    gained += [f"^{commit}" for commit in (start.commit, start.merging) if commit]
    own = moves.made_here | (_new_and_local(git, gained, started_at) - moves.known_before)
    theirs: dict[str, list[str]] = {}
    for line in git.text("rev-list", "--parents", *gained).splitlines():
        commit, *parents = line.split()
        if commit not in own:
            theirs[commit] = parents
    below_theirs = set().union(*theirs.values())
    gained_own = set(git.text("rev-list", *gained).split()) & own
    if below_theirs & gained_own:
        return Arrivals(is_tangled=True)  # They built on the author's commits.
    return Arrivals(tuple(sorted(set(theirs) - below_theirs)), len(theirs))


def _moves(git: Git, start: Head) -> _Moves:
    entries = git.maybe(*_REFLOG, "-2000").splitlines()
    since_start = len(entries)
    for index, entry in enumerate(entries):
        # The oldest match: the same move may have been made again within the same second.
        if start.last_move and entry.startswith(start.last_move):
            since_start = index
    made_here = set()
    switched_to = ""
    for entry in entries[:since_start]:
        commit, _, subject = [*entry.split(" ", 2), ""][:3]
        action = subject.partition(":")[0]
        if action.startswith(_MAKES_A_COMMIT) or action.endswith(_REPLAYS):
            made_here.add(commit)
        elif action == "checkout":
            switched_to = switched_to or commit
    known_before = {entry.partition(" ")[0] for entry in entries[since_start:]}
    return _Moves(since_start > 0, made_here, known_before, switched_to)


def _left_for_another_branch(git: Git, project: Project, start: Head, moves: _Moves) -> bool:
    """One that lacks commits that the start had."""
    if not start.commit or moves.switched_to in ("", *moves.made_here):
        return False
    if branch(project) == start.branch:
        return False
    return bool(git.maybe("rev-list", "-1", start.commit, f"^{moves.switched_to}"))


def _new_and_local(git: Git, gained: list[str], started_at: str) -> set[str]:
    """Commits since the start that no fetch brought: merges, and a subagent's own work."""
    since = f"--since={started_at}"
    local = set(git.maybe("rev-list", since, *gained, "--not", "--remotes").split())
    pushed, fetched = [], []
    for line in git.maybe("log", "-g", "-200", "--format=%H %gs", "--remotes").splitlines():
        commit, _, subject = line.partition(" ")
        if subject == "update by push":
            pushed.append(commit)
        else:
            fetched.append(f"^{commit}")
    if pushed:
        local.update(git.maybe("rev-list", since, *pushed, *fetched).split())
    return local
