"""Threads for the steps of a round that run side by side."""

from __future__ import annotations

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from . import processes


@contextmanager
def side_by_side() -> Iterator[ThreadPoolExecutor]:
    """An error in the caller stops the programs that the threads have started."""
    with ThreadPoolExecutor(3) as pool:
        try:
            yield pool
        except BaseException:
            processes.halt.set()
            raise
