"""Puts a folder back as it was, writing only what a run has changed."""

from __future__ import annotations

import os
import shutil
import stat
from collections.abc import Mapping
from contextlib import suppress

from . import cloning
from .programs.sweep import unlock


class Checkpoint:
    def __init__(self, folder: str, origins: Mapping[str, str], spare: str) -> None:
        """`origins` gives the source of each folder that was cloned into `folder`.

        A file that is still as it was cloned can be fetched again. Any other is saved in `spare`.
        """
        self._folder, self._origins, self._spare = folder, origins, spare
        self._entries: dict[str, os.stat_result] = {}  # A folder comes before what it holds.
        self._sources: dict[str, str] = {}  # A link's source is its target.
        os.mkdir(spare)
        self._record(folder, "")

    def _record(self, path: str, origin: str) -> None:
        info = self._entries[path] = os.lstat(path)
        if stat.S_ISDIR(info.st_mode):
            origin = self._origins.get(path, origin)
            for name in os.listdir(path):
                self._record(f"{path}/{name}", origin and f"{origin}/{name}")
        elif stat.S_ISLNK(info.st_mode):
            self._sources[path] = os.readlink(path)
        elif not stat.S_ISREG(info.st_mode):
            del self._entries[path]
        elif _is_clone_of(info, origin):
            self._sources[path] = origin
        else:
            self._sources[path] = f"{self._spare}/{len(self._sources)}"
            cloning.copy_file(path, self._sources[path])

    def restore(self) -> None:
        intact: set[str] = set()
        self._remove_changes(self._folder, intact)
        for path, info in self._entries.items():
            if path in intact:
                continue
            if stat.S_ISDIR(info.st_mode):
                os.mkdir(path, info.st_mode | stat.S_IRWXU)
            elif stat.S_ISLNK(info.st_mode):
                os.symlink(self._sources[path], path)
            else:
                with suppress(FileNotFoundError):  # It has gone from the project too.
                    cloning.copy_file(self._sources[path], path)
            with suppress(FileNotFoundError):
                self._entries[path] = os.lstat(path)

    def _remove_changes(self, path: str, intact: set[str]) -> None:
        """No link is followed, since a run may have put one in the place of a folder."""
        info, before = os.lstat(path), self._entries.get(path)
        if not stat.S_ISDIR(info.st_mode):
            if before and _stamp(info) == _stamp(before):
                intact.add(path)
            else:
                os.unlink(path)
        elif before and stat.S_ISDIR(before.st_mode):
            intact.add(path)
            if info.st_mode != before.st_mode | stat.S_IRWXU:
                os.chmod(path, before.st_mode | stat.S_IRWXU)
            for name in os.listdir(path):
                self._remove_changes(f"{path}/{name}", intact)
        else:
            unlock(path)
            shutil.rmtree(path)


def _stamp(info: os.stat_result) -> tuple[int, ...]:
    return info.st_ino, info.st_ctime_ns, info.st_mtime_ns, info.st_size


def _is_clone_of(info: os.stat_result, origin: str) -> bool:
    try:
        source = os.lstat(origin)
    except OSError:
        return False
    return all(
        getattr(source, a) == getattr(info, a) for a in ("st_mode", "st_size", "st_mtime_ns")
    )
