"""A project's secrets: those of the environment, and those in its key files at any depth.

Looking for key files takes a walk over the folder, for which a stop has no time. So a start and a
round look, and note the paths in the store. The values are never stored.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, lru_cache

from ..core import paths
from ..core.records import digest
from ..core.trees import Snapshot
from ..git import Git, GitError, listing, names
from ..git.project import Project
from ..system import files
from ..text.safe import decode_saved
from .masking import Secrets

MAX_KEY_FILE = 256 * 1024

# These hold other people's packages, whose keys are samples.
_PASSED_OVER = {".git", ".jj", "node_modules", "site-packages", "__pycache__"}
# Files that hold secrets more often than not.
_LIKELY_WORDS = "secret credential serviceaccount service-account service_account adminsdk".split()
_LIKELY_SUFFIXES = ".json .yaml .yml .toml .ini .txt .properties".split()
_LIKELY_NAMES = """credentials secrets .secrets .secret local.settings.json auth.json key.properties
    .flaskenv .yarnrc.yml database.yml local.yml local.yaml local.json local.toml local.properties
    application-local.yml application-local.properties""".split()
# Every path that `_may_hold_secrets` accepts has one of these, and few others do.
_HINTS = (*"env key id_ settings auth .pem .ppk .p8 .p12 .pfx .jks".split(), *_LIKELY_WORDS)
_HINTS += ("rc\n", "rc.yml", "pass\n", "passwd\n", "vars\n", "local.", "database.yml")
_TEST_WORDS = ("test", "spec", "fixture", "example", "sample")

_found: dict[str, list[str]] = {}  # The key files of each root, as this process knows them.


def find(project: Project) -> Secrets:
    """Looks through the whole folder, unless this process has done so."""
    _found[project.root] = found = _search(project.root)
    with suppress(OSError):  # Without the note, the next process looks for itself.
        project.make_store()
        files.write(_note_path(project), os.fsdecode(listing(found)), 0o600)
    return known(project)


def known(project: Project) -> Secrets:
    """From the key files that the last search found, as they are now."""
    if project.root not in _found:
        noted = files.read(_note_path(project))
        if noted is None:
            return find(project)
        _found[project.root] = names(noted)
    return _secrets(tuple(_contents(project.root).items()), tuple(os.environ.items()))


def key_file_paths(root: str) -> list[str]:
    """Returns the paths of the key files, below the root."""
    if root not in _found:
        _found[root] = _search(root)
    return _found[root]


def stand_in_files(root: str, git: Git, live: str, wanted: str) -> dict[str, bytes]:
    """Returns what a model's command gets in place of the key files, on the tree `wanted`."""
    contents = _contents(root)
    if live != wanted:
        from ..git import changes

        for entry in changes.entries(git, Snapshot(live), Snapshot(wanted)):
            if entry.path in contents or _surely_holds_secrets(entry.path):
                contents.pop(entry.path, None)
                if entry.mode.startswith("100"):
                    contents[entry.path] = git.read(f"{wanted}:{entry.path}") or b""
    return dict(_stand_ins(tuple(contents.items())))


@lru_cache(maxsize=4)
def _stand_ins(contents: tuple[tuple[str, bytes], ...]) -> dict[str, bytes]:
    from . import stand_ins

    return stand_ins.of(dict(contents))


@lru_cache(maxsize=2)
def _secrets(
    contents: tuple[tuple[str, bytes], ...], variables: tuple[tuple[str, str], ...]
) -> Secrets:
    texts = {}
    for path, data in contents:
        texts.update(in_file(path, data))
    return Secrets(dict(variables), texts)


def in_file(path: str, data: bytes, is_key_file: bool = True) -> dict[str, str]:
    from . import key_files  # Many projects have none, and then a stop is spared this.

    text = decode_saved(data)
    return {} if "\0" in text else key_files.secrets_in(path, text, is_key_file)


def _note_path(project: Project) -> str:
    return project.store("key-files", digest(project.root)[:16])


def _contents(root: str) -> dict[str, bytes]:
    contents = {}
    for path in key_file_paths(root):
        with suppress(OSError):  # What we cannot read, no command of ours can.
            if data := files.read(os.path.join(root, path), MAX_KEY_FILE):
                contents[path] = data
    return contents


@cache
def _search(root: str) -> list[str]:
    found = sorted(_walk(root))
    if doubtful := [path for path in found if not _surely_holds_secrets(path)]:
        # Committed, it is a fixture or a template, and the project would fail without its values.
        with suppress(GitError):
            wanted = [f":(literal){path}" for path in doubtful]
            committed = set(names(Git(root)("ls-files", "-z", "--", *wanted)))
            found = [path for path in found if path not in committed]
    return found


def _walk(root: str) -> Iterator[str]:
    folders = [""]
    while folders:
        folder = folders.pop()
        with suppress(OSError), os.scandir(os.path.join(root, folder)) as entries:
            others = []
            for entry in entries:
                if not entry.is_dir(follow_symlinks=False):
                    others.append(entry.name)
                elif entry.name not in _PASSED_OVER:
                    folders.append(f"{folder}{entry.name}/")
            # One look at all the names of a folder rules out nearly every folder.
            lines = "\n".join([folder, *others, ""]).lower()
            if any(hint in lines for hint in _HINTS):
                yield from filter(_may_hold_secrets, (folder + name for name in others))


def _may_hold_secrets(path: str) -> bool:
    folder, name = os.path.split(path.lower())
    stem, suffix = os.path.splitext(name)
    if paths.is_key_file(path) or name in _LIKELY_NAMES or suffix == ".tfvars":
        return True
    if os.path.basename(folder) in ("secrets", ".secrets"):
        return suffix in ("", *_LIKELY_SUFFIXES)
    return suffix in _LIKELY_SUFFIXES and any(word in stem for word in _LIKELY_WORDS)


def _surely_holds_secrets(path: str) -> bool:
    words = path.lower().replace("/", " ").replace(".", " ").replace("_", " ").split()
    return paths.is_key_file(path) and not any(word.startswith(_TEST_WORDS) for word in words)
