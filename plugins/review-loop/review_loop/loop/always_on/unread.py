"""Under always-on, the author's edits that no reviewer has read wait for the worktree's next loop.

That loop starts from the tree with those edits undone. An edit whose lines are not there, as on
another branch or in a stash, sleeps until they are.
"""

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Optional

from ...change import view
from ...core import coverage, rounds
from ...core.loop import Loop
from ...core.records import NamedTuple, decode, digest, encode
from ...core.trees import Snapshot
from ...core.vocabulary import Situation
from ...git import Git, trees
from ...git.changes import Entry
from ...git.project import Project
from ...settings import switch
from ...system import files
from ..record import Store

MAX_EDITS = 5000
MAX_REQUEST = 20_000  # A request is cut to so many characters.


class Edit(NamedTuple):
    path: str
    before: str  # A blob. Empty for a new file.
    after: str  # This is empty for a deleted file.
    mode: str
    request: int  # This is its position among the stored requests.
    was_named: bool = False  # The person has been told of it.
    was_tried: bool = False  # A loop has ended on it, so it opens no review by itself.


def _path(project: Project) -> str:
    return project.store("unread", digest(project.root)[:16])


def load(project: Project) -> tuple[list[Edit], list[str]]:
    with suppress(ValueError, TypeError):
        edits, requests = json.loads(files.read(_path(project)) or b"")
        return [decode(Edit, edit) for edit in edits], requests
    return [], []


def _save(project: Project, edits: Sequence[Edit], requests: Sequence[str]) -> None:
    if not edits:
        files.remove(_path(project))
        return
    used = sorted({edit.request for edit in edits})
    kept = tuple(edit._replace(request=used.index(edit.request)) for edit in edits[-MAX_EDITS:])
    files.write(_path(project), json.dumps([encode(kept), [requests[n] for n in used]]), 0o600)


def add(project: Project, loop: Loop, entries: Iterable[Entry], was_tried: bool = False) -> None:
    edits, requests = load(project)
    for path, before, after, old_mode, mode, aside in entries:
        if before != after and not aside:
            mode = old_mode if before else mode
            edits.append(Edit(path, before, after, mode, len(requests), was_tried, was_tried))
    request = "\n\n".join([loop.task.text, *loop.task.instructions])[-MAX_REQUEST:]
    _save(project, edits, [*requests, request])


def clear(project: Project) -> list[str]:
    """Returns the files of the edits that there were."""
    edits, _ = load(project)
    _save(project, [], [])
    return list(dict.fromkeys(edit.path for edit in edits))


def _undone(git: Git, edit: Edit, now: Optional[bytes]) -> Optional[bytes]:
    """Returns the file without the edit. None stands for no file."""
    before, after = git.read(edit.before), git.read(edit.after)
    if now == after:
        return before
    if now is None or after is None:
        return now
    from ...core import marks

    text = marks.undone(before or b"", after, now)
    return None if before is None and not text.strip() else text


def _is_in(git: Git, edit: Edit, snapshot: Snapshot) -> bool:
    now = git.read(f"{snapshot.tree}:{edit.path}")
    return _undone(git, edit, now) != now


def undo(store: Store, tree: str) -> tuple[str, list[str]]:
    """The tree without the unread edits that it has, and the requests that those came from."""
    edits, requests = load(store.project)
    if not edits:
        return tree, []
    texts: dict[str, Optional[bytes]] = {}
    replaced = {}
    asked = set()
    for edit in reversed(edits):
        now = texts[edit.path] if edit.path in texts else store.git.read(f"{tree}:{edit.path}")
        text = texts[edit.path] = _undone(store.git, edit, now)
        if text == now:
            continue
        blob = edit.before
        if text is not None and text != store.git.read(edit.before):
            blob = store.git.store(text)
        replaced[edit.path] = (edit.path, edit.mode, "" if text is None else blob)
        asked.add(edit.request)
    if replaced:
        tree = trees.with_files(store.git, tree, replaced.values())
    return tree, [requests[position] for position in sorted(asked)]


def in_change(store: Store, loop: Loop) -> list[Edit]:
    """Returns those that are part of this loop's change."""
    changed = set(loop.now.files)
    edits = [edit for edit in load(store.project)[0] if edit.path in changed]
    if not edits:
        return []
    here = [edit for edit in edits if _is_in(store.git, edit, loop.now.snapshot)]
    return [edit for edit in here if not _is_in(store.git, edit, loop.scope.base)]


def name_once(store: Store, loop: Loop) -> list[str]:
    """Returns the files of those of which the person has yet to hear."""
    new = [edit for edit in in_change(store, loop) if not edit.was_named]
    if new:
        edits, requests = load(store.project)
        marked = [edit._replace(was_named=True) if edit in new else edit for edit in edits]
        _save(store.project, marked, requests)
    return list(dict.fromkeys(edit.path for edit in new))


def settle(store: Store, loop: Loop) -> None:
    """A loop that ends has dealt with the edits in its change, or leaves them to the next one."""
    if loop.ending is Situation.HEAD_MOVED or not loop.now.snapshot.tree:
        return  # Its change is not known to be the author's.
    if not (loop.has_author or coverage.is_whole(loop)):
        return
    if taken := in_change(store, loop):
        edits, requests = load(store.project)
        _save(store.project, [edit for edit in edits if edit not in taken], requests)
    is_wanted = loop.ending not in (Situation.CANCELLED, Situation.SKIPPED)
    if not (is_wanted and loop.has_author and switch.is_on(store.project)):
        return
    spent = rounds.spent(loop)
    read = loop.scope.read_up_to or (spent[-1].snapshot if spent else loop.scope.base)
    if entries := view.edits(store.site, loop, read, loop.now.snapshot):
        add(store.project, loop, entries, was_tried=loop.ending is not Situation.SUPERSEDED)
