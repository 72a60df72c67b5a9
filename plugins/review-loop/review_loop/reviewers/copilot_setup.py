"""A home of its own for a reviewing Copilot CLI.

No flag switches off the hooks, plugins and MCP servers in the person's home. The new one has only
how they log in, their providers and their model.
"""

from __future__ import annotations

import json
import os
import shutil
from typing import Any

from ..system import files
from . import jsonc
from .interface import Request, environment, key_files

# The tokens are there only where the system has no keychain.
_LOGIN = ("loggedInUsers", "lastLoggedInUser", "authTokens", "copilotTokens")
_KEPT = (
    "model",
    "modelProviderId",
    "autoTier",
    "contextTier",
    "proxyUrl",
    "proxyKerberosServicePrincipal",
    "storeTokenPlaintext",
)
_OURS = {
    "autoUpdate": False,  # --no-auto-update would also go back to the release first installed.
    "disableAllHooks": True,
    "disabledMcpServers": ["browser-use", "computer-use"],  # It comes with these plugins.
    "customAgents": {"defaultLocalOnly": True},
    "ide": {"autoConnect": False},
    "memory": False,
}
_DROPPED = (
    "COPILOT_ALLOW_ALL",
    "COPILOT_ASSISTED_APPROVAL",
    "COPILOT_CUSTOM_INSTRUCTIONS_DIRS",
    "COPILOT_PLAN_THEN_AUTOPILOT",
    "COPILOT_SKILLS_DIRS",
    "GITHUB_COPILOT_PROMPT_MODE_",
)
_BEATING_THE_MODEL_FLAG = ("COPILOT_PROVIDER_MODEL_ID", "COPILOT_PROVIDER_WIRE_MODEL")


def prepare(private: str, start: str, request: Request) -> dict[str, str]:
    """Returns the environment of a Copilot that starts in `start`."""
    home = os.path.join(private, "home")
    _furnish(home, start, request.folder)
    dropped: tuple[str, ...] = _DROPPED
    if request.reviewer.model:
        dropped += _BEATING_THE_MODEL_FLAG
    # It saves a tool's long output as a temporary file, which the model must be able to read.
    variables = environment(start)
    kept = {name: value for name, value in variables.items() if not name.startswith(dropped)}
    # Its rules do not apply to the files that a search finds, but it searches with ripgrep.
    search = os.path.join(private, "ripgreprc")
    files.write(search, "".join(f"--glob=!{os.path.basename(p)}\n" for p in key_files(request)))
    return {**kept, "COPILOT_HOME": home, "USE_TGREP": "false", "RIPGREP_CONFIG_PATH": search}


def _furnish(home: str, start: str, folder: str) -> None:
    theirs = os.environ.get("COPILOT_HOME") or os.path.expanduser("~/.copilot")
    state = jsonc.read_leniently(os.path.join(theirs, "config.json"))
    settings = jsonc.read_leniently(os.path.join(theirs, "settings.json"))
    # --add-dir would give the same access, and load the project's skills and agents as trusted.
    access = {"locations": {start: {"allowed_directories": [folder]}}}
    contents: dict[str, Any] = {
        "config.json": jsonc.only(_LOGIN, state),
        "settings.json": {**jsonc.only(_KEPT, settings), **_OURS},
        "permissions-config.json": access,
    }
    for name, content in contents.items():
        files.write(os.path.join(home, name), json.dumps(content), 0o600)
    providers = os.path.join(theirs, "providers.json")
    if os.path.isfile(providers):
        shutil.copy(providers, home)
