"""The few shapes that all output is laid out in. `terminal` and `markdown` each draw them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Union

from ..core.records import NamedTuple


class Heading(NamedTuple):
    level: int
    text: str
    tone: str = ""  # A verdict or a severity.


class Text(NamedTuple):
    text: str


class Items(NamedTuple):
    items: Sequence[str]


class Code(NamedTuple):
    text: str


class Table(NamedTuple):
    head: str  # Column names, between bars.
    rows: Sequence[Sequence[object]]


class Image(NamedTuple):
    caption: str
    path: str  # This is a file of ours, and never an address that a model gave.


Block = Union[Heading, Text, Items, Code, Table, Image]


def cell(value: object) -> str:
    return "" if value is None else " ".join(str(value).split())
