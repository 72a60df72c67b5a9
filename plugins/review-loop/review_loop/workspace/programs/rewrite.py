"""Turns a throwaway view of the project into another tree. Usage: rewrite.py STAGE ROOT

STAGE holds `files/`, to be laid over ROOT, and two NUL-separated lists of paths in ROOT:
`remove`, which go first, and `prune`, folders that go if that leaves them empty.
"""

from __future__ import annotations

import os
import stat
import sys


def rewrite(stage: str, root: str) -> None:
    for path in _listed(stage, "remove", root):
        if path.endswith(".py"):
            _remove_bytecode(path)
        _remove(path)
    for folder in reversed(_listed(stage, "prune", root)):
        # Python would import an empty folder as a package.
        if _is_real_folder(folder) and not os.listdir(folder) and not os.path.ismount(folder):
            os.rmdir(folder)
    _lay(os.path.join(stage, "files"), root)


def _listed(stage: str, name: str, root: str) -> list[str]:
    with open(os.path.join(stage, name), "rb") as file:
        paths = os.fsdecode(file.read()).split("\0")[:-1]
    return [os.path.join(root, path) for path in paths]


def _is_real_folder(path: str) -> bool:
    """A link anywhere on the way could lead out of the view."""
    return os.path.isdir(path) and os.path.realpath(path) == path


def _remove(path: str) -> None:
    if not _is_real_folder(os.path.dirname(path)) or not os.path.lexists(path):
        return
    if not _is_real_folder(path):
        os.unlink(path)
        return
    for name in os.listdir(path):
        _remove(os.path.join(path, name))
    os.rmdir(path)


def _remove_bytecode(source: str) -> None:
    """Python trusts a .pyc whose size and whole-second time match, and some kinds always."""
    folder, name = os.path.split(source)
    cache = os.path.join(folder, "__pycache__")
    if not _is_real_folder(cache):
        return
    for compiled in os.listdir(cache):
        if compiled.startswith(name.removesuffix("py")):
            _remove(os.path.join(cache, compiled))
    if not os.listdir(cache):
        os.rmdir(cache)


def _lay(source: str, target: str) -> None:
    info = os.lstat(source)
    if stat.S_ISLNK(info.st_mode):
        os.symlink(os.readlink(source), target)
    elif stat.S_ISDIR(info.st_mode):
        if not _is_real_folder(target):
            _remove(target)
            os.mkdir(target)
        for name in os.listdir(source):
            _lay(os.path.join(source, name), os.path.join(target, name))
    else:
        with open(source, "rb") as original, open(target, "xb") as copy:
            while chunk := original.read(1 << 20):
                copy.write(chunk)
        os.chmod(target, stat.S_IMODE(info.st_mode))
        os.utime(target, ns=(info.st_atime_ns, info.st_mtime_ns))


if __name__ == "__main__":
    rewrite(sys.argv[1], sys.argv[2])
