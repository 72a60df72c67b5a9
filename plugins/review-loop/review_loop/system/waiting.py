"""Uses the time in which git works. Python's imports are most of a short command's time."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# Otherwise each git command would wait up to 5 ms for the other thread to let go.
SWITCH_SECONDS = 0.0001


@contextmanager
def meanwhile(load: Callable[[], object]) -> Iterator[None]:
    """Runs `load` beside the block. The block must import nothing, or the two could deadlock."""
    sys.setswitchinterval(SWITCH_SECONDS)
    thread = threading.Thread(target=load)
    thread.start()
    try:
        yield
    finally:
        thread.join()
