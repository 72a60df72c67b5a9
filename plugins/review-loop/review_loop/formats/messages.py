"""The wording, from the catalogues in `data/`. A missing entry or value raises."""

from __future__ import annotations

import os
from functools import cache

PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))


def data(*names: str) -> str:
    with open(os.path.join(PACKAGE, "data", *names), encoding="utf-8") as file:
        return file.read()


@cache
def catalogue(name: str) -> dict[str, str]:
    """`== key` starts an entry, whose text follows on that line or the next. `--` is a comment."""
    lines = (line for line in data(name).split("\n") if not line.startswith("-- "))
    entries = (entry.split(None, 1) for entry in ("\n" + "\n".join(lines)).split("\n== ")[1:])
    return {key: text.rstrip() for key, text in entries}


class _Count(int):
    """`{n:file}` reads "1 file" or "2 files"."""

    def __format__(self, noun: str) -> str:
        return f"{int(self):,} {noun}{'' if self == 1 else 's'}" if noun else str(int(self))


def fill(template: str, values: dict[str, object]) -> str:
    return template.format_map({k: _Count(v) if type(v) is int else v for k, v in values.items()})


def say(key: str, /, **values: object) -> str:
    return fill(catalogue("messages.txt")[key], values)


class Refusal(Exception):  # noqa: N818
    """Something that the person can put right. The message says how."""

    def __init__(self, key: str, /, **values: object) -> None:
        super().__init__(say(key, **values))


def explained(error: Exception) -> str:
    return str(error) if isinstance(error, Refusal) else f"{type(error).__name__}: {error}."
