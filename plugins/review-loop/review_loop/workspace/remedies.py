"""Names the command that lets a sandbox start on this machine."""

from __future__ import annotations

import os
import sys

from ..system import files
from ..text import say

# Each kernel setting forbids user namespaces at the first value, and allows them at the second.
_SETTINGS = (
    ("kernel.apparmor_restrict_unprivileged_userns", "1", "0"),  # Ubuntu sets this since 23.10.
    ("kernel.unprivileged_userns_clone", "0", "1"),
    ("user.max_user_namespaces", "0", "15000"),
)
_OF_CONTAINERS = (".dockerenv", "run/.containerenv")


def remedy(system_root: str = "/") -> str:
    """Returns a clause that holds the command."""
    has_codex = bool(files.which("codex"))
    if sys.platform != "linux":
        return say("remedy-outer-sandbox" if has_codex else "remedy-codex")
    if not has_codex and not files.which("bwrap"):
        return say("remedy-bubblewrap")
    if any(os.path.exists(os.path.join(system_root, name)) for name in _OF_CONTAINERS):
        return say("remedy-container")
    for name, forbidding, allowing in _SETTINGS:
        path = os.path.join(system_root, "proc/sys", *name.split("."))
        # The kernel gives such a file's size as 0, and its value has one digit.
        if files.read(path, 1) == forbidding.encode():
            return say("remedy-setting", setting=f"{name}={allowing}")
    return say("remedy-outer-sandbox" if has_codex else "remedy-codex")
