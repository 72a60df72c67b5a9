"""Whether two claims are about one defect."""

from __future__ import annotations

import re

from .anchors import squeeze
from .records import Claim

_FILLER = set(
    """the and for not with when that this are can has have was will from into but its does
    any all than then which without there instead should would could""".split()
)


def _words(text: str) -> set[str]:
    return {word[:5] for word in re.findall(r"\w{3,}", text.lower()) if word not in _FILLER}


def _overlap(first: str, second: str) -> float:
    a, b = _words(first), _words(second)
    return len(a & b) / len(a | b) if a and b else 0


def likeness(old: Claim, new: Claim, lines_may_move: bool) -> float:
    """Zero for two defects. Words must agree too, since one line can hold two of them."""
    if old.file != new.file:
        return 0
    titles = 1.0 if old.title == new.title else _overlap(old.title, new.title)
    words = max(titles, _overlap(f"{old.title} {old.problem}", f"{new.title} {new.problem}"))
    distance = abs((old.line or 0) - (new.line or 0))
    a, b = squeeze(old.quote), squeeze(new.quote)
    same_code = bool(a and b and (a in b or b in a))
    if (old.line and not distance) or (same_code and (lines_may_move or distance <= 3)):
        return 1 + words if words >= 0.12 else 0
    if lines_may_move or distance <= 3:
        return words if words >= 0.6 else 0
    return 0
