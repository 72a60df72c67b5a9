"""Small programs that run where we cannot: inside a sandbox, or after our own death.

Each is started by its path, and so imports nothing of ours.
"""

from __future__ import annotations

import os
import sys

FOLDER = os.path.dirname(os.path.realpath(__file__))
PYTHON = os.path.realpath(sys.executable)


def command_line(name: str, *arguments: str) -> list[str]:
    return [PYTHON, "-I", "-S", os.path.join(FOLDER, f"{name}.py"), *arguments]
