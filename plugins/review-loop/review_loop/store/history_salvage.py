"""Reads the rows that are left in a damaged history.

SQLite reaches a row only through the header, the schema and the pages above it, so one bad byte can
hide them all. This reads each leaf page by itself, as https://sqlite.org/fileformat.html describes.
"""

from __future__ import annotations

import json
from collections.abc import Iterator

from ..core.records import digest
from ..text import say
from ..text.safe import some

PAGE = 4096  # SQLite's default, which we never change.
_TABLE_LEAF = 13
_LOOP_COLUMNS, _EVENT_COLUMNS = 5, 8

Row = tuple[str, ...]


def read(data: bytes) -> tuple[list[Row], list[Row]]:
    """Returns the loops and the events, oldest first. Of two rows of one loop, the later counts."""
    loops: dict[str, Row] = {}
    events = []
    for _, row in sorted(_rows(data)):
        if len(row) == _LOOP_COLUMNS and _is_json(row[-1]):
            loops.pop(row[0], None)
            loops[row[0]] = row
        elif len(row) == _EVENT_COLUMNS and row[0] == digest(*row[1:5]):
            events.append(row)
    return list(loops.values()), events


def losses(loops: list[Row], events: list[Row]) -> str:
    """A loop is known to be lost where only its events are left."""
    lost = {row[1] for row in events} - {row[0] for row in loops} - {""}
    return say("history-lost-loops", ids=some(sorted(lost))) if lost else say("history-lost")


def _rows(data: bytes) -> Iterator[tuple[int, Row]]:
    for start in range(PAGE, len(data), PAGE):  # The first page holds only the schema.
        page = data[start : start + PAGE]
        if page[0] != _TABLE_LEAF:
            continue
        for cell in range(min(_number(page[3:5]), PAGE // 2)):
            try:
                size, at = _varint(page, _number(page[8 + 2 * cell : 10 + 2 * cell]))
                rowid, at = _varint(page, at)
                yield rowid, _columns(_payload(data, page, at, min(size, len(data))))
            except (IndexError, UnicodeDecodeError):
                continue  # This row is damaged, and the next may be whole.


def _payload(data: bytes, page: bytes, at: int, size: int) -> bytes:
    """What does not fit into the page goes on in a chain of others."""
    most, least = PAGE - 35, (PAGE - 12) * 32 // 255 - 23
    if size <= most:
        return page[at : at + size]
    here = least + (size - least) % (PAGE - 4)
    here = here if here <= most else least
    pieces = [page[at : at + here]]
    link = page[at + here : at + here + 4]
    for _ in range(here, size, PAGE - 4):
        start = (_number(link) - 1) * PAGE
        link = data[start : start + 4]
        pieces.append(data[start + 4 : start + PAGE])
    return b"".join(pieces)[:size]


def _columns(payload: bytes) -> Row:
    """All of ours are text, whose type is twice its length plus 13."""
    start, at = _varint(payload, 0)
    end_of_header = start
    columns: list[str] = []
    while at < end_of_header and len(columns) <= _EVENT_COLUMNS:
        kind, at = _varint(payload, at)
        length = max(kind - 13, 0) // 2
        columns.append(payload[start : start + length].decode())
        start += length
    return tuple(columns)


def _varint(data: bytes, at: int) -> tuple[int, int]:
    """Returns its value, and where it ends."""
    value = 0
    for end in range(at, at + 8):
        value = value << 7 | data[end] & 0x7F
        if data[end] < 0x80:
            break
    return value, end + 1


def _number(data: bytes) -> int:
    return int.from_bytes(data, "big")


def _is_json(text: str) -> bool:
    try:
        return isinstance(json.loads(text), dict)
    except ValueError:
        return False
