"""Reads the files of git trees, and makes one tree from others."""

from __future__ import annotations

import os
import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress

from ..text.messages import Refusal
from . import objects
from .command import Git, GitError, finish, listing

MAX_FILE_BYTES = 5 * 1024 * 1024
_FOLDER = "40000"
_KINDS = {_FOLDER: "tree", "160000": "commit"}

# Fixed, so that the same merge always gives the same tree, conflict markers included.
_NOBODY = {
    "GIT_AUTHOR_NAME": "review-loop",
    "GIT_AUTHOR_EMAIL": "review-loop@invalid",
    "GIT_AUTHOR_DATE": "@0 +0000",
    "GIT_COMMITTER_NAME": "review-loop",
    "GIT_COMMITTER_EMAIL": "review-loop@invalid",
    "GIT_COMMITTER_DATE": "@0 +0000",
}


class Blobs:
    """Reads any number of files through one process."""

    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        assert process.stdin and process.stdout
        self._process = process
        self._requests = process.stdin.fileno()
        self._answers = process.stdout

    def read(self, name: str, most: int = MAX_FILE_BYTES) -> bytes | None:
        """The start of a blob, by its id or as `tree:path`. None if there is no such file."""
        kind, data = self._object(name, most)
        return data if kind == b"blob" else None

    def entries(self, tree: str) -> dict[str, tuple[str, str]]:
        """The mode and the id of each name in a tree, which is given by its id."""
        kind, data = self._object(tree, sys.maxsize)
        if kind != b"tree":
            raise Refusal("snapshot-gone")
        entries = {}
        start = 0
        while start < len(data):
            end_of_name = data.index(b"\0", start)
            mode, _, name = os.fsdecode(data[start:end_of_name]).partition(" ")
            start = end_of_name + 1 + len(tree) // 2
            entries[name] = (mode.lstrip("0"), data[end_of_name + 1 : start].hex())
        return entries

    def _object(self, name: str, most: int) -> tuple[bytes, bytes]:
        """Its kind and the start of its content. Both are empty if there is no such object."""
        # Git takes `./` and `../` from the current folder, and dies if they leave the project.
        if not name or "\n" in name or "\0" in name or ":../" in name + "/" or ":./" in name:
            return b"", b""
        with suppress(BrokenPipeError):
            os.write(self._requests, os.fsencode(name) + b"\n")
        answer = self._answers.readline()
        if not answer:  # Git has died, as it does when a partial clone cannot fetch.
            raise GitError("cat-file", self._process.communicate()[1])
        kind, _, size = answer.strip().partition(b" ")
        if not size.isdigit():
            return b"", b""
        data = self._answers.read(min(int(size), most))
        left = int(size) - len(data) + 1  # Git ends each answer with a line feed.
        while left and (skipped := self._answers.read(min(left, 1 << 20))):
            left -= len(skipped)
        return kind, data

    def text(self, tree: str, path: str) -> str:
        """Empty if there is no such file."""
        return (self.read(f"{tree}:{path}") or b"").decode("utf-8", "replace")


@contextmanager
def blobs(git: Git) -> Iterator[Blobs]:
    asked = "--batch=%(objecttype) %(objectsize)"
    with git.using(GIT_INDEX_FILE="").started("cat-file", asked) as process:
        yield Blobs(process)


def read(git: Git, tree: str, path: str) -> bytes | None:
    with blobs(git) as reader:
        return reader.read(f"{tree}:{path}")


def sizes(git: Git, ids: Sequence[str]) -> dict[str, int]:
    if not ids:
        return {}
    asked = "".join(id + "\n" for id in ids).encode()
    told = git("cat-file", "--batch-check=%(objectsize)", stdin=asked).split(b"\n")
    return {id: int(size) for id, size in zip(ids, told) if size.isdigit()}


def folders_above(paths: Iterable[str]) -> list[str]:
    """Every folder above the files, outermost first. The root is the empty name."""
    found = {""}
    for path in paths:
        while (path := path.rstrip("/").rpartition("/")[0]) not in found:
            found.add(path)
    return sorted(found, key=lambda folder: (len(folder), folder))


def check_out(git: Git, tree: str, folder: str) -> None:
    """Write a tree's files into a folder of ours."""
    os.makedirs(folder)
    with objects.new_index(git) as indexed:
        indexed("read-tree", tree)
        indexed.using(GIT_LFS_SKIP_SMUDGE="1")("checkout-index", "-a", f"--prefix={folder}/")


def with_files(git: Git, tree: str, replaced: Iterable[tuple[str, str, str]]) -> str:
    """The tree with other versions of some files, each as path, mode and blob. No blob removes.

    Only the folders above those files are read and written, however large the tree is.
    """
    with blobs(git) as reader, git.started("mktree", "-z", "--batch", "--missing") as writer:
        return _rewritten(reader, writer, tree, list(replaced)) or git.text("mktree")


def _rewritten(
    reader: Blobs, writer: subprocess.Popen[bytes], tree: str, replaced: list[tuple[str, str, str]]
) -> str:
    """Empty for a folder in which nothing is left."""
    entries = reader.entries(tree) if tree else {}
    below: dict[str, list[tuple[str, str, str]]] = {}
    for path, mode, blob in replaced:
        name, slash, rest = path.partition("/")
        if slash:
            below.setdefault(name, []).append((rest, mode, blob))
        elif blob or entries.get(name, ("", ""))[0] != _FOLDER:
            entries[name] = (mode, blob)
    for name, inner in below.items():
        mode, id = entries.get(name, ("", ""))
        if new := _rewritten(reader, writer, id if mode == _FOLDER else "", inner):
            entries[name] = (_FOLDER, new)
        elif mode == _FOLDER:
            del entries[name]
    lines = []
    for name, (mode, id) in entries.items():
        if id:
            lines.append(f"{mode} {_KINDS.get(mode, 'blob')} {id}\t{name}")
    if not lines:
        return ""
    assert writer.stdin and writer.stdout
    writer.stdin.write(listing([*lines, ""]))
    writer.stdin.flush()
    return writer.stdout.readline().decode().strip() or finish(writer, "mktree")[0].decode()


def merged(git: Git, shared: str, ours: str, theirs: str) -> str:
    """A three-way merge, with conflicts left as markers. Empty before git 2.38, which cannot."""
    if shared in (ours, theirs):
        return theirs if shared == ours else ours
    git = git.using("commit.gpgSign=false", **_NOBODY)
    try:
        parent = git.text("commit-tree", "-m", "shared", shared)
        sides = [git.text("commit-tree", "-m", "side", "-p", parent, t) for t in (ours, theirs)]
    except GitError:
        return ""
    with git.started("merge-tree", "--write-tree", *sides) as process:
        told = process.communicate()[0]
    has_result = process.returncode in (0, 1)  # 1 is a merge with conflicts.
    return told.partition(b"\n")[0].decode() if has_result else ""
