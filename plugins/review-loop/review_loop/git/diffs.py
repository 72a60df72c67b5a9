"""Git's patch output, file by file."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from ..core.trees import FileDiff

_START = b"\ndiff --git "
_C_ESCAPES = dict(zip("abfnrtv", "\a\b\f\n\r\t\v"))


def parse(chunks: Iterable[bytes]) -> Iterator[FileDiff]:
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


def split(text: str) -> tuple[str, str]:
    """One file's diff as its header and its hunks."""
    header, found, hunks = text.partition("\n@@")
    return (header + "\n", "@@" + hunks) if found else (text, "")


def _file(text: str) -> FileDiff:
    header, hunks = split(text)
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
