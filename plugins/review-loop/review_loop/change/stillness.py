"""Whether a tree's files stood still while something ran.

Two snapshots cannot tell: a file may be edited and put back between them. Its ctime still moves.
"""

from __future__ import annotations

import os

from ..core.loop import Loop
from ..core.observations import ByProduct
from ..core.trees import Snapshot
from ..git import names
from . import Site, view


class Watch:
    def __init__(self, site: Site, loop: Loop, live: Snapshot) -> None:
        """Watches the project's files, less ours and those that checks are known to write."""
        self._root = site.git.folder
        by_products = {each.path for each in loop.seen(ByProduct)}.difference(loop.now.files)
        git = site.git.using(GIT_INDEX_FILE="")
        self._before = {}
        for path in names(git("ls-tree", "-r", "-z", "--name-only", live.tree)):
            if path not in by_products and not view.is_ours(loop, path):
                self._before[path] = self._stamp(path)

    def _stamp(self, path: str) -> tuple[int, int] | None:
        try:
            info = os.lstat(f"{self._root}/{path}")
        except OSError:
            return None
        return info.st_ctime_ns, info.st_ino

    def touched(self) -> set[str]:
        return {path for path, stamp in self._before.items() if self._stamp(path) != stamp}
