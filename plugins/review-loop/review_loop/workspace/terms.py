"""What a workspace is asked, and what it answers."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import NamedTuple

from ..core.vocabulary import Word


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
    keep: str = ""  # Writes to this folder of ours last. It has the same path inside.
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
