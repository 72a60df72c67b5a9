"""The prompt file. It shows the main prompt, and the lines that the person adds to it are sent.

A round can make several calls, each with a prompt of its own. So the file is not sent whole: its
new lines join the person's instructions, which every call carries.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...core import transitions
from ...core.loop import Loop
from ...core.observations import Note
from ...core.vocabulary import PROMPT
from ...hosts import host_named
from ...system import files
from ...text import Refusal, say
from ...text.safe import decode_saved

if TYPE_CHECKING:
    from ..record import Store

MAX_ADDED = 20_000  # The person may add so many characters.

# The store keeps every version, since an editor may save an older one with the person's line.
_VERSIONS = "prompts"
_SEPARATOR = "\0"


def write(store: Store, text: str) -> None:
    """An edit that has yet to be sent is never overwritten."""
    if not added(store):
        _remember(store, text)
        files.write(store.project.path(PROMPT), text, 0o600)


def added(store: Store) -> str:
    """Returns the lines of the file that we did not write, and have not sent."""
    versions = _versions(store)
    if not versions:
        return ""
    known = set(_lines("\n".join(versions)))
    return "\n".join(line for line in _lines(_on_disk(store)) if line not in known)


def checked(store: Store) -> str:
    text = added(store)
    if len(text) > MAX_ADDED:
        raise Refusal("prompt-too-long", path=PROMPT, most=MAX_ADDED)
    return text


def take_edits(store: Store) -> None:
    """Give the person's lines to the review that is about to run."""
    text, on_disk, versions = checked(store), _on_disk(store), _versions(store)
    notes = []
    if text:
        notes.append(Note(say("prompt-edited", count=len(_lines(text))), is_urgent=True))
    if versions and on_disk and set(_lines(versions[-1])) - set(_lines(on_disk)):
        notes.append(Note(say("prompt-cut"), is_urgent=True))
    if not notes:
        return

    def with_edits(loop: Loop) -> Loop:
        instructions = list(loop.task.instructions)
        if text:
            instructions.append(say("added-to-prompt", text=text))
        loop = transitions.hear_person(loop, instructions, loop.task.context)
        return transitions.observe(loop, notes)

    store.apply(with_edits)
    _remember(store, on_disk)


def unsent(store: Store) -> list[Note]:
    """The file goes when the loop ends, so the report keeps what no review was left to hear."""
    text = added(store)
    return [Note(say("prompt-unsent", text=text[:MAX_ADDED]), is_urgent=True)] if text else []


def _on_disk(store: Store) -> str:
    """Where the author can write the file unasked, nothing in it counts."""
    loop = store.load()
    if loop is None or host_named(loop.session.host).STATE_IS_EXPOSED:
        return ""
    return decode_saved(files.read(store.project.path(PROMPT)) or b"")


def _lines(text: str) -> list[str]:
    """Editors change line endings and trailing space unasked."""
    return [line.rstrip() for line in text.splitlines() if line.strip()]


def _versions(store: Store) -> list[str]:
    return decode_saved(files.read(store.path(_VERSIONS)) or b"").split(_SEPARATOR)[:-1]


def _remember(store: Store, text: str) -> None:
    files.write(store.path(_VERSIONS), _SEPARATOR.join([*_versions(store), text, ""]), 0o600)
