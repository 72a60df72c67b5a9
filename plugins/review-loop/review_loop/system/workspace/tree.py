"""Which tree a workspace shows."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from ..git.command import Git


class Tree(NamedTuple):
    root: str  # The project's folder.
    git: Git  # Reads both trees.
    wanted: str  # The tree to run on.
    live: str  # The tree that the folder held a moment ago.
    replaced: Mapping[str, bytes] = {}  # The files at these paths get these contents.
    left_out: tuple[str, ...] = ()  # These ignored files are not there.

    @property
    def differs(self) -> bool:
        return self.wanted != self.live or bool(self.replaced or self.left_out)


def as_it_is(root: str) -> Tree:
    """Whatever the folder holds. Git is never asked."""
    return Tree(root, Git(root), "", "")
