"""Where HEAD is, and which commits of other people's it has taken in since a loop began."""

import os

from ..core.records import NamedTuple
from ..core.trees import Head
from . import Git, reflog
from .project import Project

MAX_REMOTE_UPDATES = 200
_USUAL_DEFAULTS = ("main", "master", "trunk", "develop")


class Arrivals(NamedTuple):
    tips: tuple[str, ...] = ()  # Other people's newest commits. The rest are below them.
    commits: int = 0
    is_tangled: bool = False  # Their work and the author's cannot be told apart.


def current(project: Project) -> Head:
    if not project.git_dir:
        return Head()
    with Git(project.root).started(*reflog.LOG, "-1") as log:
        name = branch(project)
        last_move = os.fsdecode(log.communicate()[0]).partition("\n")[0]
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
    """Returns the remote's own default, or else the first that exists of the usual names."""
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
    log = reflog.steps(project)
    moves = reflog.newer_than(start, log)
    made_here = {step.commit for step in moves if step.makes_commit}
    known_before = {step.commit for step in log[len(moves) :]}
    if not (moves or merging):
        return Arrivals()  # With no reflog there is no telling.
    switched_to = next((step.commit for step in moves if step.action == "checkout"), "")
    if start.commit and switched_to not in ("", *made_here) and branch(project) != start.branch:
        if git.maybe("rev-list", "-1", start.commit, f"^{switched_to}"):
            return Arrivals(is_tangled=True)  # That branch lacks commits which the start had.

    gained = [project.head, *filter(None, [merging])]
    gained += [f"^{commit}" for commit in (start.commit, start.merging) if commit]
    own = made_here | (_new_and_local(project, gained, started_at) - known_before)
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


def _new_and_local(project: Project, gained: list[str], started_at: str) -> set[str]:
    """Commits since the start that no fetch brought: merges, and a subagent's own work."""
    git, since = Git(project.root), f"--since={started_at}"
    local = set(git.maybe("rev-list", since, *gained, "--not", "--remotes").split())
    updates = reflog.steps(project, "--remotes")[:MAX_REMOTE_UPDATES]
    pushed = [step.commit for step in updates if step.is_push]
    fetched = [f"^{step.commit}" for step in updates if not step.is_push]
    if pushed:
        local.update(git.maybe("rev-list", since, *pushed, *fetched).split())
    return local
