"""Checks out a git tree, and makes one tree from others."""

from __future__ import annotations

import os
import subprocess
import sys
from collections.abc import Iterable

from ..text import Refusal
from . import Git, GitError, finish, listing, objects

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


def folders_above(paths: Iterable[str]) -> list[str]:
    """Returns every folder above the files, outermost first. The root is the empty name."""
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
    with git.started("mktree", "-z", "--batch", "--missing") as writer:
        return _rewritten(git, writer, tree, list(replaced)) or git.text("mktree")


def _rewritten(
    git: Git, writer: subprocess.Popen[bytes], tree: str, replaced: list[tuple[str, str, str]]
) -> str:
    """Returns nothing for a folder in which nothing is left."""
    entries = _entries(git, tree) if tree else {}
    below: dict[str, list[tuple[str, str, str]]] = {}
    for path, mode, blob in replaced:
        name, slash, rest = path.partition("/")
        if slash:
            below.setdefault(name, []).append((rest, mode, blob))
        elif blob or entries.get(name, ("", ""))[0] != _FOLDER:
            entries[name] = (mode, blob)
    for name, inner in below.items():
        mode, id = entries.get(name, ("", ""))
        if new := _rewritten(git, writer, id if mode == _FOLDER else "", inner):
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


def _entries(git: Git, tree: str) -> dict[str, tuple[str, str]]:
    """Returns the mode and the id of each name in a tree, which is given by its id."""
    data = git.read(tree, sys.maxsize, kind=b"tree")
    if data is None:
        raise Refusal("snapshot-gone")
    entries = {}
    start = 0
    while start < len(data):
        end_of_name = data.index(b"\0", start)
        mode, _, name = os.fsdecode(data[start:end_of_name]).partition(" ")
        start = end_of_name + 1 + len(tree) // 2
        entries[name] = (mode.lstrip("0"), data[end_of_name + 1 : start].hex())
    return entries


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
