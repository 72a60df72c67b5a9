"""A configuration of its own for a reviewing OpenCode.

From the person's folders OpenCode would run plugins, MCP servers and custom tools, and it writes to
every configuration that it loads. So it loads none of theirs, and is given their providers and
model. Their logins are in its data folder, which stays where it is.
"""

from __future__ import annotations

import json
import os
import re
import shutil
from collections.abc import Iterator, Mapping
from typing import Any

from ..system import files
from ..text import Refusal, section
from . import jsonc
from .interface import Request, environment, key_files, mapping

AGENT = "review-loop"
_KEPT = ("provider", "enabled_providers", "disabled_providers", "model")
_OURS = {
    "default_agent": AGENT,
    "share": "disabled",
    "autoupdate": False,
    "snapshot": False,
    "lsp": False,
    "formatter": False,
    # A prompt that is too long must fail, and not be reviewed from its summary.
    "compaction": {"auto": False, "prune": False},
}
_SWITCHED_OFF = (
    "OPENCODE_DISABLE_PROJECT_CONFIG",
    "OPENCODE_DISABLE_CLAUDE_CODE",
    "OPENCODE_DISABLE_EXTERNAL_SKILLS",
    "OPENCODE_DISABLE_AUTOUPDATE",
    "OPENCODE_DISABLE_MODELS_FETCH",
)
_DROPPED = ("OPENCODE_CONFIG", "OPENCODE_PERMISSION", "OPENCODE_AUTO_SHARE", "OPENCODE_PURE")
_GUARD = os.path.join(os.path.dirname(os.path.abspath(__file__)), "opencode_guard.js")
# OpenCode installs this into each configuration folder from npm, unless it seems to be there.
_INSTALLED = {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}


def prepare(private: str, request: Request) -> dict[str, str]:
    """Returns the environment. Raises Refusal if the person's configuration cannot be read."""
    project = os.path.realpath(request.folder)
    folder = os.path.join(private, "config", "opencode")
    configuration = json.dumps(configuration_for(project), ensure_ascii=False)
    files.write(os.path.join(folder, "opencode.json"), configuration, 0o600)
    files.write(os.path.join(folder, "package-lock.json"), json.dumps(_INSTALLED))
    os.mkdir(os.path.join(folder, "node_modules"))
    os.mkdir(os.path.join(folder, "plugin"))
    shutil.copy(_GUARD, os.path.join(folder, "plugin"))
    variables = environment(private)
    kept = {name: value for name, value in variables.items() if not name.startswith(_DROPPED)}
    return {
        **kept,
        **dict.fromkeys(_SWITCHED_OFF, "1"),
        "XDG_CONFIG_HOME": os.path.dirname(folder),
        # This alone keeps ~/.opencode out. A new HOME would also lose the clouds' credentials.
        "OPENCODE_TEST_HOME": private,
        "OPENCODE_DB": ":memory:",  # The review is no session of the person's.
        "REVIEW_LOOP_READABLE": project,
        "REVIEW_LOOP_KEY_FILES": json.dumps(key_files(request)),
        "REVIEW_LOOP_UNREADABLE": section("outside-project"),
    }


def configuration_for(project: str) -> dict[str, Any]:
    own = _persons_configuration()
    configuration = {**jsonc.only(_KEPT, own), **_OURS}
    if model := _usual_model(own):
        configuration["model"] = model
    # The last rule that fits decides. A tool that is denied outright is not offered at all.
    permission = {
        "*": "deny",
        "read": _read_rules(own),
        "grep": "allow",
        "glob": "allow",
        "external_directory": {os.path.join(project, "*"): "allow"},
    }
    configuration["permission"] = permission
    configuration["agent"] = {AGENT: {"mode": "primary", "permission": permission}}
    return configuration


def _read_rules(own: Mapping[str, Any]) -> dict[str, str]:
    """OpenCode's own care for .env files, then the files that the person keeps from it."""
    rules = {"*": "allow", "*.env": "deny", "*.env.*": "deny", "*.env.example": "allow"}
    for pattern, action in mapping(mapping(own.get("permission")).get("read")).items():
        if action == "allow" or pattern == "*":
            continue
        # Theirs start from the project's root, and the reviewer starts somewhere else.
        anywhere = pattern if pattern.startswith("*") else f"*/{pattern}"
        rules.pop(anywhere, None)
        rules[anywhere] = "deny"
    return rules


def _usual_model(own: Mapping[str, Any]) -> object:
    """Left to choose, OpenCode replaces a model that it cannot find with any provider's."""
    agent = mapping(mapping(own.get("agent")).get(own.get("default_agent", "build")))
    if model := agent.get("model") or own.get("model"):
        return model
    state = _xdg_folder("XDG_STATE_HOME", "~/.local/state")
    recent = jsonc.read_leniently(os.path.join(state, "model.json")).get("recent")
    if not recent or not isinstance(recent, list):
        return None
    last = mapping(recent[0])
    return f"{last.get('providerID')}/{last.get('modelID')}"


def _xdg_folder(variable: str, default: str) -> str:
    return os.path.join(os.environ.get(variable) or os.path.expanduser(default), "opencode")


def _persons_configuration() -> dict[str, Any]:
    merged: dict[str, Any] = {}
    source = ""
    try:
        for source in _persons_files():
            merged = _merged(merged, _parsed(jsonc.text_of(source), os.path.dirname(source)))
        source = "OPENCODE_CONFIG_CONTENT"
        return _merged(merged, _parsed(os.environ.get(source, ""), os.getcwd()))
    except (OSError, ValueError) as error:
        # Going on without it could send the code to a provider that the person did not choose.
        raise Refusal("settings-unreadable", path=source, error=error) from error


def _persons_files() -> Iterator[str]:
    """Yields them from the weakest to the strongest."""
    usual = _xdg_folder("XDG_CONFIG_HOME", "~/.config")
    for name in ("config.json", "opencode.json", "opencode.jsonc"):
        yield os.path.join(usual, name)
    if named := os.environ.get("OPENCODE_CONFIG"):
        yield os.path.abspath(named)
    for folder in (os.path.expanduser("~/.opencode"), os.environ.get("OPENCODE_CONFIG_DIR")):
        if folder:
            yield os.path.abspath(os.path.join(folder, "opencode.json"))
            yield os.path.abspath(os.path.join(folder, "opencode.jsonc"))


def _parsed(text: str, folder: str) -> dict[str, Any]:
    """`{env:NAME}` may stand outside a string, and `{file:PATH}` starts from the file's folder."""
    text = re.sub(r"\{env:([^}]+)\}", lambda found: os.environ.get(found[1], found[0]), text)
    quoted_folder = json.dumps(folder)[1:-1]
    text = re.sub(r"\{file:(?!/|~/)", lambda found: f"{found[0]}{quoted_folder}/", text)
    return jsonc.parse(text)


def _merged(weaker: Mapping[str, Any], stronger: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(weaker)
    for key, value in stronger.items():
        if isinstance(value, dict) and isinstance(merged.get(key), dict):
            merged[key] = _merged(merged[key], value)
        else:
            merged[key] = value
    return merged
