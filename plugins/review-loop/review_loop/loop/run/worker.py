"""The detached process that works a round, so that the round can outlast one call of a shell tool.

It goes on only while a runner is watching it, or has left it a lease by saying "run me again".
So a runner that is interrupted or killed takes the reviewers with it.
"""

from __future__ import annotations

import json
import os
import threading
import time
from contextlib import suppress

from ...change import Tell, Update, view
from ...core import rounds, transitions
from ...core.answers import Failure
from ...core.loop import Loop
from ...core.vocabulary import Cause
from ...git.project import Project
from ...round.work import Work
from ...secrets.masking import mask
from ...store import state_file
from ...system import files, processes
from ...text import Refusal, explained, speak_for, speak_to_terminal
from ...text.safe import one_line
from ..record import Store, end, memory
from . import progress
from .runner import LEASE, PROGRESS, WATCH


def work(store: Store, tell: Tell) -> Loop:
    """Works the open round, from the tree in hand to the written report."""
    site = store.site._replace(tell=tell)
    failure = Work(site, store).whole_round()
    if store.current().session.ship:
        from ..ship import ship_check

        closed = transitions.close_round(store.current(), failure)
        ship_check.run(store, site, closed)
    return close(store, failure)


def close(store: Store, failure: Failure | None) -> Loop:
    with store.project.lock():
        loop = store.current()
        git_works = not (failure and failure.cause is Cause.ERROR)
        if git_works:
            loop = view.refreshed(store.site, loop)
        loop = transitions.close_round(loop, failure)
        if git_works:
            loop = view.since_review(store.site, loop)
        store.log("round", round=loop.rounds[-1].number, progress=loop.rounds[-1].progress)
        return end.publish(store, loop, create_report=True)


def main(argv: list[str]) -> int:
    """The runner gives it the loop's id and the project's fields, and the runner's lock to hold."""
    id, *fields = argv
    store = Store(Project(*fields), id)
    threading.Thread(target=_halt_when_unwanted, args=(store,), daemon=True).start()
    try:
        _work_and_record_errors(store)
    except (processes.Halted, KeyboardInterrupt):
        store.log("interrupted")
    if state_file.live_id(store.project.root) != store.id:
        with store.project.lock():
            end.sweep(store.project)
    return 0


def _work_and_record_errors(store: Store) -> None:
    def write(step: Update, job: str, text: str) -> None:
        with suppress(OSError):
            files.append(store.path(PROGRESS), json.dumps([step, job, text]) + "\n")

    try:
        session = store.current().session
        speak_for(session.host)
        if session.by_hand:
            speak_to_terminal(by_hand=True)
        store.apply(lambda loop: memory.recall(store, store.refreshed(loop)))
        with progress.told_to(write) as tell:
            work(store, tell)
    except Exception as error:
        failure = Failure(Cause.ERROR, one_line(mask(explained(error), os.environ), 600))
        write(Update.NEWS, "", failure.detail)
        with suppress(Refusal, OSError):
            if rounds.is_pending(store.current()):
                close(store, failure)


def _halt_when_unwanted(store: Store) -> None:
    while state_file.live_id(store.project.root) == store.id and (
        files.is_locked(store.path(WATCH), by_anyone=True) or os.path.exists(store.path(LEASE))
    ):
        time.sleep(0.1)
    processes.halt.set()
