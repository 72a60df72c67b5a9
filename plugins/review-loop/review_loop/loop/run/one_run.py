"""Works one run of `review-loop review`, from its opening to its place in the history."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TYPE_CHECKING

from ...change import Tell, view
from ...core import blocking, coverage, ledger, machine, rounds, transitions
from ...core.loop import Loop
from ...core.machine import Move, Stop
from ...core.observations import ANY_CONTENT, ByProduct
from ...core.trees import Snapshot, View
from ...core.vocabulary import Due, Situation
from ...git import changes
from ...reviewers import driver
from ...store.history import History
from ...system import files
from ...text import Refusal
from ..record import Store, memory
from . import progress
from .subjects import Prepared

if TYPE_CHECKING:
    from ...github.pull_request import PullRequest


def of_change(prepared: Prepared, pull: PullRequest | None) -> Loop:
    store = prepared.store

    def work() -> None:
        if rounds.is_pending(store.current()):
            with progress.shown_on(sys.stderr) as tell:
                _work_round(store, tell)
        if pull:
            from ..ship import pr_ledger

            pr_ledger.after_review(store, pull)

    return _one_run(prepared, _open_round, work)


def _work_round(store: Store, tell: Tell) -> None:
    """A driver takes a while to inspect its program, and the round's modules load meanwhile."""
    loop = store.current()
    with ThreadPoolExecutor(1) as beside:
        if loop.rounds[-1].kind.is_review and not loop.scope.target:
            beside.submit(driver(loop.settings.reviewer.program).obstacle, store.project.root)
        from . import worker

        worker.work(store, tell)


def of_plan(prepared: Prepared, text: str) -> Loop:
    store = prepared.store

    def work() -> None:
        from . import planning

        with progress.shown_on(sys.stderr) as tell:
            planning.review(store, store.site._replace(tell=tell), text)

    return _one_run(prepared, _with_plan, work)


def _one_run(
    prepared: Prepared, opened: Callable[[Store, Loop, Loop | None], Loop], work: Callable[[], None]
) -> Loop:
    """However the work goes, its record ends up in the history."""
    store = prepared.store
    os.makedirs(store.path(), exist_ok=True)
    lock = files.try_lock(store.runner_lock, patience=0.5)
    if lock is None:
        raise Refusal("review-running")
    try:
        with store.project.lock():
            # A record in the store is from a run that was killed, and holds its finished calls.
            loop = store.save(opened(store, prepared.today, store.load() or prepared.earlier))
            History(store.project).save(loop)
        try:
            work()
        finally:
            from ..record import end

            with store.project.lock():
                loop = end.finish(store, store.current(), Situation.SETTLED)
        return loop
    finally:
        os.close(lock)


def _with_plan(store: Store, today: Loop, earlier: Loop | None) -> Loop:
    """The plan's file is all that is under review, and it is judged against the working tree."""
    loop = transitions.carry_on(today, earlier) if earlier else today
    tree = view.as_base(Snapshot(store.site.working_tree(loop).tree))
    # A dismissal of a finding about a plan has no code to lapse with.
    intact = tuple(claim.anchor.code for claim in ledger.claims_to_watch(loop))
    return transitions.see(loop, loop.root, View(tree, (loop.subject.name,), intact=intact))


def _open_round(store: Store, today: Loop, earlier: Loop | None) -> Loop:
    """Nothing is opened where the same question about the same tree has its answer."""
    loop = today
    if earlier:
        loop = transitions.carry_on(today, earlier)
        if _asks_more(today, earlier):
            loop = transitions.owe(loop, Due.EVERYTHING)
    here = None
    if not loop.scope.target or _prints_to_a_file():
        here = store.site.working_tree(loop)
        loop = transitions.observe(loop, _our_own_output(store, loop, here))
    loop = memory.recall(store, view.refreshed(store.site, loop, here))
    if not loop.now.files and not blocking.ids(loop):
        return loop
    if rounds.unheard_replies(loop) and loop.rounds:
        loop = transitions.owe(loop, loop.bounds.due or Due.NEXT)
    moved, rule = machine.decide(loop, Stop())
    return moved if rule.move in (Move.REVIEW, Move.CHECK) else loop


def _asks_more(today: Loop, earlier: Loop) -> bool:
    if today.settings.max_calls > earlier.settings.max_calls and coverage.left_out(earlier):
        return True
    return rounds.question(today) != rounds.question(earlier)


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
