"""The difference between two snapshots."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Optional

from ..core.trees import FileDiff, Skipped, Snapshot
from ..core.tuples import NamedTuple
from ..core.vocabulary import SkipReason
from ..text.messages import Refusal
from . import diffs
from .command import Git, GitError, names

MAX_PATHSPECS = 1000  # A command line holds only so many.
_SUBMODULE = "160000"


class Entry(NamedTuple):
    path: str
    old_blob: str = ""
    blob: str = ""
    old_mode: str = ""
    mode: str = ""
    aside: Optional[Skipped] = None


def _diff_tree(git: Git, old: str, new: str, *flags: str) -> Iterator[bytes]:
    # Two trees need no index, and reading a large one takes five times as long as the diff.
    return git.using(GIT_INDEX_FILE="").stream("diff-tree", "-r", old, new, *flags)


@lru_cache(maxsize=8)
def _differing(git: Git, old: str, new: str) -> tuple[Entry, ...]:
    if old == new:
        return ()
    flags = ("-z", "--no-renames", "--ignore-submodules=none")
    try:
        raw = names(b"".join(_diff_tree(git, old, new, *flags)))
    except GitError as error:
        if error.lacks_objects:
            raise
        raise Refusal("snapshot-gone") from error
    entries = []
    for facts, path in zip(raw[::2], raw[1::2]):
        old_mode, mode, old_blob, blob, _ = facts.removeprefix(":").split()
        aside = Skipped(path, SkipReason.NESTED) if _SUBMODULE in (old_mode, mode) else None
        entries.append(Entry(path, _id(old_blob), _id(blob), old_mode, mode, aside))
    return tuple(entries)


def _id(blob: str) -> str:
    """Git gives zeros for the side on which a file does not exist."""
    return blob if blob.strip("0") else ""


def entries(git: Git, old: Snapshot, new: Snapshot) -> list[Entry]:
    """Every path that differs, those that neither tree could hold included."""
    found = {entry.path: entry for entry in _differing(git, old.tree, new.tree)}
    before = {aside.path: aside for aside in old.aside}
    for aside in new.aside:
        earlier = before.pop(aside.path, None)
        if earlier is None or earlier.stamp != aside.stamp:
            found[aside.path] = found.get(aside.path, Entry(aside.path))._replace(aside=aside)
    for path, aside in before.items():
        found.setdefault(path, Entry(path, aside=aside))
    return sorted(found.values(), key=lambda entry: entry.path)


def file_diffs(
    git: Git, old: Snapshot, new: Snapshot, wanted: Sequence[str], *options: str
) -> Iterator[FileDiff]:
    if not wanted:
        return
    # With --text, no attribute in the change can pass a source file off as binary.
    flags = ("-p", "-M", "--text", "--no-ext-diff", "--no-textconv", *options)
    chosen = set(wanted)
    others = [entry.path for entry in entries(git, old, new) if entry.path not in chosen]
    pathspecs = _without(others)
    if len(wanted) < len(others) and len(wanted) <= MAX_PATHSPECS:
        pathspecs = ["--", *(f":(literal){path}" for path in wanted)]
    for diff in diffs.parse(_diff_tree(git, old.tree, new.tree, *flags, *pathspecs)):
        if diff.path in chosen:
            yield diff


def patch(git: Git, old: Snapshot, new: Snapshot, left_out: Sequence[str]) -> Iterator[bytes]:
    """A patch that `git apply` takes, binary files included."""
    return _diff_tree(git, old.tree, new.tree, "-p", "--binary", *_without(left_out))


def _without(paths: Sequence[str]) -> list[str]:
    return ["--", *(f":(exclude,literal){path}" for path in paths[:MAX_PATHSPECS])]
