"""Starts a script, and tells its own result from a failure of the sandbox around it."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from ...text.messages import say
from ...text.safe import one_line
from .. import files, processes
from .terms import Command, NoResult

# From here on all output goes to stdout, so stderr holds only what the sandbox itself says.
_LAUNCHER = 'cd "$1" && : >"$2/began" && exec "$3" "$2/script" 2>&1'


def launcher(command: Command, root: str, shared: str, inside: str) -> list[str]:
    """The words that run the script. The sandbox sees our folder `shared` as `inside`."""
    folder = os.path.normpath(os.path.join(root, command.folder))
    if os.path.commonpath([root, folder]) != root:
        raise NoResult(say("workspace-outside", folder=one_line(command.folder)))
    bash = files.which("bash")
    if not bash:
        raise NoResult(say("workspace-no-program", program="bash"))
    Path(shared, "script").write_bytes(command.script.encode("utf-8", "replace"))
    return ["/bin/sh", "-c", _LAUNCHER, "sh", folder, inside, bash]


def assignments(variables: Mapping[str, str]) -> list[str]:
    return [f"{name}={value}" for name, value in variables.items()]


def execute(
    argv: Sequence[str], shared: str, env: Mapping[str, str], command: Command
) -> processes.Finished:
    finished = processes.run(
        argv, cwd=shared, env=env, timeout=command.timeout, until=command.until
    )
    if not os.path.lexists(os.path.join(shared, "began")):
        raise NoResult(say("workspace-not-started", error=last_words(finished.err)))
    return finished._replace(err="")


def last_words(output: str) -> str:
    return one_line(output.strip().rpartition("\n")[2]) or say("workspace-silent")
