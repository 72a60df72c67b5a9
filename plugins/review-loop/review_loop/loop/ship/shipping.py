"""`--ship`: the author is asked for a pull request, and we confirm what it then holds.

We never commit, push or open anything. The author does, under its own permissions.
"""

from __future__ import annotations

import shlex
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from ... import report, secrets
from ...change import view
from ...core.loop import Loop, Session
from ...core.observations import CiRun, CiStatus, Note, Observation
from ...core.trees import Snapshot
from ...core.verdict import verdict
from ...core.vocabulary import PULL_REQUEST_BODY, CiState, Verdict
from ...git import Git, heads
from ...git.project import Project
from ...github import api, issues, pull_request, remotes
from ...github.pull_request import PullRequest
from ...report import comments
from ...system import files
from ...text import Refusal, say
from ...text.safe import some
from ..record import Store
from . import pushed_tree, ship_check


def prepared(project: Project, session: Session, task: str) -> Session:
    """What would stop the shipping is found now, before the work is paid for."""
    if not project.git_dir:
        raise Refusal("needs-git")
    github = api.of_folder(project.root)
    origin = remotes.origin(github)
    if issue := issues.named_in_task(task):
        listed = pull_request.open_from(github, origin.repository)
        shipped = {pull.branch: pull for pull in listed if comments.ships(pull.description, issue)}
        if shipped and not {heads.branch(project), _tracked_branch(project)} & set(shipped):
            other = next(iter(shipped.values()))
            raise Refusal("ship-elsewhere", url=other.url, issue=issue, number=other.number)
    return session._replace(default_branch=origin.default_branch)


def request(store: Store, loop: Loop) -> str:
    project = store.project
    branch = heads.branch(project)
    existing = None
    if branch in ("", loop.session.default_branch):
        on_branch = say("ship-new-branch")
    else:
        on_branch = say("ship-this-branch", branch=branch)
        with suppress(Refusal):  # The author's own `gh` will meet the fault, and can tell of it.
            existing = _pull_request_here(project)

    data = report.build(loop)
    caveats = _from_before(store, loop, existing) + ship_check.caveats(store, loop, project.head)
    evidence = comments.evidence_for_description(data, caveats)
    written = existing.description if existing else ""
    text = comments.description(
        written, secrets.known(project).mask(evidence), issues.named_in_task(loop.task.text)
    )
    path = project.path(PULL_REQUEST_BODY)
    files.write(path, text)
    target, opening = "HEAD", say("ship-create", body=shlex.quote(path))
    if existing:
        # GitHub refuses the `gh pr edit` of the gh that Debian and Ubuntu ship.
        route = f"repos/{existing.api.repository}/pulls/{existing.number}"
        words = ["--silent", "--method", "PATCH", route, "--hostname", existing.api.host]
        opening = say("ship-update", words=shlex.join([*words, "--field", f"body=@{path}"]))
        if existing.branch != branch:
            target = shlex.quote(f"HEAD:{existing.branch}")
    return say(
        "block-shippable",
        on_branch=on_branch,
        files=some(loop.now.files, 30),
        target=target,
        opening=opening,
        headline=data["headline"],
    )


def _pull_request_here(project: Project) -> PullRequest | None:
    """Returns that of this branch, or else that of the branch which it tracks."""
    branch = heads.branch(project)
    if not branch:
        return None
    github = api.of_folder(project.root)
    origin = remotes.origin(github)
    found = pull_request.open_from(github, origin.repository, branch)
    tracked = _tracked_branch(project)
    if not found and tracked not in ("", branch, origin.default_branch):
        found = pull_request.open_from(github, origin.repository, tracked)
        if found and found[0].is_from_a_shared_branch():
            return None
    return next(iter(found), None)


def _tracked_branch(project: Project) -> str:
    upstream = Git(project.root).maybe("rev-parse", "--symbolic-full-name", "@{upstream}")
    return upstream.partition("refs/remotes/origin/")[2]


def confirmation(store: Store, loop: Loop) -> list[Observation]:
    """The author's word that it has shipped counts for nothing."""
    if objection := ship_check.objection(loop):
        return [_told(objection)]
    if verdict(loop) is not Verdict.PASSED or loop.bounds.asked_to_ship != loop.now.key:
        return [_told(say("not-shipped-verdict"))]
    try:
        pull = _pull_request_here(store.project)
        if pull is None:
            return [_told(say("not-shipped-missing"))]
        if not Git(store.project.root).resolve(pull.head):
            return [_told(say("shipped-unknown", url=pull.url, head=pull.head[:12]))]
        if differing := pushed_tree.differing(store, loop, pull.head):
            return [_told(say("shipped-differs", url=pull.url, files=some(differing, 3)))]
    except Refusal as error:
        return [_told(say("shipped-unconfirmed", error=error))]

    try:
        runs = pull.ci()
        ci: list[Observation] = [CiStatus(loop.now.key, runs), _told(_in_words(runs))]
    except Refusal as error:
        runs, ci = (), [_told(say("ci-unread", error=error))]
    red = some(run.name for run in runs if run.state is CiState.FAIL)
    said = [say("shipped-red" if red else "shipped", url=pull.url, head=pull.head[:12], red=red)]
    said += _from_before(store, loop, pull, pull.head) + ship_check.caveats(store, loop, pull.head)
    if comments.tree_line(loop.now.snapshot.tree) not in pull.description:
        said.append(say("shipped-no-evidence"))
    return [_told(" ".join(said)), *ci]


def _told(text: str) -> Note:
    return Note(text, is_urgent=True)


def _from_before(store: Store, loop: Loop, pull: PullRequest | None, head: str = "") -> list[str]:
    """Work from before the loop goes out with it, and this review says nothing of that.

    With no `head`, the files of the change are still to be committed.
    """
    git, start = store.git, loop.start
    if not (start.at_ns and start.head.commit):
        return []
    said = []
    base_branch = pull.base_branch if pull else loop.session.default_branch
    merged = [f"--remotes=*/{base_branch}"]
    if pull and git.resolve(pull.base):
        merged.append(pull.base)
    if count := int(git.text("rev-list", "--count", start.head.commit, "--not", *merged)):
        said.append(say("shipped-also", count=count))

    committed = Snapshot(git.tree_of(start.head.commit))
    dirty = {entry.path for entry in view.edits(store.site, loop, committed, start.snapshot)}
    leaving = loop.now.files
    if head:
        pushed = Snapshot(git.tree_of(head))
        leaving = tuple(entry.path for entry in view.edits(store.site, loop, committed, pushed))
    if unread := sorted(dirty.intersection(leaving)):
        said.append(say("shipped-also-edits", files=some(unread, 3)))
    return said


def _in_words(runs: Sequence[CiRun]) -> str:
    counts = Counter(run.state for run in runs)
    passed, failed, pending = counts[CiState.PASS], counts[CiState.FAIL], counts[CiState.PENDING]
    return say(
        "shipped-ci" if runs else "shipped-no-ci", passed=passed, failed=failed, pending=pending
    )
