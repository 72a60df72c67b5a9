"""The settings and the environment of a reviewing `claude`.

It loads no settings file itself, since any of them can allow a write. It gets back, from the
person's own file, how they log in and their model; and from every file, what may not be read.
"""

from __future__ import annotations

import json
import os
import shlex
from collections.abc import Mapping
from typing import Any

from ..secrets.masking import without_secrets
from ..system import files, processes
from . import jsonc
from .interface import Request, environment, key_files, mapping

_KEPT = (
    "apiKeyHelper",
    "awsAuthRefresh",
    "awsCredentialExport",
    "gcpAuthRefresh",
    "proxyAuthHelper",
    "model",
    "modelOverrides",
)
_PROJECT_FILES = (".claude/settings.json", ".claude/settings.local.json")
# A rule for a file stops only a command that names it. The tools Grep and Glob do these jobs, and
# pass over what is denied.
_READ_UNNAMED_FILES = ("grep *", "egrep *", "fgrep *", "rg *", "ag *", "git grep *", r"*\**")
_DROPPED = (
    # These tie a process to the Claude Code session that started it.
    "CLAUDECODE",
    "CLAUDE_CODE_SESSION_",
    "CLAUDE_CODE_CHILD_",
    "CLAUDE_CODE_MESSAGING_",
    # It would beat --effort.
    "CLAUDE_CODE_EFFORT_LEVEL",
)
# For Bash or zsh. It keeps what is known to be harmless, because the person's start-up files can
# export secrets that we have not seen.
# Left to themselves, `git status` and `git diff` rewrite the index. Our GIT_CONFIG_COUNT also
# replaces the person's, with which git would fail once GIT_CONFIG_KEY_0 has gone for a secret.
_BEFORE_COMMANDS = """for name in $(command awk 'BEGIN {{ for (name in ENVIRON) print name }}'); do
  case $name in
    {harmless}) ;;
    *) unset "$name" 2>/dev/null ;;
  esac
done
export GIT_OPTIONAL_LOCKS=0 GIT_CONFIG_COUNT=1
export GIT_CONFIG_KEY_0=diff.autoRefreshIndex GIT_CONFIG_VALUE_0=false
"""
# Set on the way to the shell, by us or by Claude Code.
_ADDED_LATER = (processes.MARKER, "CLAUDE_CODE_EXECPATH", "GIT_EDITOR", "PWD", "SHELL", "TMPPREFIX")


def persons_file() -> str:
    home = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")
    return os.path.join(home, "settings.json")


def prepare(private: str, request: Request) -> tuple[str, dict[str, str]]:
    """Returns the file for --settings, and the environment."""
    own = jsonc.read_leniently(persons_file())
    denied = _denied(own)
    if paths := key_files(request):
        denied += [f"Read(/{_literal(path)})" for path in paths]
        denied += [f"Bash({command})" for command in _READ_UNNAMED_FILES]
    for name in _PROJECT_FILES:
        denied += _denied(_project_settings(request, name))
    settings_file = os.path.join(private, "settings.json")
    settings = {**jsonc.only(_KEPT, own), "permissions": {"deny": denied}}
    files.write(settings_file, json.dumps(settings), 0o600)

    variables = _variables(own, request.scratch)
    # Claude Code keeps every variable, for its login may need any, and runs this before a command.
    variables["CLAUDE_ENV_FILE"] = os.path.join(private, "before-commands.sh")
    files.write(variables["CLAUDE_ENV_FILE"], _before_commands(variables), 0o600)
    return settings_file, variables


def _literal(path: str) -> str:
    """A rule's path is a gitignore pattern, inside round brackets."""
    return path.translate(str.maketrans("[]()\\", "?????"))


def _project_settings(request: Request, name: str) -> dict[str, Any]:
    if name in request.settings_at_start:
        return jsonc.parse_leniently(request.settings_at_start[name])
    # A checkout of ours lacks the file that git ignores.
    root = request.tree.root if request.tree else request.folder
    return jsonc.read_leniently(os.path.join(root, name))


def _denied(settings: Mapping[str, Any]) -> list[str]:
    """What the person wants to be asked about is denied too: nobody is there to ask."""
    denied = []
    for kind in ("deny", "ask"):
        rules = mapping(settings.get("permissions")).get(kind)
        if not isinstance(rules, list):
            continue
        for rule in rules:
            if isinstance(rule, str):
                # `/path` starts from where its settings file is, and ours is somewhere else.
                if rule.startswith("Read(/") and not rule.startswith("Read(//"):
                    rule = rule.replace("(", "(.", 1)
                denied.append(rule)
    return denied


def _variables(own: Mapping[str, Any], scratch: str) -> dict[str, str]:
    variables = environment(scratch)
    for name, value in mapping(own.get("env")).items():
        variables[name] = value if isinstance(value, str) else json.dumps(value)
    kept = {name: value for name, value in variables.items() if not name.startswith(_DROPPED)}
    # Otherwise `@path` in the diff has that file sent along, wherever it is.
    return {**kept, "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1"}


def _before_commands(variables: Mapping[str, str]) -> str:
    harmless = [*_ADDED_LATER, *without_secrets(variables)]
    return _BEFORE_COMMANDS.format(harmless="|".join(map(shlex.quote, harmless)))
