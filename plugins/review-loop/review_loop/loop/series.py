"""`review-loop review`: one round with no loop around it. Runs on the same work share a record."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from ..core import blocking, checks, coverage, ledger, plans, replies, rounds, transitions
from ..core.loop import Loop
from ..core.observations import ANY_CONTENT, ByProduct
from ..core.trees import Scope, Snapshot, View
from ..core.vocabulary import Executor, Inert, Progress, RoundKind
from ..parse import stored
from ..parse.options import Options
from ..round import view
from ..system.git import changes, heads
from ..system.history import History
from ..system.project import Project
from ..text.messages import Refusal, say
from ..text.safe import one_line
from . import create, recall, scopes
from .store import Store

if TYPE_CHECKING:
    from ..github.pull_request import PullRequest

UNCOMMITTED = "uncommitted"
_SCOPES = ("base", "commit", "staged", "pr", "plan")


class Prepared(NamedTuple):
    store: Store
    today: Loop  # As today's flags ask for it.
    earlier: Loop | None  # The record that it carries on.


def name_of(options: Options) -> str:
    chosen = [name for name in _SCOPES if options.has(name)]
    if len(chosen) > 1 and chosen != ["base", "commit"]:
        raise Refusal("two-scopes", first=chosen[0], second=chosen[-1])
    words = []
    for name in chosen:
        words.append(name)
        if name in ("base", "pr", "plan"):
            words.append(options.get(name))
    return one_line(" ".join(words)) or UNCOMMITTED


def prepare(project: Project, options: Options, pull: PullRequest | None) -> Prepared:
    name = name_of(options)
    if name != UNCOMMITTED and not options.has("plan") and not project.git_dir:
        raise Refusal("needs-git")
    will_fetch = pull is not None
    earlier = History(project).latest(name, None if pull else heads.branch(project))
    store = (
        Store(project, earlier.id, will_fetch) if earlier else create.new_store(project, will_fetch)
    )
    scope = _scope(store, options, pull)
    if earlier and not _goes_on(store, earlier, scope, options):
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
    loop = loop._replace(subject=stored.subject(name))
    if options.has("plan"):
        loop = transitions.replace_checks(loop, ())
    elif pull and not options.has("trust"):
        loop = _without_running_its_code(loop)
    if pull:
        loop, earlier = recall.with_posted(store, loop, earlier, pull)
    return Prepared(store, loop, earlier)


def _goes_on(store: Store, earlier: Loop, scope: Scope, options: Options) -> bool:
    """A branch keeps its findings when it is rebased. Any other scope is new work on a new base."""
    is_same_work = any(map(options.has, ("pr", "base", "plan")))
    if not (is_same_work or earlier.scope.base.tree == scope.base.tree):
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
        return scope._replace(words=say("scope-plan", path=path), document=path)
    return scope


def _without_running_its_code(loop: Loop) -> Loop:
    held = []
    for check in loop.setup.checks:
        if check.executor is not Executor.MANUAL:
            check = check._replace(inert=Inert.PULL_REQUEST)
        held.append(check)
    return transitions.replace_checks(loop, held)


def with_plan(store: Store, today: Loop, earlier: Loop | None, text: str) -> Loop:
    """The plan stands where a tree would, and the working tree is what it is judged against."""
    loop = transitions.continue_series(today, earlier) if earlier else today
    tree = store.site.working_tree(loop).tree
    # A dismissal of a finding about a plan has no code to lapse with.
    intact = tuple(claim.anchor.code for claim in ledger.claims_to_watch(loop))
    now = View(Snapshot(tree, key=plans.key_of(text)), (loop.scope.document,), intact=intact)
    return transitions.see(loop, loop.root, now)


def open_round(store: Store, today: Loop, earlier: Loop | None) -> Loop:
    """Nothing is opened where the same question about the same tree has its answer."""
    loop = today
    if earlier:
        loop = transitions.continue_series(today, earlier)
        if _asks_more(today, earlier):
            loop = transitions.owe_whole_review(loop)
    here = None
    if not loop.scope.target or _prints_to_a_file():
        here = store.site.working_tree(loop)
        loop = transitions.observe(loop, _our_own_output(store, loop, here))
    loop = view.refreshed(store.site, loop, here)

    last = rounds.last_review(loop)
    rerun = checks.unsettled(loop)
    if not loop.now.files and not blocking.ids(loop):
        return loop
    is_news = loop.bounds.due or rounds.has_edits(loop) or replies.unheard(loop)
    if is_news or not last or last.progress is not Progress.WHOLE:
        return transitions.open_review(loop, rerun=rerun)
    if loop.setup.checks:
        return transitions.open_checks(loop, RoundKind.CHECKS, rerun)
    return loop


def _asks_more(today: Loop, earlier: Loop) -> bool:
    if today.settings.max_calls > earlier.settings.max_calls and coverage.left_out(earlier):
        return True
    return recall.question(today) != recall.question(earlier)


def _prints_to_a_file() -> bool:
    return any(map(os.path.isfile, (1, 2)))


def _our_own_output(store: Store, loop: Loop, here: Snapshot) -> list[ByProduct]:
    """In `review-loop review > out.txt`, that file is no part of the change."""
    if not _prints_to_a_file():
        return []
    streams = [os.fstat(stream) for stream in (1, 2)]
    found = []
    for entry in changes.entries(store.git, loop.scope.base, here):
        with suppress(OSError):
            info = os.lstat(store.project.path(entry.path))
            if not entry.old_blob and any(os.path.samestat(info, each) for each in streams):
                found.append(ByProduct(entry.path, ANY_CONTENT))
    return found
