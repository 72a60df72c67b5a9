"""What a review round has to read: each file's diff, or why it is not pasted whole."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from .. import secrets
from ..core import coverage, paths
from ..core.loop import Loop
from ..core.records import NamedTuple
from ..core.trees import FileDiff, Skipped, Snapshot
from ..core.vocabulary import SkipReason
from ..git import MAX_FILE_BYTES, Git, changes, rules, trees
from ..git.changes import Entry, header_and_hunks
from ..text import Refusal
from . import Site, ignore_rules, shown, view

MAX_FILES = 5000
MAX_LINES = 100_000
MAX_CHARACTERS = 32 * 1024 * 1024


class Change(NamedTuple):
    paths: list[str]  # All that this round is about.
    diffs: list[FileDiff]
    skipped: list[Skipped]  # These belong to the whole change, and not only to this round.


def since(site: Site, loop: Loop, start: Snapshot, target: Snapshot) -> Change:
    """Returns the edits from `start` on, and all of each file that was not read there."""
    base = loop.scope.base
    whole = view.edits(site, loop, base, target)
    moved = list(ignore_rules.moved(site, loop, target))
    if start.tree == base.tree:
        change = _read(site, loop, base, target, whole)
        return change._replace(skipped=change.skipped + moved)

    reasons = {}
    unread = set()
    for each in coverage.skipped_before(loop):
        # What the author does to a private file is read from `start` on, like any other edit.
        if each.why.was_read or each.why is SkipReason.PRIVATE:
            reasons[each.path] = each
        else:
            unread.add(each.path)
    unread.difference_update(reasons)
    edited = view.edits(site, loop, start, target)
    recent = _read(site, loop, start, target, [e for e in edited if e.path not in unread])
    owed = _read(site, loop, base, target, [e for e in whole if e.path in unread])

    for each in (*recent.skipped, *owed.skipped):
        reasons[each.path] = each
    skipped = [reasons[entry.path] for entry in whole if entry.path in reasons]
    about = {entry.path for entry in edited}
    about.update(diff.path for diff in owed.diffs)
    return Change(sorted(about), recent.diffs + owed.diffs, skipped + moved)


def _read(site: Site, loop: Loop, old: Snapshot, new: Snapshot, entries: Sequence[Entry]) -> Change:
    reasons = _reasons_not_to_paste(site, loop, entries)
    wanted = {entry.path: entry for entry in entries if entry.path not in reasons}
    if not loop.has_author or (old.tree == loop.scope.base.tree and not loop.start.at_ns):
        # No author is known to have made these edits.
        private = [each.path for each in (*old.private, *new.private) if each.path in wanted]
        reasons.update(dict.fromkeys(private, SkipReason.PRIVATE))
        old, new = _as_git_has_it(site, old), _as_git_has_it(site, new)
    known = secrets.known(site.project)
    diffs = []
    lines = characters = 0
    for diff, reason in _diffs(site, old, new, wanted):
        if reason and (reason.is_gap or diff.path not in reasons):
            reasons[diff.path] = reason
        if reason and reason.is_gap:
            continue
        diffs.append(diff._replace(text=known.sealed(diff.text)))
        lines += diff.lines
        characters += len(diff.text)
        if lines > MAX_LINES or characters > MAX_CHARACTERS:
            raise Refusal("too-many-lines", most=MAX_LINES)

    pasted = {diff.path for diff in diffs}
    for path, entry in wanted.items():  # Whatever git did not show, nothing is dropped in silence.
        if entry.blob and path not in pasted:
            reasons.setdefault(path, SkipReason.UNREADABLE)
    skipped = [Skipped(path, reason) for path, reason in sorted(reasons.items())]
    return Change([entry.path for entry in entries], diffs, skipped)


def _reasons_not_to_paste(
    site: Site, loop: Loop, entries: Sequence[Entry]
) -> dict[str, SkipReason]:
    reasons = {}
    by_attribute = rules.excused_by_attributes(site.git, loop.start, [e.path for e in entries])
    for entry in entries:
        if excuse := paths.excuse(entry.path, loop.settings.exclude):
            reasons[entry.path] = excuse
        elif entry.path in by_attribute:
            reasons[entry.path] = SkipReason.ATTRIBUTE
        elif entry.aside:
            reasons[entry.path] = entry.aside.why

    rest = [entry for entry in entries if entry.path not in reasons]
    if len(rest) > MAX_FILES:
        raise Refusal("too-many-files", count=len(rest), most=MAX_FILES)
    for entry in rest:
        if max(site.git.size(entry.blob), site.git.size(entry.old_blob)) > MAX_FILE_BYTES:
            reasons[entry.path] = SkipReason.HUGE
        elif entry.old_blob and _is_generated(site.git, loop, entry):
            reasons[entry.path] = SkipReason.GENERATED
    return reasons


def _is_generated(git: Git, loop: Loop, entry: Entry) -> bool:
    """A header that the change itself writes does not count: it would hide the edit."""
    at_base = git.read(f"{loop.scope.base.tree}:{entry.path}", shown.HEADER_BYTES)
    if not shown.has_generator_header(at_base or b""):
        return False
    now = git.read(entry.blob, shown.HEADER_BYTES)
    return now is None or shown.has_generator_header(now)


def _as_git_has_it(site: Site, snapshot: Snapshot) -> Snapshot:
    if not snapshot.private:
        return snapshot
    tree = trees.with_files(site.git, snapshot.tree, snapshot.private)
    return snapshot._replace(tree=tree, private=())


def _diffs(
    site: Site, old: Snapshot, new: Snapshot, wanted: dict[str, Entry]
) -> Iterator[tuple[FileDiff, SkipReason | None]]:
    committed = {each.path: each.blob for each in (*old.private, *new.private)}
    for diff, has_flipped in _without_flips(site, old, new, list(wanted)):
        if diff.old_path in committed:
            diff = shown.without_private_lines(diff, site.git.read(committed[diff.old_path]) or b"")
        if gap := shown.gap(diff):
            yield diff, gap
        elif diff.path.endswith(".ipynb") and (brief := _notebook(site.git, old, new, diff)):
            yield shown.abridged(brief)[0], SkipReason.SUMMARISED
        else:
            diff, reason = shown.abridged(diff)
            yield diff, reason or (SkipReason.LINE_ENDINGS if has_flipped else None)


def _without_flips(
    site: Site, old: Snapshot, new: Snapshot, wanted: list[str]
) -> Iterator[tuple[FileDiff, bool]]:
    """Where line endings changed, the diff says so, and holds only the other edits."""
    flipped = {}
    for diff in changes.file_diffs(site.git, old, new, wanted):
        if header := shown.header_of_a_flip(diff):
            flipped[diff.path] = diff._replace(text=header, lines=0)
        else:
            yield diff, False
    paths = list({*flipped, *(diff.old_path for diff in flipped.values())})
    for diff in changes.file_diffs(site.git, old, new, paths, "--ignore-cr-at-eol"):
        if diff.path in flipped:
            text = flipped[diff.path].text + header_and_hunks(diff.text)[1]
            flipped[diff.path] = diff._replace(text=text)
    yield from ((diff, True) for diff in flipped.values())


def _notebook(git: Git, old: Snapshot, new: Snapshot, diff: FileDiff) -> FileDiff | None:
    from . import notebooks

    before = git.read(f"{old.tree}:{diff.old_path}") or b""
    return notebooks.summarised(diff, before, git.read(f"{new.tree}:{diff.path}") or b"")
