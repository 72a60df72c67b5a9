"""The project's files, as `init` looks at them."""

from __future__ import annotations

import json
import posixpath
from collections.abc import Iterable
from typing import Any

from ..system import files
from ..text.safe import decode_saved

MAX_BYTES = 1024 * 1024

# What is in these folders is not the project's own work, or is never built by itself.
_NOT_OWN = set(
    """example examples sample samples demo demos fixture fixtures __fixtures__ testdata template
    templates vendor vendored _vendor third_party third-party node_modules venv playground fuzz
    benchmarks""".split()
)


class Sources:
    def __init__(self, root: str, paths: Iterable[str]) -> None:
        """`paths` are those of the files that git does not ignore."""
        self.root = root
        self.paths = {path for path in paths if path.isprintable()}
        self.own = sorted(filter(_is_own, self.paths))
        self.folders = {"."}
        for folder in set(map(folder_of, self.paths)):
            self.folders.update(upward(folder))

    def has(self, folder: str, *names: str) -> bool:
        return any(inside(folder, name) in self.paths for name in names)

    def read(self, folder: str, name: str) -> str:
        """Returns nothing for a file that is not there. Ignored files are read too."""
        return decode_saved(files.read(posixpath.join(self.root, folder, name), MAX_BYTES) or b"")

    def package(self, folder: str) -> dict[str, Any]:
        try:
            return mapping(json.loads(self.read(folder, "package.json")))
        except ValueError:
            return {}


def _is_own(path: str) -> bool:
    # Below `src`, a folder such as `com/example` is the name of a package.
    folders = f"/{path}".partition("/src/")[0].split("/")[1:]
    return not any(name.lower() in _NOT_OWN or name.startswith((".", "~")) for name in folders)


def folder_of(path: str) -> str:
    return posixpath.dirname(path) or "."


def inside(folder: str, name: str) -> str:
    return posixpath.normpath(posixpath.join(folder, name))


def upward(folder: str) -> list[str]:
    """Returns the folder itself, and then each one around it."""
    return [folder] if folder == "." else [folder, *upward(folder_of(folder))]


def mapping(value: Any, *keys: str) -> dict[str, Any]:
    """Returns the mapping that the keys lead to in a parsed file, or else an empty one."""
    if not isinstance(value, dict):
        return {}
    return mapping(value.get(keys[0]), *keys[1:]) if keys else value


def listed(value: Any) -> list[Any]:
    """Parsed files may give one item in place of a list."""
    if isinstance(value, list):
        return value
    return [value] if value else []
