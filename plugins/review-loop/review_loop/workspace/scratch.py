"""A run's private folder. Neither it nor the run's processes outlive us, even after kill -9."""

from __future__ import annotations

import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from ..core.records import NamedTuple
from ..system import files, processes
from . import programs
from .programs.sweep import sweep

# However we die, the pipe that this shell reads closes, and it sweeps in our place.
_WATCHER = 'read -r _; exec "$@"'


class Scratch(NamedTuple):
    folder: str
    marker: str

    @property
    def mark(self) -> dict[str, str]:
        """This is to be added to the environment of the run."""
        return {processes.MARKER: self.marker}

    def path(self, *names: str) -> str:
        return os.path.join(self.folder, *names)


@contextmanager
def scratch(root: str = "", parent: str = "") -> Iterator[Scratch]:
    """The folder is never inside `root`, the project, whatever TMPDIR says."""
    parent = parent or tempfile.gettempdir()
    if root and files.is_inside(parent, root):
        parent = "/var/tmp" if files.is_inside("/tmp", root) else "/tmp"
    token = os.urandom(8).hex()
    folder = os.path.join(os.path.realpath(parent), f"review-loop-{token[:10]}")
    mark = f"{processes.MARKER}={token}"
    with subprocess.Popen(
        ["/bin/sh", "-c", _WATCHER, "sh", *programs.command_line("sweep", folder, mark)],
        cwd="/",
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as watcher:
        try:
            os.mkdir(folder, 0o700)
            yield Scratch(folder, token)
        finally:
            sweep(folder, mark)
            watcher.kill()
