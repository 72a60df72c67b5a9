"""How a diff shows a key file or a private key: names may be shown, and values not."""

from __future__ import annotations

import re

from ..core import paths
from .masking import MASK

BLOCK_SIGN = "PRIVATE KEY"

# A name is short and has few digits, unlike a line of base64 that happens to end in `=`.
_ASSIGNMENT = r"([ \t]*(?:#[ \t]*)?(?:export[ \t]+)?([A-Za-z_@/][\w.:/@-]{0,79})[ \t]*=)(.*)"
_BLOCK_EDGE = r"-----(BEGIN|END) [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
_KEY_MATERIAL = r"(?<![A-Za-z0-9/])[A-Za-z0-9/][A-Za-z0-9+/=]{19,}"


def _assignment(line: str) -> re.Match[str] | None:
    found = re.match(_ASSIGNMENT, line)
    if found is None:
        return None
    name, value = found[2], found[3].strip(" \r=\"'")
    is_base64 = not value and "_" not in name and not name.isupper()
    return None if is_base64 else found


def without_value(path: str, line: str) -> str:
    if not line.strip():
        return line
    if found := _assignment(line):
        return found[1] + MASK
    if paths.name_of(path) == ".envrc":
        return line  # It is a shell script, and what it runs is code.
    return MASK


def without_private_keys(text: str) -> str:
    """For a key that is written into any other file. Code around it stays as it is."""
    shown = []
    in_block = False
    for line in text.split("\n"):
        edges = re.findall(_BLOCK_EDGE, line)
        if in_block or edges:
            line = re.sub(_KEY_MATERIAL, MASK, line)
        if edges:
            in_block = edges[-1] == "BEGIN"
        elif MASK not in line and len(line.strip()) > 30:
            in_block = False  # Code that only mentions the first line of a key.
        shown.append(line)
    return "\n".join(shown)


def private_key_lines(text: str) -> list[str]:
    """Returns what `without_private_keys` hides."""
    hidden = []
    for line, shown in zip(text.split("\n"), without_private_keys(text).split("\n")):
        if line != shown:
            hidden += re.findall(_KEY_MATERIAL, line.replace("\\n", " "))
    return hidden
