"""Our private folder of git objects, in which snapshots are stored.

The loops of a repository share it, so that a large untracked file is stored once. Git renews an
object's time whenever it is written again. So one that is older than every kept loop is unused,
unless a live loop names it.
"""

from __future__ import annotations

import os
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from ..system import files
from ..text import Refusal
from . import Git, GitError
from .project import Project

KEPT_LOOPS = 20
_BEGAN = "began"
_LOCK = "lock"


def private_git(project: Project, loop_id: str, will_fetch: bool = False) -> Git:
    """Returns a git that reads the repository's objects, and writes only to our own."""
    folder = project.store("snapshots", loop_id)
    if not os.path.isdir(folder):
        _create(project, folder, will_fetch)
    env = {"GIT_OBJECT_DIRECTORY": project.store("objects")}
    if os.path.exists(f"{folder}/HEAD"):  # The loop began outside git.
        env.update(GIT_DIR=folder, GIT_WORK_TREE=project.root)
        if not os.path.exists(f"{folder}/{_BEGAN}"):  # In format 1, each loop had its own objects.
            env["GIT_OBJECT_DIRECTORY"] = f"{folder}/objects"
    elif os.path.exists(f"{folder}/info/alternates"):
        env["GIT_OBJECT_DIRECTORY"] = folder
    else:
        _lend_repository(project.store("objects"), "../../objects")
    return Git(project.root, env)


def _create(project: Project, folder: str, will_fetch: bool) -> None:
    os.makedirs(folder, exist_ok=True)
    os.makedirs(project.store("objects", "pack"), exist_ok=True)
    files.write(f"{folder}/{_BEGAN}", "")
    if not project.git_dir:
        Git(folder)("init", "-q", "--bare", "--template=")
    elif will_fetch:  # A fetch renews nothing that it finds, so it gets a folder of its own.
        _lend_repository(folder, "../../../objects")


def _lend_repository(objects: str, relative_path: str) -> None:
    """The path is relative, so that the project can move."""
    if not os.path.exists(f"{objects}/info/alternates"):
        os.makedirs(f"{objects}/pack", exist_ok=True)
        files.write(f"{objects}/info/alternates", relative_path + "\n")


def is_outside_git(git: Git) -> bool:
    return "GIT_DIR" in git.env


@contextmanager
def new_index(git: Git) -> Iterator[Git]:
    """A git with an index that does not exist yet. No object is pruned while it is in use."""
    ours = git.env["GIT_OBJECT_DIRECTORY"]
    index = f"{ours}/index-{os.urandom(4).hex()}"
    lock = files.try_lock(f"{ours}/{_LOCK}", patience=60, shared=True)
    if lock is None:
        raise Refusal("locked")
    try:
        yield git.using(GIT_INDEX_FILE=index)
    finally:
        files.remove(index)
        os.close(lock)


def keep(project: Project, git: Git, *trees: str) -> None:
    """Copy what only the person's index holds, or their next `git gc` may take it from us."""
    if not is_outside_git(git):
        with suppress(GitError):  # A partial clone lacks objects, and can fetch them again.
            _renew(project, git, trees)


def _renew(project: Project, git: Git, trees: Iterable[str]) -> None:
    """Afterwards, each object of the trees that is not committed is in a fresh file of ours."""
    ours = git.env["GIT_OBJECT_DIRECTORY"]
    has_commit = project.head and not is_outside_git(git)
    committed = [f"^{project.head}^{{tree}}"] if has_commit else []
    listing = ("rev-list", "--objects", "--no-object-names", "--ignore-missing")
    to_pack = ""
    for id in git.text(*listing, *trees, *committed).split():
        try:
            os.utime(f"{ours}/{id[:2]}/{id[2:]}")
        except FileNotFoundError:
            to_pack += id + "\n"
    if to_pack:
        pack = git("pack-objects", "-q", "--window=0", f"{ours}/pack/pack", stdin=to_pack.encode())
        for name in pack.decode().split():
            os.utime(f"{ours}/pack/pack-{name}.pack")


def forget(project: Project, loop_id: str) -> None:
    files.remove_folder(project.store("snapshots", loop_id))


def prune(project: Project) -> None:
    """Keep the snapshots of live loops, and of those most recently used."""
    live = files.listed(project.store("live"))
    ended = [id for id in files.listed(project.store("snapshots")) if id not in live]
    if len(ended) <= KEPT_LOOPS or not os.path.isdir(project.store("objects")):
        return
    lock = files.try_lock(project.store("objects", _LOCK))
    if lock is None:
        return  # Another loop is writing or pruning, so this is left to the next ending.
    try:
        with suppress(FileNotFoundError, GitError):
            ended.sort(key=lambda id: os.path.getmtime(project.store("snapshots", id)))
            for id in ended[:-KEPT_LOOPS]:
                forget(project, id)
            oldest = min(_began(project, id) for id in ended[-KEPT_LOOPS:])
            for id in live:
                if _began(project, id) < oldest:
                    _renew(project, private_git(project, id), _trees_of(project, id))
            _remove_older_objects(project, oldest)
    finally:
        os.close(lock)


def _began(project: Project, loop_id: str) -> float:
    """A loop of format 1 has its own objects, and so needs none of the shared ones."""
    began = project.store("snapshots", loop_id, _BEGAN)
    return os.path.getmtime(began) if os.path.exists(began) else time.time()


def _trees_of(project: Project, loop_id: str) -> set[str]:
    """Every id in a live loop's record, whichever release wrote it. Git passes over a stray one."""
    record = os.fsdecode(files.read(project.store("live", loop_id, "loop.json")) or b"")
    return set(re.findall(r'(?:tree|blob)": ?"([0-9a-f]{40,64})"', record))


def _remove_older_objects(project: Project, oldest: float) -> None:
    for folder, _, names in os.walk(project.store("objects")):
        for name in names:
            path = os.path.join(folder, name)
            # Git renews a pack, and not its index. So the pack decides for both.
            is_pack_index = folder.endswith("/pack") and not name.endswith(".pack")
            if name in ("alternates", _LOCK) or is_pack_index:
                continue
            # The copy of an index has the original's time, and a crash may have left it here.
            info = os.stat(path)
            if (info.st_ctime if name.startswith("index-") else info.st_mtime) < oldest:
                for suffix in (".idx", ".rev"):
                    files.remove(path.removesuffix(".pack") + suffix)
                files.remove(path)
