"""The state file, which holds what a person may edit of a live loop: front matter and the task."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping

from ..core.records import NamedTuple
from ..core.vocabulary import STATE, Phase
from ..system import files
from ..text import Refusal
from ..text.safe import decode_saved, one_line

MAX_BYTES = 1024 * 1024


class State(NamedTuple):
    active: bool
    phase: Phase
    review_id: str
    started_at: str
    session_id: str
    task: str


def split(text: str) -> tuple[dict[str, str], str]:
    """Returns the front matter and the body. Without a closed front matter, all is body."""
    lines = text.split("\n")
    fences = [number for number, line in enumerate(lines[:200]) if line.strip() == "---"]
    if len(fences) < 2 or "".join(lines[: fences[0]]).strip():
        return {}, text
    fields = {}
    for line in lines[fences[0] + 1 : fences[1]]:
        name, colon, value = line.partition(":")
        if colon:
            fields[name.strip().lower()] = value.partition(" #")[0].strip().strip("\"'")
    return fields, "\n".join(lines[fences[1] + 1 :])


def parse_field(text: str, name: str) -> str:
    return split(text)[0].get(name, "")


def join(fields: Mapping[str, object], body: str) -> str:
    lines = (f"{name}: {value}".rstrip() for name, value in fields.items())
    return "\n".join(["---", *lines, "---", body])


def checked_id(review_id: str) -> str:
    if not re.fullmatch("[0-9]{8}-[0-9]{6}-[0-9a-f]{6}", review_id):
        raise Refusal("bad-id", id=one_line(review_id, 40))
    return review_id


def is_session_id(text: str) -> bool:
    return 0 < len(text) <= 128 and text.replace("-", "").replace("_", "").isalnum()


def parse(text: str) -> State:
    fields, task = split(text)
    if not fields:
        raise Refusal("state-no-front-matter")
    active, phase = fields.get("active", "").lower(), fields.get("phase", "").lower()
    if active not in ("true", "false"):
        raise Refusal("state-bad-field", field="active", allowed="true, false")
    if phase not in list(Phase):
        raise Refusal("state-bad-field", field="phase", allowed=", ".join(Phase))
    session = fields.get("session_id", "")
    return State(
        active=active == "true",
        phase=Phase(phase),
        review_id=checked_id(fields.get("review_id", "")),
        started_at=fields.get("started_at", ""),
        session_id="" if session in ("null", "~") else session,
        task=task,
    )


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
    """Returns nothing where there is no state that can be used."""
    try:
        return parse(read(root) or "").review_id
    except (Refusal, OSError):
        return ""


def write(root: str, fields: dict[str, object], task: str) -> None:
    text = join(fields, task)
    files.write(os.path.join(root, STATE), text)
    if split(read(root) or "")[0] != split(text)[0]:
        raise Refusal("state-not-written")


def amend(root: str, **changes: object) -> None:
    """Does nothing once the file is gone: deleting it ends the loop, and nothing may undo that."""
    if (text := read(root)) is not None:
        fields, task = split(text)
        write(root, {**fields, **changes}, task)
