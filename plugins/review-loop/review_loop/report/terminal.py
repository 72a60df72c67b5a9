"""Blocks as plain lines, with colour on request."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from ..text.safe import clean
from .blocks import Block, Code, Heading, Image, Items, Table, cell

_RED, _GREEN, _YELLOW = "1;31", "1;32", "1;33"
_TONES = {
    **dict.fromkeys(("critical", "high", "changes_needed", "needs_human"), _RED),
    **dict.fromkeys(("medium", "not_reviewed", "cancelled"), _YELLOW),
    "passed": _GREEN,
}


def wants_colour(is_terminal: bool, environment: Mapping[str, str]) -> bool:
    return is_terminal and not environment.get("NO_COLOR") and environment.get("TERM") != "dumb"


def paint(text: str, code: str, colour: bool) -> str:
    return f"\x1b[{code}m{text}\x1b[0m" if colour else text


def in_tone(text: str, tone: str, colour: bool) -> str:
    """Bold, and in the colour of this verdict or severity if it has one."""
    return paint(text, _TONES.get(tone, "1"), colour)


def wrapped(text: str, width: int, first: str = "", rest: str = "") -> list[str]:
    """Breaks the text between words. With no width, as in a pipe, it stays one line."""
    if not width or len(first + text) <= width:
        return [(first + text).rstrip()]
    import textwrap

    return textwrap.wrap(
        text,
        width,
        initial_indent=first,
        subsequent_indent=rest,
        break_long_words=False,
        break_on_hyphens=False,
    )


def render(blocks: Iterable[Block], colour: bool = False, width: int = 0) -> str:
    lines = []
    for block in blocks:
        lines += _draw(block, colour, width)
    return "\n".join(lines).lstrip("\n")


def _draw(block: Block, colour: bool, width: int) -> list[str]:
    lines = []
    if isinstance(block, Heading):
        lines.append("")
        for line in wrapped(clean(block.text), width, rest="  "):
            lines.append(in_tone(line, block.tone, colour))
    elif isinstance(block, Table):
        lines += _table(block, width)
    elif isinstance(block, Items):
        for item in block.items:
            lines += wrapped(clean(cell(item)), width, "  - ", "    ")
    elif isinstance(block, Code):
        for text in clean(block.text).rstrip().split("\n"):
            lines += [paint(line, "2", colour) for line in wrapped(text, width, "  | ", "  |     ")]
    elif isinstance(block, Image):
        lines += wrapped(clean(f"{block.caption}: {block.path}"), width, "  ", "    ")
    else:
        for text in clean(block.text).split("\n"):
            lines += wrapped(text, width, "  ", "  ")
    return lines


def _table(table: Table, width: int) -> list[str]:
    head = table.head.split("|")
    rows = []
    for row in table.rows:
        rows.append([clean(cell(value)) for value in row])
    widths = [max(map(len, column)) for column in zip(head, *rows)]
    lines = ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in (head, *rows)]
    if not width or max(map(len, lines)) <= width:
        return lines
    # Too wide for columns, so each row becomes a sentence.
    lines = []
    for name, *values in rows:
        facts = [f"{title}: {value}" for title, value in zip(head[1:], values) if value]
        lines += wrapped(" · ".join([name, *facts]), width, "  ", "    ")
    return lines
