"""The line endings that a tree's files had on disk.

Under `core.autocrlf` or an `eol` attribute, a file with LF and one with CRLF give the same blob,
and a checkout writes whichever the setting asks for. An index has the size that each file had on
disk, which tells the two apart. So the index of a starting tree is kept.
"""

from __future__ import annotations

import os
from contextlib import suppress

from ..core.records import digest
from ..system import files
from . import MAX_FILE_BYTES, Git, listing, names

KEPT_INDEXES = 6
_AT_A_TIME = 1000  # A command line holds only so many paths.


def _kept_index(git: Git, tree: str) -> str:
    name = digest(os.path.realpath(git.folder), tree)[:20]
    return os.path.join(git.env["GIT_OBJECT_DIRECTORY"], "info", "starts", name)


def keep_index(git: Git, tree: str) -> None:
    """Takes the index from `git`, which has just written the tree."""
    kept = _kept_index(git, tree)
    folder = os.path.dirname(kept)
    with suppress(FileNotFoundError):  # Another worktree may be tidying too.
        os.makedirs(folder, exist_ok=True)
        os.replace(git.env["GIT_INDEX_FILE"], kept)
        paths = [os.path.join(folder, name) for name in os.listdir(folder)]
        for path in sorted(paths, key=os.path.getctime)[:-KEPT_INDEXES]:
            files.remove(path)


def as_on_disk(git: Git, live: str, wanted: str) -> dict[str, bytes]:
    """Returns the text files to lay over a checkout of `wanted` in a folder that holds `live`.

    Of a tree that was no starting tree, each file gets the endings that it has in the folder.
    """
    if live == wanted:
        return {}
    kept = _kept_index(git, wanted)
    sizes = _sizes_of_files_written_since(git, kept) if os.path.exists(kept) else {}
    differing = names(git("diff-tree", "-r", "-z", "--name-only", "--diff-filter=M", live, wanted))
    found = {}
    for path in _converted(git, sorted({*sizes, *differing})):
        blob = git.read(f"{wanted}:{path}") or b""
        if not _could_be_converted(blob):
            continue
        with_crlf = blob.replace(b"\n", b"\r\n")
        if path in sizes:
            by_size = {len(blob): blob, len(with_crlf): with_crlf}
            if sizes[path] in by_size:
                found[path] = by_size[sizes[path]]
        elif now := git.read(f"{live}:{path}"):
            on_disk = files.read(os.path.join(git.folder, path), MAX_FILE_BYTES)
            if on_disk == now:
                found[path] = blob
            elif on_disk == now.replace(b"\n", b"\r\n"):
                found[path] = with_crlf
    return {path: data for path, data in found.items() if _needs_writing(git, path, data)}


def _converted(git: Git, paths: list[str]) -> list[str]:
    """Returns those whose endings git may change on the way in or out."""
    if git.maybe("config", "core.autocrlf").lower() not in ("", "false"):
        return paths
    told = names(git("check-attr", "-z", "--stdin", "text", "eol", stdin=listing(paths)))
    return list({path for path, value in zip(told[::3], told[2::3]) if value != "unspecified"})


def _could_be_converted(blob: bytes) -> bool:
    is_whole = len(blob) < MAX_FILE_BYTES
    return is_whole and b"\n" in blob and b"\r\n" not in blob and b"\0" not in blob


def _needs_writing(git: Git, path: str, data: bytes) -> bool:
    """A file that was only touched is right as it is. A stranger's tree may hold any name."""
    if {"..", ".git"} & set(path.lower().split("/")):
        return False
    return files.read(os.path.join(git.folder, path), len(data) + 1) != data


def _sizes_of_files_written_since(git: Git, index: str) -> dict[str, int]:
    then = git.using(GIT_INDEX_FILE=index)
    written = names(then("diff-files", "-z", "--name-only", "--ignore-submodules=all"))
    sizes = {}
    for start in range(0, len(written), _AT_A_TIME):
        wanted = [f":(literal){path}" for path in written[start : start + _AT_A_TIME]]
        # Each path is followed by five lines of facts, of which the last begins with the size.
        path, *rest = os.fsdecode(then("ls-files", "-z", "--debug", "--", *wanted)).split("\0")
        for facts_and_next_path in rest:
            *facts, next_path = facts_and_next_path.split("\n", 5)
            sizes[path] = int(facts[-1].split()[1])
            path = next_path
    return sizes
