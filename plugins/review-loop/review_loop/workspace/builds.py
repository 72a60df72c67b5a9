"""Runs `prepare` once for each tree, and starts every run on that tree from its result."""

from __future__ import annotations

import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager

from ..git import GitError
from ..system.processes import Finished
from ..text import say
from ..text.safe import one_line
from . import choice, launch
from .copy import Copy
from .overlay import Overlay
from .terms import Command, NoResult, Provisions, Tree

PREPARE_SECONDS = 30 * 60


def run(tree: Tree, command: Command) -> Finished:
    """Runs one command on a tree that needs no build and no service."""
    with Builds() as builds:
        return builds.run(tree, command, Provisions())


class Builds(ExitStack):
    """The trees that have been built so far. Closing it removes them."""

    def __init__(self) -> None:
        super().__init__()
        self._lock = threading.Lock()
        self._built: dict[object, Future[Copy | Overlay]] = {}

    def run(self, tree: Tree, command: Command, provisions: Provisions) -> Finished:
        """All output is in `out`. Raises NoResult where the outcome would not be about the tree."""
        files = (tree.wanted, tree.live, tree.left_out, *tree.replaced.items())
        key = (files, provisions, command.trusted, command.unconfined)
        new: Future[Copy | Overlay] = Future()
        with self._lock:
            built = self._built.setdefault(key, new)
        if built is new:
            try:
                new.set_result(self._build(tree, command, provisions))
            except BaseException as error:  # The runs that wait for this build get it too.
                new.set_exception(error)
        with _as_no_result():
            return built.result().run(command, provisions.services)

    def forget(self) -> None:
        """Later runs build again, since the live folder moved under the builds so far."""
        with self._lock:
            self._built.clear()

    def _build(self, tree: Tree, command: Command, provisions: Provisions) -> Copy | Overlay:
        workspace = choice.workspace_for(tree, command, provisions, self)
        if provisions.prepare:
            _prepare(workspace, provisions, command)
        workspace.freeze()
        return workspace


def _prepare(workspace: Copy | Overlay, provisions: Provisions, command: Command) -> None:
    """It runs without the person's network, or it would migrate their own database."""
    if workspace.tree.differs:
        # The tree's files are dated in the next second, and a build has to be newer than they are.
        time.sleep(1 - time.time() % 1)
    step = Command(provisions.prepare, PREPARE_SECONDS, keep=command.keep, until=command.until)
    finished = workspace.run(step, ())
    if finished.code and provisions.services:
        # A service may need the build, and a migration needs a service, so both orders are tried.
        step = step._replace(trusted=command.trusted, unconfined=command.unconfined)
        finished = workspace.run(step, provisions.services)
    if finished.code is None:
        raise NoResult(say("prepare-timed-out", seconds=round(finished.seconds)))
    if finished.code:
        output = launch.last_words(finished.out, lines=6)
        raise NoResult(say("prepare-failed", code=str(finished.code), output=output))


@contextmanager
def _as_no_result() -> Iterator[None]:
    try:
        yield
    except (OSError, GitError, ValueError) as error:  # A NUL in a name or value is a ValueError.
        raise NoResult(say("workspace-not-ready", error=one_line(str(error)))) from error
