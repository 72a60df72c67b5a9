"""A posted ledger as text that can stand in an HTML comment."""

from __future__ import annotations

import base64
import json
import zlib
from typing import Any

from ..core import posted_ledger
from ..core.posted_ledger import PostedLedger
from ..core.records import decode, encode

VERSION = "1"
MAX_CHARACTERS = 40_000
MAX_UNPACKED = 8 * 1024 * 1024
_ABRIDGEMENTS = (400, posted_ledger.FEWEST_CHARACTERS)  # A finding's prose is cut to these.


def dump(posted: PostedLedger) -> str:
    """Returns nothing if it cannot be made to fit."""
    text = _packed(posted)
    for most in _ABRIDGEMENTS:
        if len(text) > MAX_CHARACTERS:
            text = _packed(posted_ledger.abridged(posted, most))
    return text if len(text) <= MAX_CHARACTERS else ""


def _packed(posted: PostedLedger) -> str:
    data = zlib.compress(json.dumps(encode(posted)).encode(), 9)
    return f"{VERSION}:{base64.b64encode(data).decode()}"


def load(text: str) -> PostedLedger | None:
    """Returns None unless all of it is as `dump` writes it."""
    version, _, packed = text.partition(":")
    if version != VERSION:
        return None
    try:
        unpacker = zlib.decompressobj()
        data = unpacker.decompress(base64.b64decode(packed, validate=True), MAX_UNPACKED)
        if not unpacker.eof:
            return None
        given = json.loads(data)
        posted = decode(PostedLedger, given)
    except (ValueError, TypeError, LookupError, OverflowError, RecursionError, zlib.error):
        return None
    if not (_was_read_as_written(given, encode(posted)) and posted_ledger.is_sound(posted)):
        return None
    return posted


def _was_read_as_written(given: Any, read: Any) -> bool:
    """Decoding converts, so it would take "no" for true. A field that is left out is no fault."""
    if isinstance(given, dict) and isinstance(read, dict):
        return all(key in read and _was_read_as_written(given[key], read[key]) for key in given)
    if isinstance(given, list) and isinstance(read, list):
        return all(map(_was_read_as_written, given, read))
    return bool(given == read)
