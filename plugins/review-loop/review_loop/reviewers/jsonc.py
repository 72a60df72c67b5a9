"""Other programs' settings files: JSON that may have comments and trailing commas."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from typing import Any

from ..system import files
from ..text.schema import plain_json


def text_of(path: str) -> str:
    """Returns nothing where there is no such file."""
    return (files.read(path) or b"").decode("utf-8-sig")


def parse(text: str) -> dict[str, Any]:
    """Raises ValueError unless the text is an object, or empty."""
    value = json.loads(plain_json(text).strip() or "{}")
    if not isinstance(value, dict):
        raise ValueError(type(value).__name__)
    return value


def parse_leniently(data: bytes) -> dict[str, Any]:
    """For a file that its own program passes over when it is broken."""
    try:
        return parse(data.decode("utf-8-sig"))
    except (ValueError, RecursionError):
        return {}


def read_leniently(path: str) -> dict[str, Any]:
    try:
        return parse_leniently(files.read(path) or b"")
    except OSError:
        return {}


def only(keys: Iterable[str], settings: Mapping[str, Any]) -> dict[str, Any]:
    return {key: settings[key] for key in keys if key in settings}
