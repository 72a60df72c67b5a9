"""What a workspace is asked, and what it answers."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from ..core.records import NamedTuple, Word
from ..git import Git


class Backend(Word):
    OVERLAY = "overlay"
    COPY = "copy"
    NONE = "none"


class Choice(NamedTuple):
    backend: Backend
    why: str  # This says why no better back end works, and is empty for the overlay.


class Command(NamedTuple):
    script: str  # Bash runs this.
    timeout: float
    folder: str = "."  # It is relative to the project's root.
    variables: Mapping[str, str] | None = None  # These are added to the environment as they are.
    # The person's check gets the network and the variables that it would have had. A model's
    # command gets no network but a loopback of its own, no secret, and no socket of the person's.
    trusted: bool = False
    # Writes to this folder of ours last, and it has the same path inside. Commands must not share
    # one: Codex's sandbox makes mount points there, and removes them from under another sandbox.
    keep: str = ""
    until: Callable[[], bool] | None = None  # The run is ended, with no code, once this is true.
    # On a copy this runs a trusted command with no sandbox, in which a browser could not start.
    unconfined: bool = False
    most_output: int = 256 * 1024  # Only the end of a longer output is kept.


class Service(NamedTuple):
    command: str
    port: int


class Provisions(NamedTuple):
    """What a workspace needs besides the tree's files."""

    prepare: str = ""
    services: tuple[Service, ...] = ()


class NoResult(Exception):  # noqa: N818
    """The run says nothing about the tree. The message gives the cause."""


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
