"""What `review-loop review` is asked about, and the earlier record that it carries on, if any."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from ... import secrets
from ...core import transitions
from ...core.loop import Loop, Subject, SubjectKind
from ...core.records import NamedTuple
from ...core.trees import Scope
from ...core.vocabulary import Executor, Inert
from ...git import Git, reflog
from ...git.project import Project, require_not_ignored
from ...settings.options import Options
from ...store.history import History
from ...text import Refusal, say
from ...text.safe import one_line
from ..record import Store
from ..start import create, scopes

if TYPE_CHECKING:
    from ...github.pull_request import PullRequest

MAX_EARLIER = 10
_SCOPES = ("base", "commit", "staged", "pr", "plan")


class Prepared(NamedTuple):
    store: Store
    today: Loop  # This is the review that today's flags ask for.
    earlier: Loop | None  # The record that it carries on.


def subject_of(options: Options) -> Subject:
    chosen = [name for name in _SCOPES if options.has(name)]
    if len(chosen) > 1 and chosen != ["base", "commit"]:
        raise Refusal("two-scopes", first=chosen[0], second=chosen[-1])
    if not chosen:
        return Subject(SubjectKind.UNCOMMITTED)
    name = "" if chosen == ["commit"] else options.get(chosen[0])
    return Subject(SubjectKind(chosen[0]), one_line(" ".join([name, *chosen[1:]])))


def prepare(project: Project, options: Options, pull: PullRequest | None) -> Prepared:
    subject = subject_of(options)
    if not project.git_dir and subject.kind not in (SubjectKind.UNCOMMITTED, SubjectKind.PLAN):
        raise Refusal("needs-git")
    if subject.kind is SubjectKind.UNCOMMITTED or subject.kind is SubjectKind.BRANCH:
        require_not_ignored(project, os.getcwd())
    secrets.find(project)
    will_fetch = pull is not None
    earlier = _earlier(project, subject)
    if earlier:
        store = Store(project, earlier.id, will_fetch)
    else:
        store = create.new_store(project, will_fetch)
    scope = _scope(store, options, pull)
    if earlier and not _has_its_trees(store, earlier, scope):
        earlier = None
        store = create.new_store(project, will_fetch)
        scope = _scope(store, options, pull)

    task = options.get("task")
    if not task and pull:
        task = pull.task()
    elif not task and earlier:
        task = earlier.task.text
    base_branch_tree = store.git.tree_of(pull.base) if pull else ""
    loop = create.from_scope(store, task, options, scope, base_branch_tree=base_branch_tree)
    loop = transitions.set_subject(loop, subject)
    if loop.is_of_plan:
        loop = transitions.replace_checks(loop, ())
    elif pull and not options.has("trust"):
        loop = _without_running_its_code(loop)
    if pull:
        from ..ship import pr_ledger

        loop, earlier = pr_ledger.with_posted(store, loop, earlier, pull)
    return Prepared(store, loop, earlier)


def _earlier(project: Project, subject: Subject) -> Loop | None:
    """The record of the same line of work. That saves calls; its blockers would come anyway."""
    for earlier in History(project).recent(MAX_EARLIER, subject):
        if subject.kind in (SubjectKind.PULL_REQUEST, SubjectKind.PLAN):
            return earlier
        if not any(step.leaves_work for step in reflog.since(project, earlier.start.head)):
            return earlier
        git, commit = Git(project.root), earlier.start.head.commit
        was_committed = git.resolve(commit, "tree") not in ("", earlier.scope.base.tree)
        if was_committed and git.maybe("merge-base", commit, "HEAD") == commit:
            return earlier  # HEAD has been elsewhere, and is back on top of that work.
    return None


def _has_its_trees(store: Store, earlier: Loop, scope: Scope) -> bool:
    """A branch goes on when it is rebased. Uncommitted work on a new base is new work."""
    needs_base = (SubjectKind.UNCOMMITTED, SubjectKind.STAGED, SubjectKind.COMMIT)
    if earlier.subject.kind in needs_base and earlier.scope.base.tree != scope.base.tree:
        return False
    return all(store.git.resolve(round.snapshot.tree, "tree") for round in earlier.rounds[-1:])


def _scope(store: Store, options: Options, pull: PullRequest | None) -> Scope:
    project, git = store.project, store.git
    if pull:
        pull.fetch(git)
        shared = scopes.merge_base(git, pull.base, pull.head)
        head = pull.head[:12]
        words = say("scope-pull-request", number=pull.number, head=head, base=pull.base_branch)
        return scopes.between(words, git.tree_of(shared), git.tree_of(pull.head))
    if options.has("commit"):
        return scopes.commits(git, options.get("commit"), options.get("base"))
    if options.has("base"):
        return scopes.branch(project, git, options.get("base"))
    if options.has("staged"):
        return scopes.staged(project, git)
    scope = scopes.uncommitted(project, git)
    if options.has("plan"):
        path = options.get("plan")
        return scope._replace(words=say("scope-plan", path=path))
    return scope


def _without_running_its_code(loop: Loop) -> Loop:
    held = []
    for check in loop.setup.checks:
        if check.executor is not Executor.MANUAL:
            check = check._replace(inert=Inert.PULL_REQUEST)
        held.append(check)
    return transitions.replace_checks(loop, held)
