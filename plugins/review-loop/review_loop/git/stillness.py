"""Whether a tree's files stood still while something ran.

Two snapshots cannot tell: a file may be edited and put back between them. Its ctime still moves.
"""

from __future__ import annotations

import os
from collections.abc import Collection

from .command import Git, names


class Watch:
    def __init__(self, git: Git, tree: str, except_for: Collection[str] = ()) -> None:
        self._root = git.folder
        listed = names(git.using(GIT_INDEX_FILE="")("ls-tree", "-r", "-z", "--name-only", tree))
        self._before = {path: self._stamp(path) for path in listed if path not in except_for}

    def _stamp(self, path: str) -> tuple[int, int] | None:
        try:
            info = os.lstat(f"{self._root}/{path}")
        except OSError:
            return None
        return info.st_ctime_ns, info.st_ino

    def touched(self) -> set[str]:
        return {path for path, stamp in self._before.items() if self._stamp(path) != stamp}
