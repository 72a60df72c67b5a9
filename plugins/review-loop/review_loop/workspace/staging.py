"""Sets out what turns the live tree into the wanted one, for `programs/rewrite.py` to apply."""

from __future__ import annotations

import os
from pathlib import Path

from ..git import Git, finish, listing, names
from ..git.changes import Entry
from ..system import files
from ..text import say
from ..text.safe import one_line
from .terms import NoResult, Tree

SECOND = 10**9
_ABSENT, _FOLDER, _SUBMODULE = "000000", "040000", "160000"


def stage(tree: Tree, folder: str, time_ns: int) -> None:
    """Files that differ are dated `time_ns` or later, so that every build tool sees an edit."""
    remove = [*tree.left_out, *tree.replaced]
    prune = {str(folder) for path in tree.left_out for folder in Path(path).parents} - {"."}
    written = []
    for entry in _differences(tree):
        if entry.mode == _FOLDER:
            continue
        if entry.old_mode == _FOLDER and entry.mode == _ABSENT:
            prune.add(entry.path)
        elif entry.mode == _SUBMODULE:
            _require_unused_submodule(tree.root, entry)
        else:
            remove.append(entry.path)
            if entry.mode != _ABSENT:
                written.append(entry)
    laid = os.path.join(folder, "files")
    os.makedirs(laid)
    Path(folder, "remove").write_bytes(listing(remove))
    Path(folder, "prune").write_bytes(listing(sorted(prune)))
    if written:
        git = tree.git.using(GIT_INDEX_FILE=f"{folder}/index")
        if any(os.path.basename(path) == ".gitattributes" for path in remove):
            git = _with_wanted_attributes(git, tree.wanted, laid)
        _check_out(git, written, laid)
    for entry in written:
        _date(os.path.join(laid, entry.path), os.path.join(tree.root, entry.path), time_ns)
    for path, content in tree.replaced.items():
        staged = Path(laid, path)
        # A link in the wanted tree could lead the write out of our folder.
        if staged.parent.resolve() == Path(laid).resolve() / os.path.dirname(path):
            staged.parent.mkdir(parents=True, exist_ok=True)
            like = staged if staged.is_file() else Path(tree.root, path)
            mode = like.stat().st_mode & 0o777 if like.is_file() else 0o644
            files.write(str(staged), content.decode("utf-8", "surrogateescape"), mode)
            _date(str(staged), os.path.join(tree.root, path), time_ns)


def _differences(tree: Tree) -> list[Entry]:
    if tree.wanted == tree.live:
        return []
    flags = ("-r", "-t", "-z", "--no-renames", "--ignore-submodules=none")
    fields = names(tree.git("diff-tree", *flags, tree.live, tree.wanted))
    entries = []
    for header, path in zip(fields[::2], fields[1::2]):
        # A tree from a stranger can hold names that git itself would never check out.
        if {"", ".", "..", ".git"} & set(path.lower().split("/")):
            raise NoResult(say("workspace-unsafe-path", path=one_line(path)))
        live_mode, wanted_mode, live_id, wanted_id, _ = header.lstrip(":").split()
        entries.append(Entry(path, live_id, wanted_id, live_mode, wanted_mode))
    return entries


def _require_unused_submodule(root: str, entry: Entry) -> None:
    """Its files are in neither tree, so we can show them only as they are."""
    is_checked_out = os.path.lexists(os.path.join(root, entry.path, ".git"))
    if is_checked_out or entry.old_mode != _SUBMODULE:
        raise NoResult(say("workspace-submodule", path=one_line(entry.path)))


def _with_wanted_attributes(git: Git, wanted: str, empty_folder: str) -> Git:
    """`checkout-index` reads attributes from the index only where the working tree has none."""
    git("read-tree", wanted)
    places = {"GIT_DIR": git.text("rev-parse", "--absolute-git-dir"), "GIT_WORK_TREE": empty_folder}
    return Git(empty_folder, {**git.env, **places}, git.settings)


def _check_out(git: Git, entries: list[Entry], folder: str) -> None:
    """Git writes the files, so that line endings and smudge filters apply as in a checkout."""
    lines = [f"{entry.mode} {entry.blob}\t{entry.path}" for entry in entries]
    git("update-index", "-z", "--index-info", stdin=listing(lines))
    paths = listing([entry.path for entry in entries])
    with git.started("checkout-index", "-z", "--stdin", f"--prefix={folder}/") as process:
        _, warnings = finish(process, "checkout-index", paths)
    # After a filter that fails and is not marked as required, git writes the raw blob and exits 0.
    if b"error: " in warnings:
        raise NoResult(say("workspace-not-ready", error=one_line(os.fsdecode(warnings))))


def _date(staged: str, live: str, time_ns: int) -> None:
    """The time is never in the live file's second, as some caches compare only seconds."""
    if os.path.isfile(live):
        next_second = (os.stat(live).st_mtime_ns // SECOND + 1) * SECOND
        time_ns = max(time_ns, next_second)
    os.utime(staged, ns=(time_ns, time_ns), follow_symlinks=False)
