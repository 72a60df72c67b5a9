"""Points at a copy all that, in the copy, still points at the live folder."""

from __future__ import annotations

import os
import re
import shutil
import stat
from fnmatch import fnmatchcase
from pathlib import Path

from ..core.records import NamedTuple
from ..git import Git
from ..system import files

_LARGEST = 1024 * 1024
# What Python's installers, and git, write an absolute path into.
_POINTERS = ("*.pth", "*.egg-link", "__editable__*.py", "_*editable*.py", "direct_url.json")
_PROGRAM_FOLDERS = ("bin", ".bin")
# Build folders that are tied to their sources' path in more places than can be mended.
_TIED = ("CMakeCache.txt", "build.ninja", "config.status")
_OF_A_REPOSITORY = ("config", "packed-refs", "shallow", "refs", "reftable", "info")


class Relocation(NamedTuple):
    live: str
    copy: str

    def pattern(self) -> str:
        """Returns the live path, and not a longer name that starts or ends like it."""
        return rf"(?<![\w.-]){re.escape(self.live)}(?![\w.-])"

    def is_named_in(self, text: str) -> bool:
        return bool(re.search(self.pattern(), text))

    def applied_to(self, text: str) -> str:
        return re.sub(self.pattern(), lambda _: self.copy, text)

    def applied_to_script(self, script: str) -> str:
        """A script may also escape the path's spaces, or spell it from HOME."""
        home = os.path.expanduser("~")
        spellings = [self.live]
        if self.live.startswith(f"{home}/"):
            spellings += [name + self.live.removeprefix(home) for name in ("~", "$HOME", "${HOME}")]
        for spelling in spellings:
            script = Relocation(spelling, self.copy).applied_to(script)
            escaped = (path.replace(" ", "\\ ") for path in (spelling, self.copy))
            script = Relocation(*escaped).applied_to(script)
        return script


def relink(move: Relocation) -> list[str]:
    """Returns the files of the live folder that could not be mended."""
    tied = []
    for entry in _entries(move.copy):
        live = move.live + entry.path.removeprefix(move.copy)
        if entry.is_symlink():
            _retarget(entry.path, live, move)
        elif entry.name == ".git":
            _give_own_repository(entry.path, live)
        elif entry.name in _TIED:
            if move.is_named_in(os.fsdecode(files.read(entry.path) or b"")):
                tied.append(live)
        elif entry.name.endswith(".pyc") and "-pytest-" in entry.name:
            os.unlink(entry.path)  # pytest would show, and read, the source that it names.
        elif _may_hold_the_path(entry.path):
            _edit(entry.path, move)
    return tied


def _entries(folder: str) -> list[os.DirEntry[str]]:
    found = []
    for entry in list(os.scandir(folder)):
        if entry.is_dir(follow_symlinks=False):
            found += _entries(entry.path)
        else:
            found.append(entry)
    return found


def _may_hold_the_path(path: str) -> bool:
    folder, name = os.path.split(path)
    if os.path.basename(folder) in _PROGRAM_FOLDERS:
        return True
    if "/.git/" in path:
        return name in ("config", "config.worktree", "gitdir")
    return "-packages" in folder and any(fnmatchcase(name, pattern) for pattern in _POINTERS)


def _retarget(link: str, live_link: str, move: Relocation) -> None:
    """A link into the project leads into the copy, and a link out of it leads where it did."""
    written = os.readlink(link)
    target = os.path.normpath(os.path.join(os.path.dirname(live_link), written))
    if os.path.commonpath([move.live, target]) != move.live:
        if files.is_inside(target, move.live):  # It leads there by way of a link outside.
            target = os.path.realpath(target)
    elif not os.path.isabs(written):
        return
    os.unlink(link)
    os.symlink(move.applied_to(target), link)


def _edit(path: str, move: Relocation) -> None:
    content = files.read(path, _LARGEST)
    if content is None or len(content) == _LARGEST or b"\0" in content:
        return
    text = os.fsdecode(content)
    if move.is_named_in(text):
        mode = stat.S_IMODE(os.stat(path).st_mode)
        files.write(path, move.applied_to(text), mode)


def _give_own_repository(pointer: str, live_pointer: str) -> None:
    """A linked worktree's `.git` file leads to the person's own index and refs."""
    written = os.fsdecode(files.read(pointer, 4096) or b"").removeprefix("gitdir: ").rstrip("\n")
    if os.path.isdir(os.path.join(os.path.dirname(pointer), written)) and written.startswith(".."):
        return  # A submodule's, whose repository was copied with the project's.
    os.unlink(pointer)
    folder = os.path.dirname(live_pointer)
    found = Git(folder).maybe("rev-parse", "--git-dir", "--git-common-dir").split("\n")
    if len(found) != 2:
        return
    own, common = (os.path.join(folder, path) for path in found)
    files.write(f"{pointer}/objects/info/alternates", os.path.join(common, "objects") + "\n")
    sources = [Path(common, name) for name in _OF_A_REPOSITORY]
    sources += [Path(own, "HEAD"), Path(own, "index"), *Path(own).glob("sharedindex.*")]
    for source in sources:
        if source.is_dir():
            shutil.copytree(source, Path(pointer, source.name))
        elif source.exists():
            shutil.copy2(source, pointer)
    config = ("config", "--file", f"{pointer}/config")
    Git("/").maybe(*config, "--unset", "core.worktree")
    Git("/").maybe(*config, "core.bare", "false")
