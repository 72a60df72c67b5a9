"""Reads the files of git trees, and makes one tree from others."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress

from . import objects
from .command import Git, GitError, listing

MAX_FILE_BYTES = 5 * 1024 * 1024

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
        # Git takes `./` and `../` from the current folder, and dies if they leave the project.
        if not name or "\n" in name or "\0" in name or ":../" in name + "/" or ":./" in name:
            return None
        with suppress(BrokenPipeError):
            os.write(self._requests, os.fsencode(name) + b"\n")
        answer = self._answers.readline()
        if not answer:  # Git has died, as it does when a partial clone cannot fetch.
            raise GitError("cat-file", self._process.communicate()[1])
        kind, _, size = answer.strip().partition(b" ")
        if not size.isdigit():
            return None
        data = self._answers.read(min(int(size), most))
        left = int(size) - len(data) + 1  # Git ends each answer with a line feed.
        while left and (skipped := self._answers.read(min(left, 1 << 20))):
            left -= len(skipped)
        return data if kind == b"blob" else None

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


@contextmanager
def _scratch_index(git: Git, tree: str) -> Iterator[Git]:
    with objects.new_index(git) as plain:
        indexed = plain.using(GIT_LFS_SKIP_SMUDGE="1")
        indexed("read-tree", tree)
        yield indexed


def check_out(git: Git, tree: str, folder: str) -> None:
    """Write a tree's files into a folder of ours."""
    os.makedirs(folder)
    with _scratch_index(git, tree) as indexed:
        indexed("checkout-index", "-a", f"--prefix={folder}/")


def with_files(git: Git, tree: str, replaced: Iterable[tuple[str, str, str]]) -> str:
    """The tree with other versions of some files, each as path, mode and blob. No blob removes."""
    lines = []
    for path, mode, blob in replaced:
        lines.append(f"{mode} {blob}\t{path}" if blob else f"0 {'0' * len(tree)}\t{path}")
    with _scratch_index(git, tree) as indexed:
        indexed("update-index", "-z", "--replace", "--index-info", stdin=listing(lines))
        return indexed.text("write-tree", "--missing-ok")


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
