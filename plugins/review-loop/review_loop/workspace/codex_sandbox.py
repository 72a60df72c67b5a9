"""Codex's sandbox: its settings, and what a workspace borrows from it."""

from __future__ import annotations

import json
import os
import re
import shlex
import sys
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from glob import escape, glob

from ..secrets.masking import is_secret, without_secrets
from ..system import files, processes
from ..text import say
from . import launch
from .terms import NoResult

_PROFILE = "review-loop"
_DROPPED_BY_CODEX = ("KEY", "SECRET", "TOKEN")
# For `workspace-write`: the working folder and TMPDIR are all that can be written.
ONLY_SCRATCH = (
    "sandbox_workspace_write.exclude_slash_tmp=true",
    "sandbox_workspace_write.exclude_tmpdir_env_var=false",
    "sandbox_workspace_write.network_access=false",
    "sandbox_workspace_write.writable_roots=[]",
)


# From the folder above the one that holds `codex`: npm's nested and flat layouts, and an archive.
_RESOURCES = (
    "node_modules/@openai/codex-linux-*/vendor/*/codex-resources",
    "../codex-linux-*/vendor/*/codex-resources",
    "codex-resources",
)


def home() -> str:
    return os.path.realpath(os.environ.get("CODEX_HOME") or os.path.expanduser("~/.codex"))


def as_flags(settings: Iterable[str]) -> list[str]:
    flags = []
    for setting in settings:
        flags += ["-c", setting]
    return flags


def quoted(text: str) -> str:
    """Returns a TOML string."""
    return json.dumps(text, ensure_ascii=False)


def table(entries: Mapping[str, str]) -> str:
    """Returns a TOML table, of values that are TOML already."""
    return "{" + ",".join(f"{quoted(key)}={value}" for key, value in entries.items()) + "}"


def deniable(paths: Sequence[str], version: tuple[int, ...]) -> list[str]:
    """On Linux, the sandbox of 0.140 does not start if it is to hide more than one plain file."""
    if sys.platform != "linux" or version >= (0, 177):
        return list(paths)
    folders = [path for path in paths if os.path.isdir(path)]
    plain = [path for path in paths if path not in folders]
    plain.sort(key=lambda path: os.path.basename(path) != "auth.json")  # Codex's own login first.
    return folders + plain[:1]


def profile(writable: Sequence[str], hidden: Sequence[str], network: bool = False) -> list[str]:
    """Every other path is read-only. Of two paths, the longer one decides."""
    paths = {":root": quoted("read")}
    paths.update(dict.fromkeys(writable, quoted("write")))
    paths.update(dict.fromkeys(hidden, quoted("deny")))
    enabled = table({"enabled": "true" if network else "false"})
    permissions = table({"filesystem": table(paths), "network": enabled})
    return [f"default_permissions={quoted(_PROFILE)}", f"permissions.{_PROFILE}={permissions}"]


def unless_networked() -> list[str]:
    """Words to put before a command in the sandbox.

    Managed requirements can give the sandbox a proxy, whatever we ask. No direct connection shows
    that, but a variable does.
    """
    refusal = f"echo {shlex.quote(say('workspace-managed-network'))} >&2; exit 1"
    guard = f'if [ -n "$CODEX_NETWORK_PROXY_ACTIVE" ]; then {refusal}; fi; exec "$@"'
    return ["/bin/sh", "-c", guard, "sh"]


def shell_environment(scratch: str, own: Mapping[str, str]) -> list[str]:
    """Settings under which the reviewer's shell has no secret, and has the variables `own`.

    Codex may need any secret itself, as a provider's key. Our `exclude` would replace the person's
    list, whereas `set` is merged with their table. So a secret is set to nothing.
    """
    variables = {}
    for name, value in {**_own_dotenv(), **os.environ}.items():
        if is_secret(name, value) and not any(part in name.upper() for part in _DROPPED_BY_CODEX):
            variables[name] = ""
        elif name in ("BASH_ENV", "GIT_CONFIG_COUNT"):
            variables[name] = ""  # One could export secrets again, and one needs GIT_CONFIG_KEY_n.
    variables["RUST_LOG"] = os.environ.get("RUST_LOG", "")  # Codex itself gets ours.
    # The person's own policy may drop or move TMPDIR, and zsh reads TMPPREFIX in its place.
    variables.update(own, TMPDIR=scratch, TMPPREFIX=f"{scratch}/zsh")
    entries = {name: quoted(value) for name, value in variables.items()}
    return [
        "allow_login_shell=false",  # A profile would export the secrets again, and reset the PATH.
        "shell_environment_policy.ignore_default_excludes=false",
        f"shell_environment_policy.set={table(entries)}",
    ]


def _own_dotenv() -> dict[str, str]:
    """Codex adds this file's variables to its environment."""
    text = os.fsdecode(files.read(os.path.join(home(), ".env")) or b"")
    return dict(re.findall(r"(?m)^[ \t]*(?:export +)?([\w.]+) *=(.*)", text))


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
    """Returns the command line and environment that run `argv` in Codex's sandbox, with just `env`.

    Codex gets the new folder `home`, so that no setting of the person's can loosen the sandbox.
    """
    codex = files.which("codex")
    if not codex:
        raise NoResult(say("workspace-needs-codex"))
    os.mkdir(home)
    hidden = deniable(hidden, _version(codex))
    flags = as_flags(profile(writable, hidden, network))
    # Codex itself runs unconfined, so nothing of `env` may act on it, as NODE_OPTIONS would. A
    # file carries the variables, since a check's secrets must not show among a process's arguments.
    variables = os.path.join(writable[0], "variables")
    files.write(variables, f"export {shlex.join(launch.assignments(_exportable(env)))}\n", 0o600)
    exact = ["/usr/bin/env", "-i", "/bin/sh", "-c", '. "$0" && : >"$0" && exec "$@"', variables]
    own = {**without_secrets(os.environ), "CODEX_HOME": home, "TMPDIR": env["TMPDIR"]}
    guard = [] if network else unless_networked()
    return [codex, "sandbox", *flags, "--", *guard, *exact, *argv], own


def _exportable(env: Mapping[str, str]) -> dict[str, str]:
    """A shell stops at a name that is no identifier, or that it holds read-only."""
    read_only = ("SHELLOPTS", "BASHOPTS", "BASH_VERSINFO", "UID", "EUID", "PPID")
    names = [name for name in env if name.isascii() and name.isidentifier()]
    return {name: env[name] for name in names if name not in read_only}


@cache
def _version(codex: str) -> tuple[int, ...]:
    printed = processes.run([codex, "--version"], cwd="/", env=os.environ, timeout=30)
    return processes.version_in(printed.out)
