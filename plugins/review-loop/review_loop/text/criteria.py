"""The acceptance criteria that a task lists under one of the documented headings.

These are known at the start, and to every reviewer. The first review finds those in other words.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from ..core.loop import Criterion
from .safe import clean, one_line

_HEADINGS = (
    "acceptance criteria",
    "acceptance criterion",
    "acceptance tests",
    "acceptance",
    "ac",
    "success criteria",
    "definition of done",
    "done when",
    "criteria",
)
_ITEM = (
    r"( *)(?:(?:[-*+•◦–]|\(?\d{1,3}[.)]) +(?:\[[ xX]\] *)?"
    r"|\[[ xX]\] *|[☐☑] *|AC-?\d{1,3}[:.)] *)(\S.*)"
)
_OWN_NUMBER = r"^\**AC-?\d+\**[:.)]?\** *"


def parse(task: str, first_number: int = 1) -> tuple[Criterion, ...]:
    """Deeper items and wrapped lines belong to the item above them."""
    items: list[list[str]] = []
    in_list = False
    indent: int | None = None  # The list's items have this, once one has been seen.
    for line, follows_gap in _lines(task):
        bare = line.strip()
        if _is_heading(bare):
            in_list, indent = True, None
            continue
        if not in_list:
            continue
        item = re.match(_ITEM, line)
        if item and (indent is None or len(item[1]) <= indent + 1):
            indent = len(item[1])
            items.append([re.sub(_OWN_NUMBER, "", item[2])])
        elif _is_other_heading(bare):
            in_list = False
        elif indent is not None:
            is_deeper = line.startswith(" " * (indent + 1))
            in_list = is_deeper or not (follows_gap or bare.endswith(":"))
            if in_list:
                items[-1].append(bare)
    return tuple(
        Criterion(f"AC-{number}", one_line(" ".join(lines), 1000))
        for number, lines in enumerate(items, first_number)
    )


def _lines(task: str) -> Iterator[tuple[str, bool]]:
    """Yields those with text, outside code fences, and whether a blank line came before each."""
    in_fence = False
    follows_gap = False
    for raw in task.replace("\xa0", " ").lstrip("\ufeff").splitlines():
        line = clean(raw).expandtabs(4)
        if line.strip().startswith(("```", "~~~")):
            in_fence = not in_fence
        elif not in_fence and line.strip(" -=`~"):
            yield line, follows_gap
        follows_gap = not line.strip()


def _is_heading(line: str) -> bool:
    if len(line) >= 200:
        return False
    text = " ".join(line.lower().strip(" #*_:=").split())
    if text.partition(" (")[0].strip("*_:").lstrip("0123456789. ✅") in _HEADINGS:
        return True
    return line.rstrip("*_ ").endswith(":") and "acceptance criteria" in text


def _is_other_heading(line: str) -> bool:
    return line.startswith("#") or (line.startswith("**") and line.endswith(("**", "**:")))
