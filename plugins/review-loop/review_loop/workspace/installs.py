"""Finds what is installed outside the project and leads back into it, past any copy."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from glob import escape, glob

from ..system import files
from .relinking import Relocation

# Where Python's version managers and project tools keep their environments, under HOME.
_ENVIRONMENTS = (
    ".local",
    ".pyenv/versions/*",
    ".asdf/installs/python/*",
    ".local/share/mise/installs/python/*",
    ".virtualenvs/*",
    ".local/share/virtualenvs/*",
    ".cache/pypoetry/virtualenvs/*",
    ".local/share/pdm/venvs/*",
    ".local/share/hatch/env/virtual/*/*/*",
    ".local/share/uv/tools/*",
    ".local/share/pipx/venvs/*",
    ".local/pipx/venvs/*",
    "Library/Python/*",
    "Library/Caches/pypoetry/virtualenvs/*",
    "Library/Application Support/pdm/venvs/*",
    "Library/Application Support/hatch/env/virtual/*/*/*",
)
_POINTERS = ("*.pth", "*.egg-link", "*.dist-info/direct_url.json")


def editable_install(move: Relocation, env: Mapping[str, str], script: str) -> str:
    """Returns a file by which a Python outside the project imports the live folder, or nothing."""
    for prefix in _python_prefixes(move, env, script):
        for pointer in _POINTERS:
            for path in glob(f"{escape(prefix)}/lib/python*/*-packages/{pointer}"):
                if _leads_back(path, move):
                    return path
    return ""


def _leads_back(pointer: str, move: Relocation) -> bool:
    from urllib.parse import unquote

    text = os.fsdecode(files.read(pointer, 1 << 16) or b"")
    if pointer.endswith(".json"):
        return '"editable"' in text and move.is_named_in(unquote(text))
    folder = os.path.dirname(pointer)
    for line in text.splitlines():
        if line and files.is_inside(os.path.join(folder, line), move.live):
            return True
    return move.is_named_in(text)


def _python_prefixes(move: Relocation, env: Mapping[str, str], script: str) -> list[str]:
    home = env.get("HOME", "/")
    prefixes = [os.path.dirname(folder.rstrip("/")) for folder in os.get_exec_path(env)]
    for name in ("VIRTUAL_ENV", "CONDA_PREFIX", "UV_PROJECT_ENVIRONMENT", "PYTHONUSERBASE"):
        prefixes.append(env.get(name, ""))
    for pattern in _ENVIRONMENTS:
        prefixes += glob(f"{escape(home)}/{pattern}")
    prefixes += os.fsdecode(files.read(f"{home}/.conda/environments.txt") or b"").splitlines()
    # Homebrew's programs are links into a framework, and a project's `.venv` can be a link too.
    for program in ("python3", "python"):
        if found := files.which(program):
            prefixes.append(os.path.dirname(os.path.dirname(os.path.realpath(found))))
    prefixes += [os.path.join(move.live, name) for name in files.listed(move.live)]
    for word in script.replace("$HOME", "~").replace('"', " ").replace("'", " ").split():
        if "/bin/" in word:
            prefixes.append(os.path.expanduser(word.rpartition("/bin/")[0]))
    folders = {os.path.realpath(prefix) for prefix in prefixes if os.path.isabs(prefix)}
    return sorted(folder for folder in folders if not files.is_inside(folder, move.live))


def linked_programs(move: Relocation, env: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """Yields the name and live path of each program on the PATH that is a link into the project."""
    seen = set()
    for folder in os.get_exec_path(env):
        if not os.path.isabs(folder) or not os.access(folder, os.R_OK):
            continue
        for name in files.listed(folder):
            path = os.path.join(folder, name)
            if name not in seen and os.path.islink(path) and not move.is_named_in(path):
                target = os.path.realpath(path)
                if target.startswith(move.live + "/"):
                    yield name, target
            seen.add(name)
