"""The overlay back end: the tree at the project's own path, and every write thrown away."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping

from ..processes import Finished
from . import bubblewrap, launch, privacy
from .bubblewrap import Access, Bubblewrap
from .scratch import scratch
from .terms import Command
from .tree import Tree

_DATABASE_SOCKET = (
    rb"(?m) (/.*(?:\.s\.PGSQL\.\d+|(?:mysql|maria|redis|valkey|mongo)[^/\n]*\.sock))$"
)


def run(program: Bubblewrap, tree: Tree, command: Command) -> Finished:
    env = privacy.environment(command)
    variables = dict(command.variables or {})
    lasting = [command.keep] if command.keep else []
    if command.trusted:
        env.update(variables)
        access = Access(network=True, reachable=_services(env), lasting=lasting)
        enter = []
    else:
        access = Access(hidden=privacy.credential_stores(tree.root), lasting=lasting)
        # Set only inside: a variable such as LD_PRELOAD would act on bubblewrap itself.
        enter = ["/usr/bin/env", f"TMPDIR={bubblewrap.TEMPORARY}", *launch.assignments(variables)]
    with scratch(tree.root) as private:
        sandbox = bubblewrap.command_line(program, tree, private, {**env, **variables}, access)
        shared, root = private.path(bubblewrap.SHARED), os.path.realpath(tree.root)
        script = launch.launcher(command, root, shared, bubblewrap.INSIDE)
        argv = [*sandbox, *enter, *script]
        return launch.execute(argv, shared, {**env, **private.mark}, command)


def _services(env: Mapping[str, str]) -> list[str]:
    """The sockets that the person's check may use: databases, and the SSH agent.

    Docker, Watchman and the like would read the live folder, and answer about the wrong tree.
    """
    with open("/proc/net/unix", "rb") as table:
        paths = [os.fsdecode(path) for path in re.findall(_DATABASE_SOCKET, table.read())]
    paths.append(env.get("SSH_AUTH_SOCK", ""))
    return sorted({os.path.realpath(path) for path in paths if os.path.exists(path)})
