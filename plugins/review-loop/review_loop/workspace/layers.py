"""Keeps what `prepare` writes in an overlay, as layers on which later runs are laid."""

from __future__ import annotations

import os
import tempfile
from contextlib import ExitStack

from ..text import say
from . import mirror
from .mirror import Mount
from .scratch import scratch
from .terms import NoResult


class Layers:
    def __init__(self, root: str, cleanup: ExitStack) -> None:
        self._root, self._cleanup = root, cleanup
        self._scratch: dict[str, str] = {}
        self._layers: dict[str, str] = {}
        self.is_frozen = False
        # The first run sets how the project is mounted, and writes the tree's own files.
        self.project_steps: list[Mount] = []

    def of(self, folder: str) -> tuple[str, str]:
        """Returns what to show over `folder`, and the layer that takes the writes, or ""."""
        if self.is_frozen:
            return (f"{self._layers[folder]}/upper" if folder in self._layers else ""), ""
        if folder not in self._layers:
            layer = tempfile.mkdtemp(dir=self._place_outside(folder))
            os.mkdir(f"{layer}/upper")
            os.mkdir(f"{layer}/work")
            self._layers[folder] = layer
        return "", self._layers[folder]

    def folder(self, name: str) -> str:
        """Returns a folder of ours that lasts as long as the layers do."""
        path = os.path.join(self._place_outside(self._root), name)
        os.makedirs(path, exist_ok=True)
        return path

    def _place_outside(self, folder: str) -> str:
        """The kernel refuses a layer that is inside the folder below it, or on another overlay."""
        types = mirror.mounts()
        for parent in map(
            os.path.realpath, (tempfile.gettempdir(), "/var/tmp", "/tmp", "/dev/shm")
        ):
            mount = max((point for point in types if mirror.is_within(parent, point)), key=len)
            is_inside = any(mirror.is_within(parent, each) for each in (folder, self._root))
            if types[mount] != "overlay" and not is_inside and os.access(parent, os.W_OK):
                if parent not in self._scratch:
                    own = self._cleanup.enter_context(scratch(self._root, parent))
                    self._scratch[parent] = own.folder
                return self._scratch[parent]
        raise NoResult(say("workspace-no-place"))
