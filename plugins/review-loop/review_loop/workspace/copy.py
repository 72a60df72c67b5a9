"""The copy back end: a clone of the folder at another path, in Codex's sandbox.

A build names the path at which it was made, so the runs on one tree take turns in one copy.
"""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress

from ..system import files
from ..system.processes import Finished
from ..text import say
from ..text.safe import one_line
from . import cloning, codex_sandbox, copy_tools, installs, launch, privacy, relinking, staging
from .checkpoint import Checkpoint
from .programs.rewrite import rewrite
from .relinking import Relocation
from .scratch import scratch
from .terms import Command, NoResult, Service, Tree

_loopback = threading.Lock()  # All copies share the machine's ports.


class Copy:
    """What runs write lasts until `freeze`. After that, each is undone before the next."""

    def __init__(self, tree: Tree, cleanup: ExitStack, is_rebuilt: bool = False) -> None:
        self.tree = tree
        self._root = os.path.realpath(tree.root)
        self._own = cleanup.enter_context(scratch(self._root))
        self._writable = self._own.path("w")
        self._move = Relocation(self._root, f"{self._writable}/copy/{os.path.basename(self._root)}")
        # Otherwise a way back to the live folder shows the right code, and it is read-only.
        self._hides_live = tree.wanted != tree.live or bool(tree.left_out) or is_rebuilt
        self._turn = threading.Lock()
        self._checkpoint: Checkpoint | None = None
        self._is_used = False
        self._make()
        self._origins = {self._move.copy: self._root}
        self._origins.update(copy_tools.provide(self._writable, self._move, privacy.hidden(tree)))

    def freeze(self) -> None:
        self._checkpoint = Checkpoint(self._writable, self._origins, self._own.path("spare"))
        self._is_used = False

    def run(self, command: Command, services: Sequence[Service]) -> Finished:
        with self._turn, ExitStack() as held:
            if services:
                held.enter_context(_loopback)
            if self._checkpoint and self._is_used:
                self._checkpoint.restore()
            self._is_used = True
            finished = self._run(command, services)
        return finished._replace(out=finished.out.replace(self._move.copy, self._root))

    def _make(self) -> None:
        move, beside = self._move, os.path.dirname(self._move.copy)
        os.makedirs(beside)
        cloning.clone(move.live, move.copy)
        inside = [path for path in self.tree.private if files.is_inside(path, move.live)]
        private = [os.path.relpath(os.path.realpath(path), move.live) for path in inside]
        tree = self.tree._replace(left_out=(*self.tree.left_out, *private))
        if tree.differs:
            # The make that macOS ships compares whole seconds.
            next_second = (time.time_ns() // staging.SECOND + 1) * staging.SECOND
            staging.stage(tree, self._own.path("stage"), next_second)
            rewrite(self._own.path("stage"), move.copy)
        if tied := relinking.relink(move):
            raise NoResult(say("workspace-leads-back", path=one_line(tied[0])))
        # A dependency at ../library is found beside the copy too.
        with suppress(PermissionError):
            copy_tools.link_entries(os.path.dirname(move.live), beside, [move.live])

    def _run(self, command: Command, services: Sequence[Service]) -> Finished:
        move = self._move
        env = {**privacy.environment(command), **(command.variables or {})}
        if self._hides_live or command.unconfined:
            if pointer := installs.editable_install(move, env, command.script):
                raise NoResult(say("workspace-leads-back", path=one_line(pointer)))
        env = copy_tools.environment(self._writable, move, env, command)
        command = command._replace(script=move.applied_to_script(command.script))
        services = [Service(move.applied_to_script(text), port) for text, port in services]
        with scratch(self._root) as private:
            shared = private.path("shared")
            os.mkdir(shared)
            is_preparing = self._checkpoint is None
            argv = launch.launcher(command, services, move.copy, shared, shared, is_preparing)
            env.update(private.mark)
            if not command.unconfined:
                argv, env = self._confined(argv, env, command, shared, private.path("codex"))
            return launch.execute(argv, shared, {**env, **private.mark}, command, services)

    def _confined(
        self, argv: list[str], env: dict[str, str], command: Command, shared: str, home: str
    ) -> tuple[list[str], dict[str, str]]:
        writable = [shared, self._writable]
        if command.keep:
            writable.append(os.path.realpath(command.keep))
        hidden = [] if command.trusted else privacy.hidden(self.tree)
        if self._hides_live:
            hidden = [self._root, *(p for p in hidden if not files.is_inside(p, self._root))]
        elif not command.trusted:
            for path in self.tree.replaced:
                original = os.path.join(self._root, path)
                if os.path.isfile(original):
                    hidden.append(os.path.realpath(original))
        return codex_sandbox.confined(argv, env, writable, hidden, home, network=command.trusted)
