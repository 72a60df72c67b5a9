"""Works one run of `review-loop review`, from its opening to its place in the history."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from functools import partial

from ..core import rounds, transitions
from ..core.loop import Loop
from ..core.observations import CiStatus, Note, Observation
from ..core.vocabulary import Situation
from ..github.pull_request import PullRequest
from ..system import files
from ..system.history import History
from ..text.messages import Refusal, say
from . import end, planning, progress, series, worker
from .series import Prepared
from .store import Store


def of_change(prepared: Prepared, pull: PullRequest | None) -> Loop:
    store = prepared.store

    def work() -> None:
        if rounds.is_pending(store.current()):
            with progress.shown_on(sys.stderr) as tell:
                worker.work(store, tell)
        if pull:
            seen = _ci(store.current(), pull)
            store.apply(lambda loop: transitions.observe(loop, [seen]))

    return _one_run(prepared, series.open_round, work)


def of_plan(prepared: Prepared, text: str) -> Loop:
    store = prepared.store

    def work() -> None:
        with progress.shown_on(sys.stderr) as tell:
            planning.review(store, store.site._replace(tell=tell), text)

    return _one_run(prepared, partial(series.with_plan, text=text), work)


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
            with store.project.lock():
                loop = end.finish(store, store.current(), Situation.SETTLED)
        return loop
    finally:
        os.close(lock)


def _ci(loop: Loop, pull: PullRequest) -> Observation:
    try:
        return CiStatus(loop.now.key, pull.ci())
    except Refusal as refusal:
        return Note(say("ci-unread", error=refusal))
