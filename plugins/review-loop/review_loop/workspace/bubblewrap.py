"""The command line on which bubblewrap shows a tree at the project's own path."""

from __future__ import annotations

import os
import shlex
import shutil
import time
from collections.abc import Mapping, Sequence

from ..core.records import NamedTuple
from ..system import files
from . import cloning, mirror, programs, staging
from .layers import Layers
from .mirror import Mount, Shown
from .scratch import Scratch
from .terms import Tree

SHARED = "shared"  # The part of the scratch folder that the sandbox can read and write,
INSIDE = "/.review-loop"  # and where it finds it.
TEMPORARY = "/tmp/.review-loop"  # It holds only what `prepare` left in it.

# What root needs to work on other users' files, and to start a sandbox inside this one.
_ROOT_KEEPS = ("CHOWN", "DAC_OVERRIDE", "FOWNER", "SETUID", "SETGID", "SETFCAP")
_CAP_SYS_ADMIN = 1 << 21


class Bubblewrap(NamedTuple):
    program: str
    has_overlays: bool = True  # They came in 0.11. Before that, `programs/mount.py` mounts them.


class Access(NamedTuple):
    network: bool = False
    hidden: Sequence[str] = ()  # These paths are shown empty.
    reachable: Sequence[str] = ()  # Sockets, or folders of them, that can be connected to.
    lasting: Sequence[str] = ()  # Writes to these paths last.
    created: Sequence[str] = ()  # These folders are made if need be.
    # For a program that starts a sandbox of its own. The kernel lets that mount a /proc only if
    # ours is whole, and for root bubblewrap covers parts of a new one.
    processes: bool = False


def command_line(
    bubblewrap: Bubblewrap,
    tree: Tree,
    scratch: Scratch,
    env: Mapping[str, str],
    access: Access,
    layers: Layers | None = None,
) -> list[str]:
    """Returns the words to put before a command that will be started with `env`."""
    root = os.path.realpath(tree.root)
    os.makedirs(scratch.path(SHARED), exist_ok=True)
    writable = writable_folders(env)
    steps = mirror.Mirror(mirror.mounts(), root, [*writable, *_needed(env)]).plan(writable)
    around = [step for step in steps if not mirror.is_within(step.path, root)]
    project = [step for step in steps if mirror.is_within(step.path, root)]
    is_first_run = not (layers and layers.project_steps)
    if layers:
        project = layers.project_steps = layers.project_steps or project
    to_mount: list[str] = []  # These are the arguments of `programs/mount.py`.

    def overlay(folder: str, target: str) -> list[str]:
        built, layer = layers.of(folder) if layers else ("", "")
        if not bubblewrap.has_overlays:
            view = scratch.path("views", str(len(to_mount) // 3), "view")
            to_mount.extend([folder, built, layer])
            return ["--bind", view, target]
        sources = ["--overlay-src", folder]
        if built:
            sources += ["--overlay-src", built]
        if layer:
            return [*sources, "--overlay", f"{layer}/upper", f"{layer}/work", target]
        return [*sources, "--tmp-overlay", target]

    words = [bubblewrap.program, *_isolation(access)]
    for step in around:
        words += overlay(step.path, step.path) if step.shown is Shown.OVERLAY else _mount(step)
    words += overlay(layers.folder("tmp"), TEMPORARY) if layers else ["--tmpfs", TEMPORARY]
    # A later mount covers an earlier one, and the project may lie in a folder that is granted.
    words += ["--bind", scratch.path(SHARED), INSIDE, *_granted(access)]
    copies = _place_for_copies(project, scratch, layers)
    for step in project:
        if step.shown is Shown.OVERLAY:
            words += overlay(step.path, step.path)
        else:
            words += _beside_a_mount(step, copies + step.path.removeprefix(root), is_first_run)
    words += [*_hiding(access.hidden, scratch), "--chdir", root, "--"]
    if os.geteuid() == 0:  # An overlay's top gets a new mode, which would shut other users out.
        opening = f"chmod 1777 /tmp /var/tmp {TEMPORARY} 2>/dev/null"
        words += ["/bin/sh", "-c", f'{opening}; exec "$@"', "sh"]
    if tree.differs and is_first_run:
        staging.stage(tree, scratch.path(SHARED, "stage"), time.time_ns())
        rewrite = shlex.join(programs.command_line("rewrite", f"{INSIDE}/stage", root))
        words += ["/bin/sh", "-c", f'{rewrite} && exec "$@"', "sh"]
    if bubblewrap.has_overlays:
        return words
    return [*_mounting(bubblewrap, to_mount, scratch.path("views")), *words]


def writable_folders(env: Mapping[str, str]) -> list[str]:
    """Returns where tools keep their caches and temporary files."""
    paths = list(mirror.TEMPORARY_FOLDERS)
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
    if is_root:
        # Root needs no capability to change the kernel's settings, and needs one to stop a service
        # that runs as another user.
        words += ["--ro-bind", "/proc/sys", "/proc/sys", "--cap-add", "CAP_KILL"]
    return words


def _user_namespace() -> list[str]:
    """In one, root could no longer read other users' files. So root goes without, if it can."""
    with open("/proc/self/status", "rb") as status:
        capabilities = status.read().partition(b"CapEff:")[2].split()[0]
    if os.geteuid() == 0 and int(capabilities, 16) & _CAP_SYS_ADMIN:
        return []
    return ["--unshare-user"]


def _mount(step: Mount) -> list[str]:
    if step.shown is Shown.LINK:
        return ["--symlink", os.readlink(step.path), step.path]
    if step.shown is Shown.REBUILT:
        return ["--tmpfs", step.path]
    return ["--ro-bind-try", step.path, step.path]


def _place_for_copies(project: list[Mount], scratch: Scratch, layers: Layers | None) -> str:
    if not layers or project[0].shown is not Shown.REBUILT:
        return scratch.path("copies")
    if not layers.is_frozen:
        return layers.folder("copies")
    cloning.clone(layers.folder("copies"), scratch.path("copies"))
    return scratch.path("copies")


def _beside_a_mount(step: Mount, copy: str, is_first_run: bool) -> list[str]:
    """The project has a mount below it. The files beside that are copied, so they can change."""
    if step.shown is Shown.REBUILT:
        os.makedirs(copy, exist_ok=True)
        return ["--bind", copy, step.path]
    if step.shown is not Shown.LINK and not (
        os.path.isfile(step.path) and os.access(step.path, os.R_OK)
    ):
        return _mount(step)
    if is_first_run:
        shutil.copy2(step.path, copy, follow_symlinks=False)
    return []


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


def _mounting(bubblewrap: Bubblewrap, to_mount: list[str], views: str) -> list[str]:
    """A first bubblewrap gives the namespace, since AppArmor may allow one to no other program."""
    os.mkdir(views)
    namespace = [*_user_namespace(), "--cap-add", "ALL", "--die-with-parent"]
    view = ["--dev-bind", "/", "/", "--tmpfs", views]
    mount = programs.command_line("mount", views, *to_mount)
    return [bubblewrap.program, *namespace, *view, "--", *mount, "--"]
