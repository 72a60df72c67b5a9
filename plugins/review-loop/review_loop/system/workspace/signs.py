"""Tells when a command's exit code comes from the workspace, and not from the tree."""

from __future__ import annotations

import re

from ...text.messages import say
from ...text.safe import one_line
from .terms import Backend, Command

# Bash then goes on without the command, and may well exit 0.
_NO_HERE_DOCUMENT = r"can(not|'t) create temp file for here.document"
_NO_NETWORK = (
    r"network is unreachable|ENETUNREACH|EAI_AGAIN|temporary failure in name resolution"
    r"|could(n't| not) resolve host|nodename nor servname|getaddrinfo ENOTFOUND"
    r"|dial (tcp|udp).*lookup|network (connectivity is|was) disabled"
)
# An overlay cannot rename a folder that was there before, or edit a file of another user or group.
_OF_OVERLAYS = r"invalid cross-device link|EXDEV|value too large for defined data type|EOVERFLOW"
_NO_DOCKER = r"connect to the docker (daemon|api)|docker\.sock|valid docker environment"
# "PermissionError" is not here: on its own it is as likely to be the defect.
_FORBIDDEN = r"operation not permitted|\bEPERM\b|read-only file system|\bEROFS\b"
# Apple's stand-ins for git, python3 and make complain of their cache, and carry on.
_HARMLESS = r"xcrun_db"
_LOOPBACK = r"(://|/dev/tcp/)(localhost|127\.0\.0\.1|\[::1\]|0\.0\.0\.0)"


def obstacle(backend: Backend, command: Command, code: int | None, output: str) -> str:
    """What the workspace kept the command from doing, in words, or nothing."""
    is_sandboxed_copy = backend is Backend.COPY and not command.trusted
    signs = [_NO_HERE_DOCUMENT]
    if code != 0 and not command.trusted:
        signs.append(_NO_NETWORK)
    if code != 0 and backend is Backend.OVERLAY:
        signs += [_OF_OVERLAYS, _NO_DOCKER]
    if is_sandboxed_copy:
        signs.append(_FORBIDDEN)  # Even at 0: a server that could not start shows no defect.
    sign = re.compile("|".join(signs), re.IGNORECASE)
    for line in output.split("\n"):
        if sign.search(line[:1000]) and _HARMLESS not in line:
            return say("workspace-in-the-way", line=one_line(line.strip()))
    if is_sandboxed_copy and re.search(_LOOPBACK, command.script):
        return say("workspace-no-loopback")
    if is_sandboxed_copy and code is None and not command.until:
        # On Linux the sandbox refuses every send on a socket, and asyncio then waits for ever.
        return say("workspace-hung")
    return ""
