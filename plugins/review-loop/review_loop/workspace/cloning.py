"""Copies the project's folder, by copy-on-write where the file system has it."""

from __future__ import annotations

import fcntl
import os
import shutil
import sys
from contextlib import suppress

from ..system import processes

_FICLONE = 0x40049409  # Linux: Btrfs, XFS, ZFS and bcachefs.


def clone(source: str, target: str) -> None:
    """Modes and times are kept, so that build caches stay warm."""
    if sys.platform == "darwin" and _clone_on_apfs(source, target):
        return
    _copy_folder(source, target)


def _clone_on_apfs(source: str, target: str) -> bool:
    """One call clones a whole folder, or else creates nothing."""
    import ctypes

    failed = ctypes.CDLL(None).clonefile(os.fsencode(source), os.fsencode(target), 0)
    return not failed


def _copy_folder(source: str, target: str) -> None:
    if processes.halt.is_set():
        raise processes.Halted
    os.mkdir(target)
    for entry in list(os.scandir(source)):
        copy = os.path.join(target, entry.name)
        # What has gone, or cannot be read, is of no use in the project either.
        with suppress(FileNotFoundError, PermissionError):
            if entry.is_symlink():
                os.symlink(os.readlink(entry.path), copy)
            elif entry.is_dir():
                _copy_folder(entry.path, copy)
            elif entry.is_file():
                copy_file(entry.path, copy)
    shutil.copystat(source, target)


def copy_file(source: str, target: str) -> None:
    if sys.platform == "darwin" and _clone_on_apfs(source, target):
        return
    with open(source, "rb") as original, open(target, "wb") as copy:
        is_cloned = False
        if sys.platform == "linux":
            with suppress(OSError):
                is_cloned = fcntl.ioctl(copy, _FICLONE, original.fileno()) == 0
        if not is_cloned:
            shutil.copyfileobj(original, copy)
    shutil.copystat(source, target)
