"""A commit holds less than the folder does, so `--ship` checks the commit's own tree too."""

from __future__ import annotations

import os

from ... import secrets
from ...change import Site, Update, ignore_rules, view
from ...checks.command import CheckCommand, ending_in_words
from ...core import checks, globs, paths
from ...core.loop import Loop
from ...core.observations import ShipCheck
from ...core.trees import Snapshot
from ...core.verdict import ship_check_of, verdict
from ...core.vocabulary import Executor, Outcome, Verdict
from ...git import rules, snapshots, trees
from ...git.changes import Entry
from ...text import say
from ...text.safe import some
from ..record import Store


def run(store: Store, site: Site, loop: Loop) -> None:
    """`loop` is as its round will close. Only a tree that has passed is checked."""
    if verdict(loop) is not Verdict.PASSED or ship_check_of(loop):
        return
    uncommitted = _left_uncommitted(site, loop, site.git.resolve("HEAD"))
    ignored = _ignored_and_named(site, loop)
    passing = []
    for standing in checks.standings(loop):
        if standing.verifies and standing.check.executor in (Executor.RUNNER, Executor.SANDBOX):
            passing.append(standing.check)
    if not (passing and (uncommitted or ignored)):
        return

    reverted = [(entry.path, entry.old_mode, entry.old_blob) for entry in uncommitted]
    tree = Snapshot(trees.with_files(site.git, loop.now.snapshot.tree, reverted))
    outcomes = {}
    for check in passing:
        job = say("job-check-on", id=check.id, tree=say("tree-to-ship"))
        site.tell(Update.BEGIN, job, say("job-began"))
        command = CheckCommand(site, loop, check, secrets.known(site.project))
        ran = command.in_workspace(tree, tuple(ignored)).run
        if ran.outcome is Outcome.FAIL:  # Unless the workspace alone is why, which a control shows.
            control = command.in_workspace(loop.now.snapshot).run
            if control.outcome is not Outcome.PASS:
                ran = ran._replace(outcome=Outcome.UNVERIFIED)
        site.tell(Update.END, job, ending_in_words(ran))
        outcomes[check.id] = ran.outcome
    failing = tuple(id for id, outcome in outcomes.items() if outcome is Outcome.FAIL)
    if failing or Outcome.UNVERIFIED not in outcomes.values():
        left_out = (*(entry.path for entry in uncommitted), *ignored)
        seen = ShipCheck(loop.now.key, left_out, failing)
        store.observe([seen])


def objection(loop: Loop) -> str:
    seen = ship_check_of(loop)
    if seen is None or not seen.failing:
        return ""
    return say("not-shipped-incomplete", files=some(seen.left_out), checks=some(seen.failing))


def caveats(store: Store, loop: Loop, commit: str) -> list[str]:
    """Names what the commit lacks, unless the checks have passed without it."""
    left_out = [entry.path for entry in _left_uncommitted(store.site, loop, commit)]
    left_out += _ignored_and_named(store.site, loop)
    seen = ship_check_of(loop)
    if not left_out or (seen and set(left_out) <= set(seen.left_out)):
        return []
    return [say("ship-leaves-out", files=some(left_out))]


def _left_uncommitted(site: Site, loop: Loop, commit: str) -> list[Entry]:
    """Returns the files that differ from the commit, and are no part of the change."""
    committed = Snapshot(site.git.tree_of(commit))
    differing = view.edits(site, loop, committed, loop.now.snapshot)
    return [entry for entry in differing if entry.path not in loop.now.files and not entry.aside]


def _ignored_and_named(site: Site, loop: Loop) -> list[str]:
    """Returns the ignored files and folders whose names the change adds, as an import does.

    To take all ignored files away would take the installed packages too.
    """
    diff = site.git("diff-tree", "-r", "-U0", loop.scope.base.tree, loop.now.snapshot.tree)
    added = [line for line in diff.split(b"\n") if line[:1] == b"+" and line[:4] != b"+++ "]
    words = ignore_rules.words_in(b"\n".join(added))
    found = []
    for path in rules.ignored_now(site.git):
        path = path.rstrip("/")
        is_expected = globs.matches(path, snapshots.LITTER) or paths.is_key_file(path)
        if os.path.basename(path).partition(".")[0] in words and not is_expected:
            found.append(path)
    return found
