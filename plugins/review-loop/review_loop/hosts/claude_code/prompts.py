"""What the person typed, apart from what Claude Code and editors wrap around it."""

from __future__ import annotations

import re

from ..interface import Typed

# A prompt that starts with one of these is Claude Code's own.
_OF_THE_HOST = (
    "<command-",
    "<local-command",
    "<task-notification",
    "<bash-",
    "[Request interrupted",
    "Stop hook feedback",
)
_ADDED_TAGS = ("ide_selection", "ide_opened_file", "ide_diagnostics", "system-reminder")
_OUR_COMMAND = r"/(review-loop(?::[a-z-]+)?|cancel-review)(?:\s+|\Z)"
_COMMANDS = {"review-loop": "start", "cancel-review": "cancel"}


def command_named(slash_name: str) -> str:
    name = slash_name.removeprefix("review-loop:")
    return _COMMANDS.get(name, name)


def own_words(text: str) -> str:
    """An editor's selection is context that it adds unasked, and no instruction."""
    for tag in _ADDED_TAGS:
        kept, *pieces = text.split(f"<{tag}>")
        for piece in pieces:
            _, closed, after = piece.partition(f"</{tag}>")
            kept += after if closed else f"<{tag}>{piece}"
        text = kept
    if "pasted_content" in text:
        text = re.sub(r'</?pasted_content(?: id="[^"\n]{0,40}")?>\n?', "", text)
    text = text.strip()
    return "" if text.startswith(_OF_THE_HOST) else text


def is_our_command(words: str) -> bool:
    return words.startswith(("/review-loop", "/cancel-review"))


def read(text: str) -> tuple[str | None, Typed | None]:
    """A prompt as a task, or as a command of ours that Claude Code will not expand.

    It expands none that was pasted together with a long task, and with only the skill loaded it
    does not know `/cancel-review`.
    """
    words = own_words(text)
    found = re.match(_OUR_COMMAND, words) if is_our_command(words) else None
    if found is None:
        return words, None
    name = command_named(found[1])
    if name == "review":  # Claude runs it, and may go on to edit.
        return words, None
    if name == "cancel" or not text.lstrip().startswith("/"):
        return None, Typed(name, words[found.end() :])
    return None, None
