"""Moves the screenshots to where the report can show them."""

from __future__ import annotations

import os
from pathlib import Path

from ..core.codec import digest
from ..core.observations import Picture
from ..system import files
from . import pages
from .visiting import AppRun

MAX_BYTES = 3_500_000  # As base64, this fits the 5 MB that models' APIs take for an image.
_PNG = b"\x89PNG\r\n\x1a\n"


def keep(run: AppRun, taken_in: str, folder: str, when: str) -> dict[tuple[str, int], str]:
    """Returns their new paths, by the name of what they show and their width."""
    kept = {}
    for visit in run.visits:
        name = pages.name(visit)
        words = "".join(each if each.isascii() and each.isalnum() else " " for each in name).split()
        stem = f"{'-'.join(words)[:40] or 'home'}-{digest(name)[:6]}"
        for view in visit.views:
            # The app could write to that folder too, so only a real PNG counts.
            taken = os.path.join(taken_in, view.picture)
            content = files.read(taken, MAX_BYTES + 1) if files.is_inside(taken, taken_in) else b""
            if content and content.startswith(_PNG) and len(content) <= MAX_BYTES:
                path = os.path.join(folder, f"{stem}-{view.width}-{when}.png")
                os.makedirs(folder, exist_ok=True)
                files.remove(path)  # A link there is replaced, and not followed.
                Path(path).write_bytes(content)
                kept[name, view.width] = path
    return kept


def paired(
    before: dict[tuple[str, int], str], after: dict[tuple[str, int], str]
) -> tuple[Picture, ...]:
    shown = {**after, **before}
    return tuple(Picture(*each, before.get(each, ""), after.get(each, "")) for each in shown)
