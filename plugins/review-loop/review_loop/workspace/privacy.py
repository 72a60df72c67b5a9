"""What of the person's a command gets: their variables, and the files that hold credentials."""

from __future__ import annotations

import os

from ..git import outside_any_repository
from ..secrets.masking import without_secrets
from ..system import files
from . import codex_sandbox
from .terms import Command, Tree

_IN_HOME = """.ssh .gnupg .aws .azure .kube .oci .netrc .git-credentials .pgpass .my.cnf .pypirc
    .npmrc .vault-token .password-store .docker/config.json .cargo/credentials .gem/credentials
    .cargo/credentials.toml .terraform.d/credentials.tfrc.json .cache/huggingface/token .mozilla
    .local/share/keyrings .local/share/kwalletd .bash_history .zsh_history
    Library/Keychains Library/Cookies""".split()
_IN_CONFIG = """gh/hosts.yml hub glab-cli gcloud git/credentials op doctl rclone sops
    containers/auth.json pypoetry/auth.toml composer/auth.json google-chrome chromium""".split()
# On macOS most programs keep their logins in this folder. Only these keep what a build needs.
_APPLICATIONS = "Library/Application Support"
_BUILD_TOOLS = ("hatch", "pdm", "uv", "virtualenv", "go", "fnm", "Herd", "Coursier", "kotlin")

# A build server that is already running would build the live folder, and write to it.
_NO_BUILD_SERVERS = {"RUSTC_WRAPPER": "", "NX_DAEMON": "false", "MSBUILDDISABLENODEREUSE": "1"}
_NO_GRADLE_DAEMON = "-Dorg.gradle.daemon=false"


def environment(command: Command) -> dict[str, str]:
    """Returns the variables that the command inherits."""
    variables = outside_any_repository() if command.trusted else _for_a_model()
    variables.update(_NO_BUILD_SERVERS)
    variables["GRADLE_OPTS"] = f"{variables.get('GRADLE_OPTS', '')} {_NO_GRADLE_DAEMON}".strip()
    return variables


def _for_a_model() -> dict[str, str]:
    variables = {}
    for name, value in without_secrets(outside_any_repository()).items():
        # A proxy is out of reach, and would take the requests that are meant for loopback.
        if not name.lower().endswith("_proxy"):
            variables[name] = value
    variables.pop("BASH_ENV", None)  # It names a file that could export the secrets again.
    variables.pop("GIT_CONFIG_COUNT", None)  # Git dies without its GIT_CONFIG_KEY_n.
    variables["UV_OFFLINE"] = "1"
    return variables


def hidden(tree: Tree) -> list[str]:
    """Returns the real paths that a model's command may not read, unless one holds the project."""
    home = os.path.expanduser("~")
    config = os.environ.get("XDG_CONFIG_HOME") or os.path.join(home, ".config")
    paths = [os.path.join(home, name) for name in _IN_HOME]
    paths += [os.path.join(config, name) for name in _IN_CONFIG]
    paths += [*_logins(), *tree.private, *_applications(f"{home}/{_APPLICATIONS}")]
    if runtime := os.environ.get("XDG_RUNTIME_DIR"):
        paths.append(os.path.join(runtime, "containers/auth.json"))
    stores: list[str] = []
    for path in sorted({os.path.realpath(path) for path in paths if os.path.exists(path)}):
        is_covered = any(files.is_inside(path, store) for store in stores)
        is_plain = os.path.isdir(path) or os.path.isfile(path)  # A link to /dev/null is neither.
        if is_plain and not is_covered and not files.is_inside(tree.root, path):
            stores.append(path)
    return stores


def _applications(folder: str) -> list[str]:
    """A program's folder stays in view if the PATH leads into it."""
    on_path = [os.path.realpath(entry) for entry in os.get_exec_path()]
    paths = []
    for name in files.listed(folder):
        path = os.path.join(folder, name)
        if name not in _BUILD_TOOLS and not any(files.is_inside(entry, path) for entry in on_path):
            paths.append(path)
    return paths


def _logins() -> list[str]:
    """Returns the files in which the agents keep their tokens."""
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
