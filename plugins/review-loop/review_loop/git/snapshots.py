"""The working tree as a git tree, made without touching the person's index, objects or files.

`git add -A` on a copy of the index would not do. It misses files that are marked unchanged, and
fails on an unreadable file, a sparse checkout or a nested repository with no commit.
"""

from __future__ import annotations

import os
import re
import stat
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial

from ..core.records import digest
from ..core.trees import PrivateEdit, Skipped, Snapshot
from ..core.vocabulary import AGENT_WORKTREES, SkipReason
from ..text import Refusal
from . import MAX_FILE_BYTES, Git, GitError, finish, line_endings, listing, names, trees
from .objects import is_outside_git, new_index
from .project import Project, own_patterns

MAX_UNTRACKED = 200_000
# Bytes, for about 20,000 files. To write such an index twice takes longer than to rewrite the few
# folders that have changed.
LARGE_INDEX = 2_000_000
# Caches, and the files that editors keep beside an open one. They are no part of a change while
# they are untracked, whether or not the project ignores them.
LITTER = (
    *"__pycache__/ .pytest_cache/ .mypy_cache/ .ruff_cache/ .hypothesis/ .tox/ .coverage".split(),
    *".nyc_output/ node_modules/ .venv/ .DS_Store .jj/".split(),
    *".*.sw[a-p] .sw[a-p] .*.un~ *~ .#* [#]*# .*.kate-swp *___jb_tmp___ *___jb_old___".split(),
    f"**/{AGENT_WORKTREES}",
)
_LISTED = ("ls-files", "-z", "-v")
_EDITED = ("diff-files", "-z", "--no-renames", "--ignore-submodules=all")


def take(
    project: Project, git: Git, reviews_dir: str, nested_at_start: Collection[str] | None = None
) -> Snapshot:
    """Given the repositories that were nested at the start, a new one counts as plain files."""
    try:
        return _take(project, git, reviews_dir, nested_at_start)
    except GitError as error:
        # A required clean filter that is not installed is fatal unless it is switched off.
        keys = git.maybe("config", "--name-only", "--get-regexp", r"^filter\..*\.required$")
        if not keys or not ("filter" in error.stderr or "hung up" in error.stderr):
            raise
        switched_off = []
        for key in keys.split("\n"):
            name = key.removesuffix(".required")
            switched_off += [f"{name}.required=false", f"{name}.process=", f"{name}.clean="]
        return _take(project, git.using(*switched_off), reviews_dir, nested_at_start)


def of_index(git: Git, index: str) -> str:
    with _index_copy(git, index) as copy:
        return copy.text("write-tree")


def untracked(git: Git) -> set[str]:
    """Outside git, every file."""
    if is_outside_git(git):
        return set(names(git("ls-files", "-z")))
    return set(names(git("ls-files", "-z", "-o", "--exclude-standard")))


@contextmanager
def _index_copy(git: Git, index: str) -> Iterator[Git]:
    """The copy keeps the index's time, by which git finds edits made within one tick of it."""
    with new_index(git) as indexed:
        copy = indexed.env["GIT_INDEX_FILE"]
        with suppress(FileNotFoundError), open(index, "rb") as source:
            info = os.fstat(source.fileno())
            with open(copy, "wb") as target:
                target.writelines(iter(partial(source.read, 1 << 18), b""))
            os.utime(copy, ns=(info.st_atime_ns, info.st_mtime_ns))
        yield indexed
        if is_outside_git(git) and os.path.exists(copy):
            os.replace(copy, index)  # There it is ours, and spares the next run.


def _take(
    project: Project, plain: Git, reviews_dir: str, nested_at_start: Collection[str] | None
) -> Snapshot:
    index = os.path.join(plain.env.get("GIT_DIR") or project.git_dir, "index")
    ignored = [f"--exclude={pattern}" for pattern in (*LITTER, *own_patterns(reviews_dir))]
    is_start, is_large = nested_at_start is None, _is_large(index)
    # One process lists both the new and the tracked files, unless that would take it too long.
    list_new = [*_LISTED, "-o", "--exclude-standard", *ignored]
    if not is_large:
        list_new.append("-s")
    with _index_copy(plain, index) as git:
        # The scans run side by side. Each is a pass over every file of the project.
        with git.started(*list_new) as new_files, git.started(*_EDITED) as edits:
            unusual = _unusual(git(*_LISTED, "-s")) if is_large else []
            # At a start, and outside git, the index is kept, and so has to be brought up to date.
            may_spare_index = is_large and not (is_start or is_outside_git(git))
            index_tree = git.maybe("write-tree", "--missing-ok") if may_spare_index else ""
            listed, warnings = finish(new_files, "ls-files")
            candidates, submodules, flagged = _sorted_out(git, unusual + _unusual(listed))
            fields = names(git(*_EDITED) if flagged else finish(edits, "diff-files")[0])
        edited = {}
        gone = []
        for facts, path in zip(fields[::2], fields[1::2]):
            mode_in_index, _, blob_in_index, _, status = facts.removeprefix(":").split()
            edited[path] = (mode_in_index, blob_in_index)
            if status == "D":
                gone.append(path)
        if nested_at_start is not None:
            candidates = _with_new_repositories(project.root, candidates, nested_at_start, ignored)
        if len(candidates) > MAX_UNTRACKED:
            raise Refusal("too-many-untracked", most=MAX_UNTRACKED)

        aside = _closed_folders(warnings)
        add = []
        for path in sorted({*edited, *candidates, *submodules}.difference(gone)):
            skipped = _obstacle(project.root, path, path in submodules)
            if skipped:
                aside.append(skipped)
            if not skipped or path in submodules:
                add.append(path)
        if index_tree:
            known = {path: (path, *edited[path]) for path in add if path in edited}
            removed = [(path, "", "") for path in (*gone, *known)]
            tree = trees.with_files(git, index_tree, [*removed, *_stored(git, add, known.values())])
        else:
            _update_index(git, gone, add)
            tree = git.text("write-tree", "--missing-ok")
        private = [PrivateEdit(path, *edited[path]) for path in edited if path in flagged]
        snapshot = Snapshot(tree, tuple(aside), private=_really_private(git, tree, private))
        if is_start and not is_outside_git(git):
            line_endings.keep_index(git, tree)
        return snapshot


def _is_large(index: str) -> bool:
    return os.path.exists(index) and os.path.getsize(index) > LARGE_INDEX


def _update_index(git: Git, gone: list[str], add: list[str]) -> None:
    if gone:
        git("update-index", "-z", "--force-remove", "--stdin", stdin=listing(gone))
    if add:
        git("update-index", "-z", "--add", "--remove", "--replace", "--stdin", stdin=listing(add))


def _stored(
    git: Git, paths: list[str], known: Iterable[tuple[str, str, str]]
) -> list[tuple[str, str, str]]:
    """Stores the files through an index of their own, and gives each as path, mode and blob.

    It starts with their earlier versions, on which their line endings and modes can depend.
    """
    with new_index(git) as small:
        earlier = [f"{mode} {blob}\t{path}" for path, mode, blob in known if blob.strip("0")]
        small("update-index", "-z", "--index-info", stdin=listing(earlier))
        _update_index(small, [], paths)
        stored = []
        for entry in names(small("ls-files", "-z", "-s")):
            facts, _, path = entry.partition("\t")
            mode, blob, _ = facts.split()
            stored.append((path, mode, blob))
        return stored


def _really_private(git: Git, tree: str, flagged: list[PrivateEdit]) -> tuple[PrivateEdit, ...]:
    """Those of the flagged files that the person has edited, and means to keep to themselves."""
    if not flagged:
        return ()
    for setting in ("core.ignoreStat", "core.sparseCheckout"):
        # Under these, it is git that sets the flags. The last value is our own.
        if git.maybe("config", "--bool", "--get-all", setting).split()[-2:-1] == ["true"]:
            return ()
    now = git.text("--literal-pathspecs", "ls-tree", tree, "--", *(each.path for each in flagged))
    return tuple(each for each in flagged if each.blob not in now)


def _closed_folders(warnings: bytes) -> list[Skipped]:
    if not warnings:
        return []
    closed = re.findall(rb"could not open directory '(.*)/'", warnings)
    return [Skipped(os.fsdecode(folder), SkipReason.UNREADABLE) for folder in closed]


def _with_new_repositories(
    root: str, paths: list[str], nested_at_start: Collection[str], ignored: list[str]
) -> list[str]:
    """Git lists a nested repository as one folder. A scaffolder's new one is the task's work."""
    found = []
    for path in paths:
        is_new_repository = path.endswith("/") and path.rstrip("/") not in nested_at_start
        if not is_new_repository or os.path.isfile(f"{root}/{path}.git"):
            found.append(path)
            continue
        inner = Git(f"{root}/{path}")("ls-files", "-z", "-co", "--exclude-standard", *ignored)
        found += [path + name for name in names(inner)]
    return found


def _unusual(listed: bytes) -> list[tuple[bytes, bytes, bytes]]:
    """The tag, mode and path of all but tracked files with no flag. A new file has only a path."""
    return re.findall(rb"\0(?!H 1[02])(?:\? |(.) (\d+) [^\t]*\t)([^\0]*)", b"\0" + listed)


def _sorted_out(
    git: Git, unusual: list[tuple[bytes, bytes, bytes]]
) -> tuple[list[str], set[str], set[str]]:
    """Returns the new files, the submodules, and the files that git trusted and now looks at."""
    new, assumed, skipped, submodules = [], [], [], set()
    for tag, mode, name in unusual:
        path = os.fsdecode(name)
        if not tag:
            new.append(path)
            continue
        if tag in b"hs":
            assumed.append(path)
        if tag in b"Ss" and os.path.lexists(f"{git.folder}/{path}"):
            skipped.append(path)
        if mode == b"160000" and os.path.lexists(f"{git.folder}/{path}/.git"):
            submodules.add(path)
    for flag, flagged in (("--no-assume-unchanged", assumed), ("--no-skip-worktree", skipped)):
        if flagged:
            git("update-index", "-z", flag, "--stdin", stdin=listing(flagged))
    return new, submodules, {*assumed, *skipped}


def _obstacle(root: str, path: str, is_submodule: bool) -> Skipped | None:
    """Returns why a path cannot go into the tree as it is."""
    full = os.path.join(root, path)
    if is_submodule or path.endswith("/"):
        return _nested(full, path.rstrip("/"), is_submodule)
    try:
        info = os.lstat(full)
    except PermissionError:
        return Skipped(path, SkipReason.UNREADABLE)
    except OSError:
        return None  # The file has gone since it was listed.
    stamp = f"{info.st_size}:{info.st_mtime_ns}"
    if stat.S_ISLNK(info.st_mode):
        return None
    if not stat.S_ISREG(info.st_mode):
        return Skipped(path, SkipReason.SPECIAL, stamp)
    if not os.access(full, os.R_OK):
        return Skipped(path, SkipReason.UNREADABLE, stamp)
    if info.st_size > MAX_FILE_BYTES:
        return Skipped(path, SkipReason.HUGE, stamp)
    return None


def _nested(folder: str, path: str, is_submodule: bool) -> Skipped | None:
    """A repository inside the project is not read, but any edit in it changes its stamp."""
    git = Git(folder)
    dirty = git.maybe("status", "--porcelain", "-z", "-uall", "--no-renames").split("\0")[:-1]
    if is_submodule and not dirty:
        return None
    stamps: list[object] = [git.resolve("HEAD")]
    for entry in dirty:
        inner = os.path.join(folder, entry[3:])
        if os.path.lexists(os.path.join(inner, ".git")):
            stamps.append(_nested(inner, entry, False))
        elif os.path.lexists(inner):
            info = os.lstat(inner)
            stamps.append((entry, (info.st_size, info.st_mtime_ns)))
        else:
            stamps.append((entry, None))
    return Skipped(path, SkipReason.NESTED, digest(*stamps))
