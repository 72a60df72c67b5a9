"""Git's ignore rules and attributes as they stood at the start, so a change cannot rewrite them."""

from __future__ import annotations

import os
from collections.abc import Sequence

from ..core.trees import Start
from ..system import files
from . import Git, listing, names, trees

_EXCUSING = {
    ("linguist-generated", "set"),
    ("linguist-generated", "true"),
    ("linguist-vendored", "set"),
    ("linguist-vendored", "true"),
    ("diff", "unset"),  # `-diff`, and `binary`.
}


def ignored_at_start(git: Git, start: Start, paths: Sequence[str]) -> set[str]:
    if not paths:
        return set()
    rules = _files_named(".gitignore", git, start.rules_tree, paths)
    rules[".git/info/exclude"] = os.fsencode(start.local_ignores)
    own_file = git.maybe("config", "--path", "core.excludesFile")
    settings = [f"core.excludesFile={own_file}"] if own_file else []
    # With `./`, no name is read as pathspec magic.
    told = _ask(rules, settings, ["check-ignore"], ["./" + path for path in paths])
    return {path.removeprefix("./") for path in told}


def ignored_now(git: Git) -> list[str]:
    """A folder that is ignored whole is one entry, which ends in a slash."""
    return names(git("ls-files", "-z", "-o", "-i", "--exclude-standard", "--directory"))


def excused_by_attributes(git: Git, start: Start, paths: Sequence[str]) -> set[str]:
    rules = _files_named(".gitattributes", git, start.rules_tree, paths)
    signs = (b"linguist-", b"-diff", b"binary")
    if not any(sign in text for text in rules.values() for sign in signs):
        return set()
    attributes = sorted({name for name, _ in _EXCUSING})
    told = _ask(rules, [], ["check-attr", *attributes], paths)
    excused = set()
    for path, name, value in zip(told[::3], told[1::3], told[2::3]):
        if (name, value) in _EXCUSING:
            excused.add(path)
    return excused


def _files_named(name: str, git: Git, tree: str, paths: Sequence[str]) -> dict[str, bytes]:
    found = {}
    for folder in trees.folders_above(paths):
        path = os.path.join(folder, name)
        # A tree that someone crafted can have such names, and we are about to write them.
        if {"..", ".git"}.isdisjoint(path.lower().split("/")):
            if data := git.read(f"{tree}:{path}"):
                found[path] = data
    return found


def _ask(
    rules: dict[str, bytes], settings: list[str], command: list[str], paths: Sequence[str]
) -> list[str]:
    """Git reads rules only from a folder, so they are written into an empty repository."""
    import tempfile

    with tempfile.TemporaryDirectory(prefix="review-loop-") as folder:
        git = Git(folder, settings=tuple(settings))
        git("init", "-q", "--template=")
        for path, data in rules.items():
            files.write(os.path.join(folder, path), os.fsdecode(data))
        with git.started(*command, "-z", "--stdin") as process:  # Exit 1 means no match.
            return names(process.communicate(listing(list(paths)))[0])
