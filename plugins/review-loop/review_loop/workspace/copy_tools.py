"""Lets build tools work in the sandbox of a copy, where HOME and /tmp cannot be written."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping, Sequence
from glob import escape, glob

from ..system import files
from ..text import data
from . import cloning, installs, mirror
from .relinking import Relocation
from .terms import Command

# These tools stop if they cannot write their cache.
_CACHES = "GOCACHE GRADLE_USER_HOME UV_CACHE_DIR npm_config_cache CLANG_MODULE_CACHE_PATH".split()


def provide(folder: str, move: Relocation, hidden: Sequence[str]) -> dict[str, str]:
    """Fills `folder` with what `environment` leads to. Returns the source of each cache there."""
    for name in ("tmp", "caches", "bin", "home"):
        os.mkdir(f"{folder}/{name}")
    for name, target in installs.linked_programs(move, os.environ):
        os.symlink(move.applied_to(target), f"{folder}/bin/{name}")
    add_mktemp(f"{folder}/bin")
    # A tool may abort on a settings file that it is forbidden to read, so here there is none.
    link_entries(_home(), f"{folder}/home", hidden)
    origins = {}
    for name, (source, manifest) in _warm_caches().items():
        patterns = (f"{escape(move.copy)}/{depth}{manifest}" for depth in ("", "*/"))
        if os.path.isdir(source) and any(map(glob, patterns)):
            cloning.clone(source, f"{folder}/caches/{name}")
            origins[f"{folder}/caches/{name}"] = source
    return origins


def _warm_caches() -> dict[str, tuple[str, str]]:
    """Returns the caches that are cloned, each with the file that shows a project to need it.

    From cold, Go first compiles its standard library, and the others have no dependencies.
    """
    caches = os.environ.get("XDG_CACHE_HOME") or f"{_home()}/.cache"
    if sys.platform == "darwin":
        caches = f"{_home()}/Library/Caches"
    gradle = os.environ.get("GRADLE_USER_HOME") or f"{_home()}/.gradle"
    return {
        "GOCACHE": (os.environ.get("GOCACHE") or f"{caches}/go-build", "go.mod"),
        "GRADLE_USER_HOME": (gradle, "*.gradle*"),
        "maven": (f"{_home()}/.m2/repository", "pom.xml"),
    }


def link_entries(source: str, target: str, left_out: Sequence[str]) -> None:
    """Gives the folder `target` a link to each entry of `source`, but to none that is left out."""
    for name in files.listed(source):
        path, link = os.path.join(source, name), os.path.join(target, name)
        real = os.path.realpath(path)
        if real in left_out or os.path.lexists(link):
            continue
        if real == path and any(mirror.is_within(each, path) for each in left_out):
            os.mkdir(link)
            link_entries(path, link, left_out)
        else:
            os.symlink(path, link)


def environment(
    folder: str, move: Relocation, env: Mapping[str, str], command: Command
) -> dict[str, str]:
    """Returns `env` with all that leads to the project, or must be written, moved to `folder`."""
    moved = {name: move.applied_to(value) for name, value in env.items()}
    moved["PATH"] = os.pathsep.join([f"{folder}/bin", *os.get_exec_path(moved)])
    moved.update({name: f"{folder}/caches/{name}" for name in _CACHES})
    moved.update(TMPDIR=f"{folder}/tmp", TMPPREFIX=f"{folder}/tmp/zsh")  # zsh reads the second.
    repository = f"-Dmaven.repo.local={folder}/caches/maven"
    moved["MAVEN_OPTS"] = f"{moved.get('MAVEN_OPTS', '')} {repository}".strip()
    # Cached builds name the sources of dependencies, which therefore have to keep their paths.
    moved.setdefault("CARGO_HOME", f"{_home()}/.cargo")
    if os.path.isdir(f"{_home()}/go"):
        moved.setdefault("GOPATH", f"{_home()}/go")
    # In a target folder that is shared, cargo takes one tree's build for the other's.
    cargo_settings = files.read(f"{moved['CARGO_HOME']}/config.toml") or b""
    is_named = "CARGO_TARGET_DIR" in env or "CARGO_BUILD_TARGET_DIR" in env
    if is_named or b"target-dir" in cargo_settings:
        moved["CARGO_TARGET_DIR"] = os.path.join(move.copy, "target")
    if not command.trusted:
        # uv would build the project again at its new path, and has no network for that.
        moved.update(HOME=f"{folder}/home", UV_NO_SYNC="1")
    return moved


def add_mktemp(programs: str) -> None:
    """Adds one that keeps to TMPDIR, as that of macOS does not. `programs` leads the PATH."""
    files.write(os.path.join(programs, "mktemp"), data("workspace", "mktemp"), 0o755)


def _home() -> str:
    return os.path.realpath(os.path.expanduser("~"))
