"""The overlay back end: the tree at the project's own path, and every write thrown away."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence

from ..system.processes import Finished
from . import bubblewrap, launch, privacy
from .bubblewrap import Access, Bubblewrap
from .layers import Layers
from .scratch import scratch
from .terms import Command, Service, Tree

_DATABASE_SOCKET = (
    rb"(?m) (/.*(?:\.s\.PGSQL\.\d+|(?:mysql|maria|redis|valkey|mongo)[^/\n]*\.sock))$"
)


class Overlay:
    """With `layers`, what runs write lasts until `freeze`. Later runs can be side by side."""

    def __init__(self, program: Bubblewrap, tree: Tree, layers: Layers | None = None) -> None:
        self._program, self.tree, self._layers = program, tree, layers

    def freeze(self) -> None:
        if self._layers:
            self._layers.is_frozen = True

    def run(self, command: Command, services: Sequence[Service]) -> Finished:
        tree, layers = self.tree, self._layers
        env = privacy.environment(command)
        variables = dict(command.variables or {})
        access = Access(lasting=[command.keep] if command.keep else [])
        if not command.trusted:
            access = access._replace(hidden=privacy.hidden(tree))
        elif not services:  # Services need a loopback of their own, away from the person's.
            access = access._replace(network=True, reachable=_persons_sockets(env))
        # These are set only inside, since one such as LD_PRELOAD would act on bubblewrap itself.
        inside = {"TMPDIR": bubblewrap.TEMPORARY}
        (env if command.trusted else inside).update(variables)
        is_preparing = bool(layers and not layers.is_frozen)
        with scratch(tree.root) as private:
            shared, root = private.path(bubblewrap.SHARED), os.path.realpath(tree.root)
            argv = bubblewrap.command_line(
                self._program, tree, private, {**env, **variables}, access, layers
            )
            argv += ["/usr/bin/env", *launch.assignments(inside)]
            argv += launch.launcher(
                command, services, root, shared, bubblewrap.INSIDE, is_preparing
            )
            return launch.execute(argv, shared, {**env, **private.mark}, command, services)


def _persons_sockets(env: Mapping[str, str]) -> list[str]:
    """Returns the sockets that the person's check may use: databases, and the SSH agent.

    Docker, Watchman and the like would read the live folder, and answer about the wrong tree.
    """
    with open("/proc/net/unix", "rb") as table:
        paths = [os.fsdecode(path) for path in re.findall(_DATABASE_SOCKET, table.read())]
    paths.append(env.get("SSH_AUTH_SOCK", ""))
    return sorted({os.path.realpath(path) for path in paths if os.path.exists(path)})
