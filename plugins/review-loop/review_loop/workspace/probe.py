"""Proves that a sandbox confines a script, and that it runs the script to its end."""

from __future__ import annotations

import os
import select
import shlex
import socket
from collections.abc import Callable
from contextlib import suppress

from ..core.records import NamedTuple
from ..system.processes import Finished
from ..text import say
from . import programs
from .launch import last_words
from .scratch import scratch
from .terms import NoResult

TIMEOUT = 30
FINISHED = 42
# An old Bash first writes a here-document to a file, and runs nothing where it cannot.
WITH_A_HERE_DOCUMENT = f""": >"$TMPDIR/probe" && /bin/sh <<END\nexit {FINISHED}\nEND"""
_KNOCK = """import _socket, sys
tcp = (_socket.AF_INET, ("127.0.0.1", int(sys.argv[1])))
for family, address in (tcp, (_socket.AF_UNIX, sys.argv[2])):
    try:
        _socket.socket(family).connect(address)
    except OSError:
        pass"""


class Fault(NamedTuple):
    why: str
    is_leak: bool = False


def fault(root: str, run: Callable[[str], Finished], ending: str) -> Fault | None:
    """Returns why scripts cannot be left to `run`. Leaks are looked for from the outside.

    `ending` is the script's last command, and exits with FINISHED where all is well.
    """
    try:
        return _fault(root, run, ending)
    except (NoResult, OSError) as error:
        return Fault(str(error))


def _fault(root: str, run: Callable[[str], Finished], ending: str) -> Fault | None:
    with scratch(root) as outside, socket.socket() as tcp, socket.socket(socket.AF_UNIX) as unix:
        listeners = []
        # Where even we cannot listen, as under a path that is too long, there is nothing to reach.
        for listener, address in ((tcp, ("127.0.0.1", 0)), (unix, outside.path("s"))):
            with suppress(OSError):
                listener.bind(address)
                listener.listen()
                listeners.append(listener)
        witness, port = outside.path("witness"), str(tcp.getsockname()[1])
        knock = shlex.join([programs.PYTHON, "-I", "-S", "-c", _KNOCK, port, outside.path("s")])
        finished = run(f"(: >{shlex.quote(witness)}) 2>/dev/null\n{knock} || exit\n{ending}\n")
        if os.path.exists(witness):
            return Fault(say("workspace-leaks-writes"), is_leak=True)
        if select.select(listeners, [], [], 0)[0]:
            return Fault(say("workspace-leaks-network"), is_leak=True)
    if finished.code != FINISHED:
        return Fault(say("workspace-unfinished", error=last_words(finished.err + finished.out)))
    return None
