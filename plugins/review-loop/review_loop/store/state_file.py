"""Reads and rewrites the state file, which holds what a person may edit of a live loop."""

from __future__ import annotations

import os

from ..core.vocabulary import STATE
from ..system import files
from ..text.messages import Refusal
from ..text.safe import decode_saved
from . import state

MAX_BYTES = 1024 * 1024


def read(root: str) -> str | None:
    path = os.path.join(root, STATE)
    if not os.path.lexists(path):
        return None
    data = None
    if not os.path.islink(path) and files.is_inside(path, root):
        data = files.read(path, MAX_BYTES)
    if data is None:
        raise Refusal("state-not-a-file")
    return decode_saved(data)


def live_id(root: str) -> str:
    """Empty where there is no state that can be used."""
    try:
        return state.parse(read(root) or "").review_id
    except (Refusal, OSError):
        return ""


def write(root: str, fields: dict[str, object], task: str) -> None:
    text = state.join(fields, task)
    files.write(os.path.join(root, STATE), text)
    if state.split(read(root) or "")[0] != state.split(text)[0]:
        raise Refusal("state-not-written")


def amend(root: str, **changes: object) -> None:
    """Does nothing once the file is gone: deleting it ends the loop, and nothing may undo that."""
    if (text := read(root)) is not None:
        fields, task = state.split(text)
        write(root, {**fields, **changes}, task)
