"""Runs jobs side by side, as far as the machine has cores for them."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

ALWAYS_AT_ONCE = 2
MOST_AT_ONCE = 10
_IDLE_LOOKS = 3  # A build leaves short gaps between its steps.
_PAUSE = 0.01


def share(jobs: Sequence[Callable[[], T]]) -> list[T]:
    """Returns their results, in order.

    One job may use every core, and another may only wait. So their number says little, and a
    further job starts only while a core stands idle.
    """
    started: list[Future[T]] = []
    with ThreadPoolExecutor(MOST_AT_ONCE) as pool:
        for job in jobs:
            idle_looks = 0
            while idle_looks < _IDLE_LOOKS and _running(started) >= ALWAYS_AT_ONCE:
                time.sleep(_PAUSE)
                has_room = _running(started) < MOST_AT_ONCE and _has_idle_core()
                idle_looks = idle_looks + 1 if has_room else 0
            started.append(pool.submit(job))
    return [future.result() for future in started]


def _running(started: Sequence[Future[T]]) -> int:
    return sum(not future.done() for future in started)


def _has_idle_core() -> bool:
    if sys.platform == "linux":
        # The fourth field counts the threads that want a core just now, and we are one of them.
        runnable = int(Path("/proc/loadavg").read_text().split()[3].partition("/")[0])
        return runnable <= len(os.sched_getaffinity(0))
    return False
