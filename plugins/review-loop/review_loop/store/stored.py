"""A loop's record as it is stored, in today's format or the first."""

from __future__ import annotations

import json
from functools import lru_cache

from ..core.loop import FORMAT, Loop, Subject, SubjectKind
from ..core.records import decode, encode
from ..text import Refusal


def dump(loop: Loop) -> str:
    return json.dumps(encode(loop))


@lru_cache(maxsize=1)  # A command reads the same record many times.
def load(text: str | bytes) -> Loop | None:
    """Returns None if it is damaged."""
    try:
        record = dict(json.loads(text))
        found = record.get("format", 1)
        if found > FORMAT:
            raise Refusal("record-newer", found=found, known=FORMAT)
        if record.get("series"):
            record["subject"] = encode(subject(record["series"]))
        if found == 1:
            from . import first_format

            return first_format.loop(record)
        # Release 0.2 kept the decisions that came after the ending apart.
        record["observations"] += record.pop("afterwards", [])
        return decode(Loop, record)
    except (ValueError, TypeError, LookupError):
        return None


def subject(words: str) -> Subject:
    kind, _, name = words.partition(" ")
    return Subject(SubjectKind(kind), name)
