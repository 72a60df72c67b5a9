"""What the agents' own installs lend to a workspace, and what of theirs it has to hide."""

from __future__ import annotations

import os
import shlex
from collections.abc import Mapping, Sequence
from functools import cache
from glob import escape, glob

from ..secrets.masking import without_secrets
from ..system import files, processes
from ..text.messages import say
from . import codex_sandbox, launch
from .terms import NoResult

# From the folder above the one that holds `codex`: npm's nested and flat layouts, and an archive.
_RESOURCES = (
    "node_modules/@openai/codex-linux-*/vendor/*/codex-resources",
    "../codex-linux-*/vendor/*/codex-resources",
    "codex-resources",
)


def bundled_bubblewrap() -> str:
    """Codex for Linux ships one that has overlays."""
    codex = files.which("codex")
    if not codex:
        return ""
    package = os.path.dirname(os.path.dirname(os.path.realpath(codex)))
    for pattern in _RESOURCES:
        for path in glob(f"{escape(package)}/{pattern}/bwrap"):
            return os.path.realpath(path)
    return ""


def confined(
    argv: Sequence[str],
    env: Mapping[str, str],
    writable: Sequence[str],
    hidden: Sequence[str],
    home: str,
    network: bool,
) -> tuple[list[str], dict[str, str]]:
    """The command line and environment that run `argv` in Codex's sandbox, with just `env`.

    Codex gets the new folder `home`, so that no setting of the person's can loosen the sandbox.
    """
    codex = files.which("codex")
    if not codex:
        raise NoResult(say("workspace-needs-codex"))
    os.mkdir(home)
    hidden = codex_sandbox.deniable(hidden, _version(codex))
    flags = codex_sandbox.as_flags(codex_sandbox.profile(writable, hidden, network))
    # Codex itself runs unconfined, so nothing of `env` may act on it, as NODE_OPTIONS would. A
    # file carries the variables, since a check's secrets must not show among a process's arguments.
    variables = os.path.join(writable[0], "variables")
    files.write(variables, f"export {shlex.join(launch.assignments(_exportable(env)))}\n", 0o600)
    exact = ["/usr/bin/env", "-i", "/bin/sh", "-c", '. "$0" && : >"$0" && exec "$@"', variables]
    own = {**without_secrets(os.environ), "CODEX_HOME": home, "TMPDIR": env["TMPDIR"]}
    guard = [] if network else codex_sandbox.unless_networked()
    return [codex, "sandbox", *flags, "--", *guard, *exact, *argv], own


def _exportable(env: Mapping[str, str]) -> dict[str, str]:
    """A shell stops at a name that is no identifier, or that it holds read-only."""
    read_only = ("SHELLOPTS", "BASHOPTS", "BASH_VERSINFO", "UID", "EUID", "PPID")
    names = [name for name in env if name.isascii() and name.isidentifier()]
    return {name: env[name] for name in names if name not in read_only}


@cache
def _version(codex: str) -> tuple[int, ...]:
    printed = processes.run([codex, "--version"], cwd="/", env=os.environ, timeout=30)
    return codex_sandbox.version_in(printed.out)


def logins() -> list[str]:
    """The files in which the agents keep their tokens."""
    home = os.path.expanduser("~")
    claude = os.environ.get("CLAUDE_CONFIG_DIR") or f"{home}/.claude"
    return [
        f"{codex_sandbox.home()}/auth.json",
        f"{codex_sandbox.home()}/.credentials.json",
        f"{codex_sandbox.home()}/.env",
        f"{codex_sandbox.home()}/shell_snapshots",
        f"{claude}/.credentials.json",
        f"{claude}/settings.json",
        f"{home}/.claude.json",
        f"{home}/.copilot/config.json",
        f"{home}/.config/github-copilot",
        f"{home}/.local/share/opencode/auth.json",
    ]
