"""Runs a command, and lists the files whose content it changed.

Usage: edits.py ROOT PATHS EDITED COMMAND...
PATHS is a file of NUL-separated paths in ROOT, and EDITED is written in the same form.
"""

from __future__ import annotations

import hashlib
import os
import subprocess
import sys
from pathlib import Path


def main(root: str, listed: str, edited: str, *command: str) -> int:
    paths = os.fsdecode(Path(listed).read_bytes()).split("\0")[:-1]
    before = {path: _digest(Path(root, path)) for path in paths}
    code = subprocess.call(command)
    changed = [path for path in paths if _digest(Path(root, path)) != before[path]]
    Path(edited).write_bytes(os.fsencode("".join(f"{path}\0" for path in changed)))
    return code if code >= 0 else 128 - code


def _digest(path: Path) -> bytes | None:
    return hashlib.sha256(path.read_bytes()).digest() if path.is_file() else None


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
