"""What a workspace is asked, and what it answers."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import NamedTuple

from ...core.vocabulary import Word


class Backend(Word):
    OVERLAY = "overlay"
    COPY = "copy"
    NONE = "none"


class Choice(NamedTuple):
    backend: Backend
    why: str  # Why nothing better works, in words. Empty for the overlay.


class Command(NamedTuple):
    script: str  # Bash.
    timeout: float
    folder: str = "."  # Relative to the root.
    variables: Mapping[str, str] | None = None  # Added to the environment, as they are.
    # The person's check gets the network and the variables that it would have had. A model's
    # command gets no network but a loopback of its own, no secret, and no socket of the person's.
    trusted: bool = False
    keep: str = ""  # A folder of ours outside the project, at the same path, whose writes last.
    until: Callable[[], bool] | None = None  # The run is ended, with no code, once this is true.
    # On a copy this runs the command with no sandbox, in which a browser could not start.
    unconfined: bool = False


class Service(NamedTuple):
    command: str
    port: int


class Provisions(NamedTuple):
    """What a workspace needs besides the tree's files."""

    prepare: str = ""
    services: tuple[Service, ...] = ()


class NoResult(Exception):  # noqa: N818
    """The run says nothing about the tree. The message gives the cause."""
