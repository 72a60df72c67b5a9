"""The runner: it opens the round that is due, starts the worker or attaches to it, and follows."""

from __future__ import annotations

import os
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import closing, suppress
from typing import TextIO

from ...change import Update
from ...core import rounds, transitions
from ...core.answers import Failure
from ...core.loop import Loop
from ...core.vocabulary import Cause, Progress
from ...hosts import host_named
from ...store import state_file
from ...system import files
from ...text import PACKAGE, Refusal, say
from ..record import Store
from . import next_round, progress, prompt_file

# The files in a loop's folder by which the runner and the worker know of each other.
WATCH = "watch.lock"
LEASE = "lease"
PROGRESS = "progress"


def work_what_is_due(store: Store, stream: TextIO) -> Loop | None:
    """The loop as that leaves it, with its round still open if unfinished. None if cancelled."""
    loop = store.current()
    if is_confined(loop) and not store.is_running():
        return _fail_in_sandbox(store, loop)
    leave_at = time.monotonic() + host_named(loop.session.host).runner_patience()
    has_work = next_round.open_if_due(store)
    while True:
        if has_work:
            see_through(store, stream, leave_at)
        after = store.load()
        if after is None or after.ending:
            return None
        if rounds.is_pending(after) or not after.session.by_hand:
            return after
        after = next_round.after_round_by_hand(store)
        has_work = rounds.is_pending(after)
        if not has_work:
            return after


def is_confined(loop: Loop) -> bool:
    """The host's sandbox has no way to the model, and no room for the reviewer's own sandbox."""
    return host_named(loop.session.host).is_in_own_sandbox()


def _fail_in_sandbox(store: Store, loop: Loop) -> Loop:
    from . import worker

    if not (loop.rounds and rounds.wants_running(loop)):
        raise Refusal("host-sandbox-on", runner=loop.session.runner)
    try:
        store.apply(transitions.begin_round)
        return worker.close(store, Failure(Cause.HOST_SANDBOX))
    except OSError:  # Opened in a subfolder, it cannot write at the root either.
        return loop


def run_unseen(store: Store) -> None:
    """For a hook, which has nowhere to show progress. If it is killed, the worker halts."""
    with open(os.devnull, "w", encoding="utf-8") as nowhere:
        see_through(store, nowhere, float("inf"))


def follow(
    store: Store, display: progress.Display, goes_on: Callable[[], bool] = lambda: True
) -> bool:
    """Returns whether the worker has finished."""
    shown = 0
    with closing(display):
        while True:
            running = store.is_running()
            shown = progress.replay(store.path(PROGRESS), shown, display.show)
            if not (running and goes_on()):
                return not running
            time.sleep(0.03)


def see_through(store: Store, stream: TextIO, leave_at: float) -> None:
    """Follows the open round to its end. At `leave_at`, the worker is left to go on alone."""
    watch = files.try_lock(store.path(WATCH), patience=5, shared=True)
    if watch is None:
        raise Refusal("locked")
    try:
        with os.fdopen(watch):
            _start_and_follow(store, stream, leave_at)
    except (KeyboardInterrupt, BrokenPipeError):
        _pause(store)
        raise


def _start_and_follow(store: Store, stream: TextIO, leave_at: float) -> None:
    files.remove(store.path(LEASE))
    with store.project.lock():
        state_file.amend(store.project.root, active="true")
    attempts = store.current().rounds[-1].attempts
    for _ in range(2):  # The worker that we attach to may be on its way out.
        ours = _start_worker(store, attempts)
        display = progress.Display(stream)
        if not ours and store.is_running():
            display.show(Update.NEWS, "", say("attached"))
        if not follow(store, display, lambda: time.monotonic() < leave_at):
            files.write(store.path(LEASE), "")
            return
        if ours or not ((loop := store.load()) and rounds.is_pending(loop)):
            return


def _start_worker(store: Store, attempts: int) -> bool:
    lock = files.try_lock(store.runner_lock, patience=0.1)
    if lock is None:
        return False
    with os.fdopen(lock):
        round = store.current().rounds[-1]
        if round.progress is not Progress.OPEN and round.attempts != attempts:
            return False  # Another runner has just done it.
        if round.kind.is_review:
            prompt_file.take_edits(store)
        files.write(store.path(PROGRESS), "", 0o600)
        _detach_worker(store, lock)
        return True


def _detach_worker(store: Store, lock: int) -> None:
    # A new program, and no bare fork: on macOS, SQLite can crash in a process that was forked.
    python = [sys.executable, "-I", "-S", "-X", "utf8", f"{PACKAGE}/__main__.py"]
    subprocess.Popen(
        [*python, "worker", store.id, *store.project],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        pass_fds=[lock],
        start_new_session=True,
    )


def _pause(store: Store) -> None:
    if files.is_locked(store.path(WATCH), by_anyone=True, patience=0.1):
        return  # Another runner is watching.
    with suppress(Refusal, OSError):
        with store.project.lock():
            if state_file.live_id(store.project.root) == store.id:
                state_file.amend(store.project.root, active="false")
        store.log("paused")
        files.is_locked(store.runner_lock, patience=5)  # Wait until the reviewers have gone.
