"""What the person typed, apart from what Codex's editors wrap around it."""

from __future__ import annotations

import re

from ..interface import Typed

COMMANDS = tuple("start cancel status on off dismiss reply confirm init doctor".split())
_CONTEXT_HEADINGS = ("# Context from my IDE setup", "# Files mentioned by the user")
_REQUEST_HEADING = r"(?m)^## My request(?: for Codex)?:"
# A skill is named plainly, or by a Markdown link to its file.
_NAME = r"\$review-loop(?::([a-z-]+))?"
_MENTION = rf"(?:\[{_NAME}\]\([^\n]*?SKILL\.md>?\)|{_NAME})(?:\s+|\Z)"


def own_words(text: str) -> str:
    """An editor puts open files and selections first. They are context, and no instruction."""
    text = text.strip()
    if text.startswith(_CONTEXT_HEADINGS):
        return re.split(_REQUEST_HEADING, text)[-1].strip()
    return text


def command(words: str) -> Typed | None:
    """Only at the very start: further on, it may be quoted from something that a model wrote."""
    found = re.match(_MENTION, words)
    if found is None:
        return None
    name = found[1] or found[2] or "start"
    if name == "review-loop":  # What Codex calls a copy of the skill at the plugin's root.
        name = "start"
    return Typed(name, words[found.end() :]) if name in COMMANDS else None


def mentions_us(words: str) -> bool:
    return "$review-loop" in words
