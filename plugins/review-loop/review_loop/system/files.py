"""Reading with a cap, writing atomically, and locks that die with their holder."""

from __future__ import annotations

import fcntl
import mmap
import os
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TextIO

from ..text import Refusal


def read(path: str, most: int = -1, from_end: bool = False) -> bytes | None:
    """Returns None unless it is a plain file: a FIFO would hang its reader."""
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    except (FileNotFoundError, NotADirectoryError):
        return None
    try:
        info = os.fstat(descriptor)
        if not stat.S_ISREG(info.st_mode):
            return None
        with open(descriptor, "rb", closefd=False) as file:
            file.seek(max(info.st_size - most, 0) if from_end else 0)
            return file.read(min(most, info.st_size + 1))
    finally:
        os.close(descriptor)


def lines_from_end(path: str) -> Iterator[bytes]:
    """However large the file, only the lines that are asked for are read."""
    if not os.path.getsize(path):
        return
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        end = len(data)
        while end > 0:
            start = data.rfind(b"\n", 0, end) + 1
            yield data[start:end]
            end = start - 1


def write(path: str, text: str, mode: int = 0o644) -> None:
    """A reader sees the old file or the new one. A link at `path` is replaced, not followed."""
    os.makedirs(os.path.dirname(path), exist_ok=True)
    draft = f"{path}.{os.urandom(4).hex()}.tmp"
    try:
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
            file.write(text.encode("utf-8", "surrogateescape"))
        os.replace(draft, path)
    finally:
        remove(draft)


def append(path: str, text: str) -> None:
    flags = os.O_WRONLY | os.O_CREAT | os.O_APPEND | os.O_NOFOLLOW | os.O_NONBLOCK
    with open(os.open(path, flags, 0o644), "wb") as file:
        file.write(text.encode("utf-8", "surrogateescape"))


def remove(path: str) -> None:
    with suppress(FileNotFoundError, NotADirectoryError):
        os.unlink(path)


def remove_folder(path: str) -> None:
    import shutil

    shutil.rmtree(path, ignore_errors=True)


def listed(folder: str) -> list[str]:
    return sorted(os.listdir(folder)) if os.path.isdir(folder) else []


def is_inside(path: str, folder: str) -> bool:
    return (os.path.realpath(path) + "/").startswith(os.path.realpath(folder).rstrip("/") + "/")


def which(program: str) -> str | None:
    """Relative entries of PATH are passed over: they would let a project supply the program."""
    folders = [folder for folder in os.get_exec_path() if os.path.isabs(folder)]
    paths = (os.path.join(folder, program) for folder in folders)
    return next((p for p in paths if os.path.isfile(p) and os.access(p, os.X_OK)), None)


def width_of(stream: TextIO) -> int:
    """Returns the columns of a terminal. Zero for a pipe, where nothing is wrapped."""
    if not stream.isatty():
        return 0
    return os.get_terminal_size(stream.fileno()).columns or 80


def user_path(variable: str, default: str, *names: str) -> str:
    base = os.environ.get(variable) or os.path.expanduser(f"~/{default}")
    return os.path.join(base, "review-loop", *names)


def wait_for_lock(descriptor: int, patience: float, shared: bool = False) -> bool:
    deadline = time.monotonic() + patience
    while True:
        try:
            fcntl.flock(descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
            return True
        except BlockingIOError:
            if time.monotonic() >= deadline:
                return False
            time.sleep(0.005)


def try_lock(path: str, patience: float = 0, shared: bool = False) -> int | None:
    """Returns a descriptor that holds the lock until it is closed, or None."""
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    if wait_for_lock(descriptor, patience, shared):
        return descriptor
    os.close(descriptor)
    return None


def is_locked(path: str, by_anyone: bool = False, patience: float = 0) -> bool:
    try:
        # On NFS, an exclusive lock needs a file that is open for writing.
        descriptor = os.open(path, os.O_RDWR if by_anyone else os.O_RDONLY)
    except FileNotFoundError:
        return False
    try:
        return not wait_for_lock(descriptor, patience, shared=not by_anyone)
    finally:
        os.close(descriptor)


@contextmanager
def locked(path: str, patience: float = 60) -> Iterator[None]:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    descriptor = try_lock(path, patience)
    if descriptor is None:
        raise Refusal("locked")
    try:
        yield
    finally:
        os.close(descriptor)
