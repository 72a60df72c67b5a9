"""Starts a script with its services, and tells its own result from a failure around it."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from ..system import files, processes
from ..text import say
from ..text.safe import one_line
from . import programs
from .programs.serve import START_SECONDS, STOP_SECONDS
from .terms import Command, NoResult, Service

# From here on all output goes to stdout, so stderr holds only what the sandbox itself says.
_LAUNCHER = 'cd "$1" && : >"$2/began" && shift 2 && exec "$@" 2>&1'


def launcher(
    command: Command,
    services: Sequence[Service],
    root: str,
    shared: str,
    inside: str,
    is_preparing: bool,
) -> list[str]:
    """Returns the words that run the script. The sandbox sees our folder `shared` as `inside`."""
    folder = os.path.normpath(os.path.join(root, command.folder))
    if os.path.commonpath([root, folder]) != root:
        raise NoResult(say("workspace-outside", folder=one_line(command.folder)))
    bash = files.which("bash")
    if not bash:
        raise NoResult(say("workspace-no-program", program="bash"))
    script = processes.loader_exports(command.variables or {}) + command.script
    Path(shared, "script").write_bytes(script.encode("utf-8", "replace"))
    words = [bash, f"{inside}/script"]
    if services:
        plan = {"root": root, "services": services, "timeout": command.timeout}
        files.write(f"{shared}/plan.json", json.dumps({**plan, "is_preparing": is_preparing}))
        words = programs.command_line("serve", inside, *words)
    return ["/bin/sh", "-c", _LAUNCHER, "sh", folder, inside, *words]


def assignments(variables: Mapping[str, str]) -> list[str]:
    return [f"{name}={value}" for name, value in variables.items()]


def execute(
    argv: Sequence[str],
    shared: str,
    env: Mapping[str, str],
    command: Command,
    services: Sequence[Service],
) -> processes.Finished:
    timeout = command.timeout + len(services) * (START_SECONDS + STOP_SECONDS)
    finished = processes.run(
        argv, cwd=shared, env=env, timeout=timeout, until=command.until, keep=command.most_output
    )
    if not os.path.lexists(os.path.join(shared, "began")):
        raise NoResult(say("workspace-not-started", error=last_words(finished.err)))
    if services and finished.code is not None:
        finished = _with_services(finished, shared, services)
    return finished._replace(err="")


def _with_services(
    finished: processes.Finished, shared: str, services: Sequence[Service]
) -> processes.Finished:
    outcome = os.fsdecode(files.read(f"{shared}/outcome", 100) or b"")
    if outcome == "ran":
        return finished
    if outcome == "timeout":
        return finished._replace(code=None)
    for service in services:
        for fault in ("taken", "exited", "silent", "gone"):
            if outcome == f"{fault} {service.port}":
                log = files.read(f"{shared}/{service.port}.log", 4096, from_end=True) or b""
                output = last_words(log.decode("utf-8", "replace"), lines=4)
                values = {"port": str(service.port), "output": output, "seconds": START_SECONDS}
                cause = say(f"service-{fault}", **values)
                if fault in ("exited", "silent") and finished.out:  # Only `prepare` runs then.
                    cause = say(
                        "prepare-failed-too", cause=cause, output=last_words(finished.out, 4)
                    )
                raise NoResult(cause)
    raise NoResult(say("workspace-unfinished", error=last_words(finished.out)))


def last_words(output: str, lines: int = 1) -> str:
    last = [one_line(line.strip()) for line in output.splitlines() if line.strip()][-lines:]
    return " / ".join(last) or say("workspace-silent")
