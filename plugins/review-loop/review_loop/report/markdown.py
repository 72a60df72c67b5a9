"""Blocks as Markdown, in which no text can mention, link, embed or start a block of its own."""

from __future__ import annotations

import re
from collections.abc import Iterable
from urllib.parse import quote

from ..text.safe import clean, fenced
from .blocks import Block, Code, Heading, Image, Items, Table, cell

_ENTITIES = {"&": "&amp;", "<": "&lt;", "`": "&#96;", "\\": "&#92;", "@": "@&#8288;", "|": "&#124;"}
# Where an invisible joiner keeps an address from becoming a link.
_ADDRESS = r"(?i)(?<=:)(?=//)|(?<=www)(?=\.)"
_LINK = r"(?<=\])[(\[]|(?<=!)\["
# What would turn `__init__.py` bold, or `$a$` into mathematics. Inside a word, `_` is plain.
_EMPHASIS = r"[*~$]|(?<![^\W_])_|_(?![^\W_])"


def escape(text: str) -> str:
    """Returns one line. A plain `code span` is kept, since nothing in one has any effect."""
    pieces = re.split(r"(?<![^\s(])(`[^`|<@]{1,200}`)(?!`)", " ".join(clean(text).split()))
    pieces[::2] = map(_plain, pieces[::2])
    return re.sub(r"^(?:[-+*_#>=~\[]|\d{1,9}[.)](?= ))", _as_entity, "".join(pieces))


def _plain(text: str) -> str:
    """A name or an address that stands alone becomes code: inert, and still fit to copy."""
    pieces = re.split(r"(?<= )(@[\w/-]+|https?://[\w./%=?#-]*[\w/])", text)
    pieces[1::2] = (f"`{piece}`" for piece in pieces[1::2])
    pieces[::2] = map(_inert, pieces[::2])
    return "".join(pieces)


def _inert(text: str) -> str:
    text = text.translate(str.maketrans(_ENTITIES))
    text = re.sub(f"{_LINK}|{_EMPHASIS}", _as_entity, text)
    return re.sub(_ADDRESS, "&#8288;", text)


def _as_entity(found: re.Match[str]) -> str:
    return f"{found[0][:-1]}&#{ord(found[0][-1])};"


def _in_line(text: str) -> str:
    """For text that does not start its line, where fewer marks have a meaning."""
    return escape("x " + text).removeprefix("x").lstrip()


def _table(table: Table) -> str:
    head = table.head.split("|")
    rows = [head, ["---"] * len(head)]
    for row in table.rows:
        rows.append([_in_line(cell(value)) for value in row])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _draw(block: Block) -> str:
    if isinstance(block, Heading):
        return f"{'#' * block.level} {_in_line(block.text)}"
    if isinstance(block, Table):
        return _table(block)
    if isinstance(block, Items):
        return "\n".join(f"- {escape(item)}" for item in block.items)
    if isinstance(block, Code):
        return fenced(clean(block.text))
    if isinstance(block, Image):
        caption = _in_line(block.caption).replace("[", "").replace("]", "")
        return f"![{caption}]({quote(block.path)})"
    return "  \n".join(escape(line) for line in block.text.split("\n") if line.strip())


def render(blocks: Iterable[Block]) -> str:
    return "\n\n".join(map(_draw, blocks))
