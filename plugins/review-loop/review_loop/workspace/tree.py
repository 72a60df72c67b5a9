"""Which tree a workspace shows."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from ..git.command import Git


class Tree(NamedTuple):
    root: str  # This is the project's folder.
    git: Git  # It can read both trees.
    wanted: str  # Commands run on this tree.
    live: str  # The folder held this tree a moment ago.
    replaced: Mapping[str, bytes] = {}  # The files at these paths get these contents.
    left_out: tuple[str, ...] = ()  # These ignored files are not there.
    private: tuple[str, ...] = ()  # A model's command cannot read these absolute paths.

    @property
    def differs(self) -> bool:
        return self.wanted != self.live or bool(self.replaced or self.left_out)


def as_it_is(root: str) -> Tree:
    """Returns whatever the folder holds, for which git is never asked."""
    return Tree(root, Git(root), "", "")
