"""The command line on which bubblewrap shows a tree at the project's own path."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import time
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from .. import files
from . import mirror, programs, staging
from .mirror import Shown, Step
from .scratch import Scratch
from .tree import Tree

SHARED = "shared"  # The part of the scratch folder that the sandbox can read and write,
INSIDE = "/.review-loop"  # and where it finds it.
TEMPORARY = "/tmp/.review-loop"  # Empty at the start of each run.

# What root needs to work on other users' files, and to start a sandbox inside this one.
_ROOT_KEEPS = ("CHOWN", "DAC_OVERRIDE", "FOWNER", "SETUID", "SETGID", "SETFCAP")
_CAP_SYS_ADMIN = 1 << 21


class Bubblewrap(NamedTuple):
    program: str
    has_overlays: bool = True  # From 0.11. For an older one, `programs/mount.py` mounts them.


class Access(NamedTuple):
    network: bool = False
    hidden: Sequence[str] = ()  # Shown empty.
    reachable: Sequence[str] = ()  # Sockets, or folders of them, that can be connected to.
    lasting: Sequence[str] = ()  # Paths whose writes last.
    created: Sequence[str] = ()  # Folders that are to exist.
    # For a program that starts a sandbox of its own. The kernel lets that mount a /proc only if
    # ours is whole, and for root bubblewrap covers parts of a new one.
    processes: bool = False


def command_line(
    bubblewrap: Bubblewrap, tree: Tree, scratch: Scratch, env: Mapping[str, str], access: Access
) -> list[str]:
    """The words to put before a command that will be started with `env`."""
    root = os.path.realpath(tree.root)
    os.makedirs(scratch.path(SHARED), exist_ok=True)
    writable = writable_folders(env)
    steps = mirror.Mirror(mirror.mounts(), root, [*writable, *_needed(env)]).plan(writable)
    overlaid = [step.path for step in steps if step.shown is Shown.OVERLAY]
    around: list[str] = []
    project: list[str] = []
    for step in steps:
        mounts = project if mirror.is_within(step.path, root) else around
        if step.shown is not Shown.OVERLAY:
            mounts += _plain_mount(step, root, scratch)
        elif bubblewrap.has_overlays:
            mounts += ["--overlay-src", step.path, "--tmp-overlay", step.path]
        else:
            layer = scratch.path("layers", str(overlaid.index(step.path)), "view")
            mounts += ["--bind", layer, step.path]
    words = [bubblewrap.program, *_isolation(access), *around]
    words += ["--tmpfs", TEMPORARY, "--bind", scratch.path(SHARED), INSIDE]
    # A later mount covers an earlier one, and the project may lie in a folder that is granted.
    words += [*_granted(access), *project, *_hiding(access.hidden, scratch)]
    words += ["--chdir", root, "--"]
    if tree.differs:
        staging.stage(tree, scratch.path(SHARED, "stage"), time.time_ns())
        rewrite = shlex.join(programs.command_line("rewrite", f"{INSIDE}/stage", root))
        words += ["/bin/sh", "-c", f'{rewrite} && exec "$@"', "sh"]
    if bubblewrap.has_overlays:
        return words
    return [*_mounting(bubblewrap, overlaid, scratch.path("layers")), *words]


def writable_folders(env: Mapping[str, str]) -> list[str]:
    """Where tools keep their caches and temporary files."""
    paths = ["/tmp", "/var/tmp"]
    for name in ("HOME", "TMPDIR", "XDG_CACHE_HOME", "CARGO_HOME", "CARGO_TARGET_DIR", "GOCACHE"):
        paths.append(env.get(name, ""))
    folders = {os.path.realpath(p) for p in paths if os.path.isabs(p) and os.path.isdir(p)}
    return sorted(folders - {"/"})


def _needed(env: Mapping[str, str]) -> list[str]:
    """Every path that a variable names, as named and as it really is, and what we run inside."""
    paths = {programs.PYTHON, programs.FOLDER, "/etc/resolv.conf"}
    for value in env.values():
        paths.update(path for path in value.split(":") if os.path.isabs(path))
    return [*map(os.path.normpath, paths), *map(os.path.realpath, paths)]


def _isolation(access: Access) -> list[str]:
    is_root = os.geteuid() == 0
    words = ["--die-with-parent", "--unshare-ipc", "--dev", "/dev", "--ro-bind-try", "/sys", "/sys"]
    words += ["--cap-drop", "ALL", *_user_namespace()]
    if is_root:
        for capability in _ROOT_KEEPS:
            words += ["--cap-add", f"CAP_{capability}"]
    if not access.network:
        words.append("--unshare-net")
    if access.processes:
        return [*words, "--bind", "/proc", "/proc"]
    words += ["--new-session", "--unshare-pid", "--proc", "/proc"]
    if is_root:  # Root needs no capability to change the kernel's settings.
        words += ["--ro-bind", "/proc/sys", "/proc/sys"]
    return words


def _user_namespace() -> list[str]:
    """In one, root could no longer read other users' files. So root goes without, if it can."""
    with open("/proc/self/status", "rb") as status:
        capabilities = re.findall(rb"CapEff:\s*(\w+)", status.read())[0]
    if os.geteuid() == 0 and int(capabilities, 16) & _CAP_SYS_ADMIN:
        return []
    return ["--unshare-user"]


def _plain_mount(step: Step, root: str, scratch: Scratch) -> list[str]:
    if step.shown is Shown.LINK:
        return ["--symlink", os.readlink(step.path), step.path]
    if not mirror.is_within(step.path, root):
        if step.shown is Shown.REBUILT:
            return ["--tmpfs", step.path]
        return ["--ro-bind-try", step.path, step.path]
    # The project has a mount below it. The files beside that are copied, so that they can change.
    copy = os.path.normpath(scratch.path("rebuilt", os.path.relpath(step.path, root)))
    if step.shown is Shown.REBUILT:
        os.makedirs(copy)
        return ["--bind", copy, step.path]
    if os.path.isfile(step.path) and os.access(step.path, os.R_OK):
        shutil.copy2(step.path, copy)
        return []
    return ["--ro-bind-try", step.path, step.path]


def _granted(access: Access) -> list[str]:
    words = []
    for path in access.reachable:
        words += ["--ro-bind-try", path, path]
    for path in access.lasting:
        words += ["--bind", os.path.realpath(path), os.path.realpath(path)]
    for path in access.created:
        words += ["--dir", path]
    return words


def _hiding(paths: Sequence[str], scratch: Scratch) -> list[str]:
    words = []
    files.write(scratch.path("empty"), "")
    for path in paths:
        if os.path.isdir(path):
            words += ["--tmpfs", path]
        else:
            words += ["--ro-bind", scratch.path("empty"), path]
    return words


def _mounting(bubblewrap: Bubblewrap, folders: list[str], layers: str) -> list[str]:
    """A first bubblewrap gives the namespace, since AppArmor may allow one to no other program."""
    os.mkdir(layers)
    namespace = [*_user_namespace(), "--cap-add", "ALL", "--die-with-parent"]
    view = ["--dev-bind", "/", "/", "--tmpfs", layers]
    mount = programs.command_line("mount", layers, *folders)
    return [bubblewrap.program, *namespace, *view, "--", *mount, "--"]
