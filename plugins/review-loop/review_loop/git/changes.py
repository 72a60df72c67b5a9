"""The difference between two snapshots: its paths, and git's patch of each file."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from ..core.records import NamedTuple
from ..core.trees import FileDiff, Skipped, Snapshot
from ..core.vocabulary import SkipReason
from ..text import Refusal
from . import Git, GitError, names

MAX_PATHSPECS = 1000  # A command line holds only so many.
_SUBMODULE = "160000"


_START = b"\ndiff --git "
_C_ESCAPES = dict(zip("abfnrtv", "\a\b\f\n\r\t\v"))


class Entry(NamedTuple):
    path: str
    old_blob: str = ""
    blob: str = ""
    old_mode: str = ""
    mode: str = ""
    aside: Skipped | None = None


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
    """Returns every path that differs, those that neither tree could hold included."""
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
    for diff in parse_patch(_diff_tree(git, old.tree, new.tree, *flags, *pathspecs)):
        if diff.path in chosen:
            yield diff


def patch(git: Git, old: Snapshot, new: Snapshot, left_out: Sequence[str]) -> Iterator[bytes]:
    """Yields a patch that `git apply` takes, binary files included."""
    return _diff_tree(git, old.tree, new.tree, "-p", "--binary", *_without(left_out))


def _without(paths: Sequence[str]) -> list[str]:
    return ["--", *(f":(exclude,literal){path}" for path in paths[:MAX_PATHSPECS])]


def parse_patch(chunks: Iterable[bytes]) -> Iterator[FileDiff]:
    """Holds one file's patch at a time, however long the stream."""
    held: FileDiff | None = None
    for section in _sections(chunks):
        diff = _file(section.decode("utf-8", "surrogateescape"))
        if held and held.path == diff.path:  # A change of type comes as a deletion and an addition.
            diff = diff._replace(text=held.text + diff.text, lines=held.lines + diff.lines)
        elif held:
            yield held
        held = diff
    if held:
        yield held


def _sections(chunks: Iterable[bytes]) -> Iterator[bytearray]:
    pending = bytearray()
    for chunk in chunks:
        searched = max(len(pending) - len(_START), 0)
        pending += chunk
        while (end := pending.find(_START, searched)) >= 0:
            yield pending[: end + 1]
            del pending[: end + 1]
            searched = 0
    if pending:
        yield pending


def _unquote(name: str) -> str:
    def unescaped(found: re.Match[str]) -> str:
        if len(found[1]) == 1:
            return _C_ESCAPES.get(found[1], found[1])
        return bytes([int(found[1], 8)]).decode("utf-8", "surrogateescape")

    if not name.startswith('"'):
        return name
    name = re.sub(r"\\([0-3][0-7]{2}|.)", unescaped, name[1:-1])
    return name.encode("utf-8", "surrogateescape").decode("utf-8", "surrogateescape")


def header_and_hunks(text: str) -> tuple[str, str]:
    """One file's diff as its header and its hunks."""
    header, found, hunks = text.partition("\n@@")
    return (header + "\n", "@@" + hunks) if found else (text, "")


def _file(text: str) -> FileDiff:
    header, hunks = header_and_hunks(text)
    facts = header.split("\n")
    renamed = []
    for line in facts:
        if line.startswith(("rename from ", "rename to ")):
            renamed.append(_unquote(line.split(" ", 2)[2]))
    if len(renamed) == 2:
        old_path, path = renamed
    else:  # Both names are the same, so the second starts in the middle.
        names = facts[0].removeprefix("diff --git ")
        old_path = path = _unquote(names[len(names) // 2 + 1 :]).removeprefix("b/")
    structural = any(line.startswith(("new file", "deleted file", "rename to")) for line in facts)
    return FileDiff(path, old_path, text, changed_lines(hunks), structural)


def changed_lines(hunks: str) -> int:
    return hunks.count("\n+") + hunks.count("\n-")
