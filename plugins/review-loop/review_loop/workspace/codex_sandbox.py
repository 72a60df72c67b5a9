"""The settings of Codex's sandbox."""

from __future__ import annotations

import json
import os
import re
import shlex
import sys
from collections.abc import Iterable, Mapping, Sequence

from ..secrets.masking import is_secret
from ..system import files
from ..text.messages import say

_PROFILE = "review-loop"
_DROPPED_BY_CODEX = ("KEY", "SECRET", "TOKEN")
# For `workspace-write`: the working folder and TMPDIR are all that can be written.
ONLY_SCRATCH = (
    "sandbox_workspace_write.exclude_slash_tmp=true",
    "sandbox_workspace_write.exclude_tmpdir_env_var=false",
    "sandbox_workspace_write.network_access=false",
    "sandbox_workspace_write.writable_roots=[]",
)


def home() -> str:
    return os.path.realpath(os.environ.get("CODEX_HOME") or os.path.expanduser("~/.codex"))


def as_flags(settings: Iterable[str]) -> list[str]:
    flags = []
    for setting in settings:
        flags += ["-c", setting]
    return flags


def quoted(text: str) -> str:
    """A TOML string."""
    return json.dumps(text, ensure_ascii=False)


def table(entries: Mapping[str, str]) -> str:
    """A TOML table, of values that are TOML already."""
    return "{" + ",".join(f"{quoted(key)}={value}" for key, value in entries.items()) + "}"


def deniable(paths: Sequence[str], version: tuple[int, ...]) -> list[str]:
    """On Linux, the sandbox of 0.140 does not start if it is to hide more than one plain file."""
    if sys.platform != "linux" or version >= (0, 177):
        return list(paths)
    folders = [path for path in paths if os.path.isdir(path)]
    plain = [path for path in paths if path not in folders]
    plain.sort(key=lambda path: os.path.basename(path) != "auth.json")  # Codex's own login first.
    return folders + plain[:1]


def version_in(printed: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", printed)[:3]))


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
