"""A lens file: front matter that says when it applies, then what to look for."""

from __future__ import annotations

import os
from collections.abc import Iterable

from ..core.settings import Lens
from ..core.vocabulary import CHANGE_LENS, REFUTE, REREVIEW, When
from ..store import state_file
from ..text import DATA, Refusal, data

_FIELDS = {"when", "paths", "name", "description"}


def parse(file: str, text: str) -> Lens:
    name = file.rpartition("/")[2].removesuffix(".md")
    text = "\n".join(text.splitlines())
    fields, body = state_file.split(text)
    when = fields.get("when", When.ALWAYS)
    if name in (REREVIEW, REFUTE) or (name == CHANGE_LENS and when != When.ALWAYS):
        raise Refusal("lens-reserved", file=file)
    if when not in list(When) or not _FIELDS.issuperset(fields) or not body.strip():
        raise Refusal("lens-invalid", file=file, allowed=", ".join(When))
    front_matter = text.removesuffix(body)
    return Lens(name, body.strip(), When(when), _paths(fields.get("paths", ""), front_matter))


def _paths(on_its_line: str, front_matter: str) -> tuple[str, ...]:
    """Patterns may follow `paths:` on its line, or as a list below it."""
    words = on_its_line.removeprefix("[").removesuffix("]").split()
    for line in front_matter.split("\n"):
        if line.strip().startswith("- "):
            words += line.split()[1:]
    return tuple(word.strip(",\"'") for word in words)


def with_built_in(own: Iterable[Lens]) -> list[Lens]:
    """The change lens comes first. A project's lens replaces a built-in one of its name."""
    by_name = {}
    for file in sorted(os.listdir(os.path.join(DATA, "lenses"))):
        if file.endswith(".md"):
            lens = parse(file, data("lenses", file))
            by_name[lens.name] = lens
    for lens in own:
        by_name[lens.name] = lens
    return list(by_name.values())
