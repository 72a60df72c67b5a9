"""Plans a view of the whole file system that is made of overlays.

An overlay throws writes away, and a Unix socket cannot be reached through one, as it can through a
read-only bind. But the kernel refuses an overlay of a folder that has a mount below it. Such a
folder is rebuilt from its entries, each of which is shown in turn.
"""

from __future__ import annotations

import os
import re
import stat
from collections.abc import Iterable

from ..core.records import NamedTuple, Word

TEMPORARY_FOLDERS = ("/tmp", "/var/tmp")
_SANDBOX_OWN = ("/proc", "/dev", "/sys")
_SYSTEM = ("/usr", "/etc", "/boot", "/snap")  # Packages' files: nobody listens there.
_LOCAL = "ext2 ext3 ext4 xfs btrfs zfs f2fs bcachefs tmpfs overlay".split()
# These cannot hold a live socket, and most cannot be under an overlay.
_SOCKETLESS = "vfat exfat squashfs iso9660 cifs drvfs 9p".split()
_CROWDED = 300  # Each entry of a rebuilt folder costs a mount.


class Shown(Word):
    OVERLAY = "overlay"
    READ_ONLY = "read_only"
    REBUILT = "rebuilt"  # An empty folder, which the later steps fill.
    LINK = "link"


class Mount(NamedTuple):
    shown: Shown
    path: str


def mounts() -> dict[str, str]:
    """Returns the type of the file system at each mount point."""
    found = {}
    with open("/proc/self/mountinfo", "rb") as table:
        for line in table:
            fields = line.split(b" ")
            point = re.sub(rb"\\([0-7]{3})", lambda octal: bytes([int(octal[1], 8)]), fields[4])
            found[os.fsdecode(point)] = os.fsdecode(fields[fields.index(b"-") + 1])
    return found


def is_within(path: str, folder: str) -> bool:
    """By name alone: a look at a dead network mount would hang."""
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def _with_parents(paths: Iterable[str]) -> set[str]:
    found = set()
    for path in paths:
        while path not in found:
            found.add(path)
            path = os.path.dirname(path)
    return found


class Mirror:
    def __init__(self, types: dict[str, str], root: str, needed: Iterable[str]) -> None:
        """`root` is shown whole. Elsewhere, what is costly or risky is shown only if `needed`."""
        self._types, self._root = types, root
        self._needed = _with_parents([root, *needed])
        self._above_a_mount = _with_parents(map(os.path.dirname, types))
        self._steps: list[Mount] = []

    def plan(self, writable: Iterable[str]) -> list[Mount]:
        """Each `writable` folder gets an overlay of its own.

        A write first copies the folders above it, up to the overlay's top, and in a user namespace
        that fails at any folder that belongs to someone else.
        """
        self._rebuild("/")
        for folder in sorted({self._root, *writable}):
            if all(step.path != folder for step in self._steps):
                self._steps = [step for step in self._steps if not is_within(step.path, folder)]
                self._show_folder(folder)
        return self._steps

    def _show_folder(self, folder: str) -> None:
        if self._types.get(folder) in _SOCKETLESS and not is_within(self._root, folder):
            self._steps.append(Mount(Shown.READ_ONLY, folder))
        elif folder not in self._above_a_mount and folder != "/run":
            self._steps.append(Mount(Shown.OVERLAY, folder))
        elif folder in _SYSTEM:
            self._steps.append(Mount(Shown.READ_ONLY, folder))
        else:
            self._steps.append(Mount(Shown.REBUILT, folder))
            self._rebuild(folder)

    def _rebuild(self, folder: str) -> None:
        try:
            names = sorted(os.listdir(folder))
        except OSError:  # A folder such as /home may let us through, and not let us list it.
            inside = [path for path in self._needed if os.path.dirname(path) == folder]
            names = sorted(map(os.path.basename, inside))
        is_crowded = len(names) > _CROWDED and folder != os.path.realpath(os.path.expanduser("~"))
        for name in names:
            path = os.path.join(folder, name)
            if self._is_wanted(path, is_crowded):
                self._show(path)

    def _is_wanted(self, path: str, is_crowded: bool) -> bool:
        if path in _SANDBOX_OWN:
            return False
        if path in self._needed or is_within(path, self._root):
            return True
        if path in self._types and self._types[path] not in _LOCAL:
            return False  # A network or FUSE mount may hang whoever touches it.
        folder = os.path.dirname(path)
        if is_within(folder, "/run") or folder in TEMPORARY_FOLDERS:
            # Here are services' secrets, and files that come and go while we plan.
            return folder == "/run" and os.path.islink(path)
        return not is_crowded

    def _show(self, path: str) -> None:
        try:
            mode = os.lstat(path).st_mode
        except OSError:
            return
        if stat.S_ISLNK(mode):
            self._steps.append(Mount(Shown.LINK, path))
        elif stat.S_ISREG(mode):
            self._steps.append(Mount(Shown.READ_ONLY, path))
        elif stat.S_ISDIR(mode) and os.access(path, os.X_OK):
            self._show_folder(path)
