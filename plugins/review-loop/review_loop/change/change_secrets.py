"""The secrets that a round could meet: the project's, and those in the change itself."""

from __future__ import annotations

import os

from .. import secrets
from ..core import paths
from ..core.loop import Loop
from ..git import changes
from ..secrets import hidden_values
from ..secrets.masking import Secrets
from . import Site
from .file_diffs import MAX_FILES

__all__ = ["Secrets", "of"]


def of(site: Site, loop: Loop) -> Secrets:
    texts = {}
    changed = set(loop.now.files[:MAX_FILES])
    entries = changes.entries(site.git, loop.scope.base, loop.now.snapshot) if changed else []
    for entry in entries:
        for side, blob in (("old", entry.old_blob), ("new", entry.blob)):
            data = site.git.read(blob, secrets.MAX_KEY_FILE) if entry.path in changed else None
            for name, text in _secrets_in(entry.path, data or b"").items():
                texts[f"{side} key {name}"] = text
    for private in loop.now.snapshot.private:
        data = site.git.read(f"{loop.now.snapshot.tree}:{private.path}", secrets.MAX_KEY_FILE)
        committed = site.git.read(private.blob) or b""
        for name, text in secrets.in_file(private.path, data or b"", is_key_file=False).items():
            if os.fsencode(text) not in committed:
                texts[name] = text
    return secrets.find(site.project).with_texts(texts)


def _secrets_in(path: str, data: bytes) -> dict[str, str]:
    if paths.is_key_file(path):
        return secrets.in_file(path, data)
    if hidden_values.BLOCK_SIGN.encode() not in data:
        return {}
    lines = hidden_values.private_key_lines(data.decode("utf-8", "replace"))
    return {f"{path}:{number}": line for number, line in enumerate(lines)}
