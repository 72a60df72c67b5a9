"""Keeps text from a task, a file or a model as text."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterable

# C0 and C1 controls but tab and line feed, bidi controls, invisible tags, lone surrogates.
_CONTROLS = (
    "\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069"
    "\ud800-\udfff\U000e0000-\U000e007f"
)
_ESCAPES = (
    r"(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]|\x1b[\]P^_X][^\x07\x1b\n]*(?:\x07|\x1b\\)?|\x1b[ -/]*[0-~]"
)


def _is_plain(text: str, allowed: str) -> bool:
    for character in allowed:
        text = text.replace(character, "")
    return text.isprintable()


def clean(text: str) -> str:
    """Removes terminal escapes and control characters."""
    if _is_plain(text, "\n\t"):
        return text
    return re.sub(f"[\r{_CONTROLS}]", "", re.sub(_ESCAPES, "", text))


def visible(text: str) -> str:
    """With control characters spelt out, so that a reviewer sees what they would hide."""
    if _is_plain(text, "\n\t\r"):
        return text
    return re.sub(f"[{_CONTROLS}]|\r(?!\n)", lambda found: _spelt(found[0]), text)


def _spelt(character: str) -> str:
    if "\udc80" <= character <= "\udcff":  # A byte that is not UTF-8.
        return f"\\x{ord(character) - 0xDC00:02x}"
    return ascii(character)[1:-1]


def no_workflow_commands(text: str) -> str:
    """GitHub Actions obeys a log line that starts with `::name::`, or that holds `##[name]`."""
    if "::" in text:
        text = re.sub(r"(?m)^([^\S\n]*)(::[^\n]*::)", r"\1· \2", text)
    return text.replace("##[", "## [")


def path_text(path: str) -> str:
    return visible(path).replace("\n", "\\n").replace("\t", "\\t")


def one_line(text: str, most: int = 300) -> str:
    text = " ".join(clean(text[: most * 8]).split())
    return text if len(text) <= most else text[: most - 1] + "…"


def tail(text: str, most: int) -> str:
    text = text.rstrip()
    if len(text) <= most:
        return text
    return "…\n" + (text[-most:].partition("\n")[2] or text[-most:])


def some(names: Iterable[str], most: int = 5) -> str:
    listed = [path_text(name) for name in names]
    text = ", ".join(listed[:most])
    if len(listed) > most:
        text += f" (+{len(listed) - most})"
    return text


def fenced(text: str, language: str = "") -> str:
    """In a fence that nothing inside can close."""
    fence = "```"
    if fence in text:
        fence = max(re.findall("```+", text), key=len) + "`"
    if not text.endswith("\n"):
        text += "\n"
    return f"{fence}{language}\n{text}{fence}"


def decode_saved(data: bytes) -> str:
    """Returns a file as an editor may save it: UTF-8, with a BOM or not, UTF-16 or UTF-32."""
    return data.decode(*_codec_of(data)).lstrip("\ufeff")


def encode_like(text: str, original: bytes) -> bytes:
    """In the encoding that the original was saved in, with a BOM if that has one."""
    name, errors = _codec_of(original)
    mark = "\ufeff" if original.startswith("\ufeff".encode(name)) else ""
    return (mark + text).encode(name, errors)


def _codec_of(data: bytes) -> tuple[str, str]:
    for mark, name in (
        (codecs.BOM_UTF32_LE, "utf-32-le"),
        (codecs.BOM_UTF32_BE, "utf-32-be"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
    ):
        if data.startswith(mark):
            return name, "replace"
    if len(data) > 3 and data[:4].count(0) == 2 and bool(data[0]) != bool(data[1]):
        return "utf-16-le" if data[0] else "utf-16-be", "replace"
    return "utf-8", "surrogateescape"
