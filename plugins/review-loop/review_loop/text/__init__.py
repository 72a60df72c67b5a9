"""The wording, from the catalogues in `data/`. A missing entry or value raises."""

from __future__ import annotations

import os
import re
from functools import cache

from ..core.vocabulary import DEFAULT_HOST

PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
DATA = os.path.join(PACKAGE, "data")
# Any message may use these: the author's name, and how to type the start, cancel and the others.
HOST_WORDS = ("author", "loop", "cancel", "slash")

# The commands that a hook answers. As `/review-loop --NAME`, they exist in every install.
HOOK_COMMANDS = (
    *("cancel", "status", "dismiss", "reply", "confirm", "init", "doctor", "on", "off"),
    *("show", "diff", "history", "stats"),
)
IS_SKILL = PACKAGE.endswith("/skills/review-loop/review_loop")

_host = ""
_readers: tuple[str, ...] = ()  # The prefixes of the entries that come before the host's.


def data(*names: str) -> str:
    with open(os.path.join(DATA, *names), encoding="utf-8") as file:
        return file.read()


@cache
def catalogue(folder: str) -> dict[str, str]:
    """Returns every entry of the files in one folder of `data/`.

    `== key` starts an entry, whose text follows on that line or the next. A comment, after
    `-- `, ends one.
    """
    entries = {}
    for name in os.listdir(os.path.join(DATA, folder)):
        if not name.endswith(".txt"):
            continue
        for entry in f"\n{data(folder, name)}".split("\n== ")[1:]:
            key, text = entry.split(None, 1)
            entries[key] = text.partition("\n-- ")[0].rstrip()
    return entries


class _Count(int):
    """`{n:file}` reads "1 file" or "2 files"."""

    def __format__(self, noun: str) -> str:
        if not noun:
            return str(int(self))
        if self == 1:
            return f"1 {noun}"
        return f"{int(self):,} {noun}s"


def _fill(template: str, values: dict[str, object]) -> str:
    for name, value in values.items():
        if type(value) is int:
            values[name] = _Count(value)
    return template.format_map(values)


def say(key: str, /, **values: object) -> str:
    """Words for the person or the author."""
    host_words = {word: _entry(word) for word in HOST_WORDS}
    template = _entry(key)
    if _readers:
        host_words["slash"] += " "  # An entry cannot end in a space.
    elif _is_skill_in_claude_code():
        template = re.sub(
            rf"review-loop ({'|'.join(HOOK_COMMANDS)})\b", r"/review-loop --\1", template
        )
    return _fill(template, {**host_words, **values})


def _entry(key: str) -> str:
    """An entry for this reader, install or host, such as `codex-key`, comes before `key`."""
    entries = catalogue("messages")
    prefixes = [*_readers, _host or DEFAULT_HOST]
    if not _readers and _is_skill_in_claude_code():
        prefixes.insert(0, "skill")
    for prefix in prefixes:
        if f"{prefix}-{key}" in entries:
            return entries[f"{prefix}-{key}"]
    return entries[key]


def _is_skill_in_claude_code() -> bool:
    return IS_SKILL and _host in ("", DEFAULT_HOST)


def speak_to_terminal(by_hand: bool = False) -> None:
    """From here on, messages name the terminal's commands. By hand, the reader is the author."""
    global _readers
    _readers = ("by-hand", "terminal") if by_hand else _readers or ("terminal",)


def speak_for(host: str) -> None:
    """From here on, messages name the author and the person's commands as this host does.

    The first call stands: a hook speaks for its own host, and a terminal for that of the loop.
    """
    global _host
    _host = _host or host


def section(key: str, /, **values: object) -> str:
    """One section of a reviewer's prompt."""
    return _fill(catalogue("prompts")[key], values) + "\n\n"


class Refusal(Exception):  # noqa: N818
    """Something that the person can put right. The message says how."""

    def __init__(self, key: str, /, **values: object) -> None:
        super().__init__(say(key, **values))


def explained(error: Exception) -> str:
    if isinstance(error, Refusal):
        return str(error)
    return f"{type(error).__name__}: {error}."
