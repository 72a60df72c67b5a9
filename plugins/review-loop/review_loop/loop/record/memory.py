"""A blocker outlives its loop. It is remembered by its code, and never by a branch or a session.

A round takes over the blockers whose code is in its trees, so a prompt or a stop reads none.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial

from ...change import shown, view
from ...core import anchors, blocking, carried, evidence, ledger, marks, rounds, transitions
from ...core.answers import Claim
from ...core.ledger import Finding
from ...core.loop import Loop
from ...core.observations import (
    Carried,
    Dismissal,
    Hearing,
    Observation,
    Reply,
    Ruling,
    Script,
    ScriptRun,
    Sighting,
)
from ...core.vocabulary import Situation, Status
from ...git import MAX_FILE_BYTES, Git, GitError, heads, names
from ...git.project import Project
from ...store import blockers
from ...store.blockers import Blocker
from ...store.history import History
from ...system import files
from ...text import Refusal
from . import Store

MAX_MIGRATED_LOOPS = 200
MAX_SEARCHED_FILES = 200

Read = Callable[[str], bytes]  # Gives a file of one version of the project. A missing one is empty.


def _reader(git: Git, tree: str) -> Read:
    return cache(lambda path: git.read(f"{tree}:{path}") or b"")


def remembered(project: Project) -> list[Blocker]:
    _take_in_history(project)
    return blockers.newest_first(project)


def _take_in_history(project: Project) -> None:
    """Earlier releases left their blockers in the history alone."""
    folder = project.store(blockers.FOLDER)
    if os.path.isdir(folder) or not os.path.isdir(project.store()):
        return
    loops = list(History(project).newest(MAX_MIGRATED_LOOPS))
    os.makedirs(folder, exist_ok=True)
    for loop in reversed(loops):
        if os.path.isdir(project.store("snapshots", loop.id)):
            _remember(project, Store(project, loop.id).git, loop)
        elif project.git_dir:
            _remember(project, Git(project.root), loop)


# Remembering.


def remember(store: Store, loop: Loop) -> None:
    if loop.seen(Sighting):
        _take_in_history(store.project)
        _remember(store.project, store.git, loop)


def update(store: Store, loop: Loop, id: str) -> None:
    """Remembers one finding of an ended loop. Later loops may have closed its others."""
    _take_in_history(store.project)
    _remember(store.project, store.git, loop, only=id)


def _remember(project: Project, git: Git, loop: Loop, only: str = "") -> None:
    for duplicate in ledger.merged(loop):
        blockers.forget(project, carried.origin(loop, duplicate))
    blocks = {finding.id for finding in blocking.findings(loop)}
    for finding in ledger.findings(loop):
        if only not in ("", finding.id):
            continue
        known = blockers.load(project, carried.origin(loop, finding.id))
        if known and known.status is Status.DISMISSED and not _dismissals(loop, finding.id):
            continue  # The person has dismissed it in another loop, which this one has yet to hear.
        if finding.status is not Status.OPEN and not finding.on_proof_alone:
            _close(project, loop, finding)
        elif finding.id in blocks or (
            known and (finding.on_proof_alone or _was_carried(loop, finding))
        ):
            _keep_open(project, git, loop, finding, known.marks if known else ())
        elif known:
            blockers.forget(project, known.origin)


def _was_carried(loop: Loop, finding: Finding) -> bool:
    """Such a one stays, though this loop's change or settings may keep it from blocking."""
    return any(mark.finding == finding.id for mark in loop.seen(Carried))


def _close(project: Project, loop: Loop, finding: Finding) -> None:
    known = blockers.load(project, carried.origin(loop, finding.id))
    if known is None:
        return
    if finding.status is Status.DISMISSED:
        dismissal = _dismissals(loop, finding.id)[-1]
        blockers.save(project, known._replace(status=finding.status, observations=(dismissal,)))
    elif finding.status is Status.RESOLVED and finding.claim.anchor.code not in loop.now.intact:
        blockers.save(project, known._replace(status=finding.status))
    else:
        blockers.forget(project, known.origin)


def _dismissals(loop: Loop, id: str) -> list[Dismissal]:
    return [each for each in loop.seen(Dismissal) if each.item == id]


def _keep_open(
    project: Project, git: Git, loop: Loop, finding: Finding, known: tuple[marks.Mark, ...]
) -> None:
    if finding.is_about_plan or not (finding.claim.file and finding.claim.quote.strip()):
        return  # Nothing could tell where it applies, so it stays with its loop.
    placed = known or _first_marks(git, loop, finding)
    placed += _marks_after_edits(git, loop, finding.claim, placed)
    report = finding.sightings[0]._replace(claim=finding.claim, round=0, serial=0)
    history = tuple(_history_of(loop, finding))
    origin = carried.origin(loop, finding.id)
    blockers.save(project, Blocker(origin, loop.id, report, history, placed))


def _first_marks(git: Git, loop: Loop, finding: Finding) -> tuple[marks.Mark, ...]:
    """Marks its own line if the change wrote that, and otherwise the nearest new line.

    A mark on old code would apply on every branch, with the cause of the defect or without.
    """
    report = finding.sightings[0]
    claim, path = report.claim, report.claim.file or ""
    reviewed = {round.snapshot.key: round.snapshot.tree for round in loop.rounds}
    read = _reader(git, reviewed.get(report.about, loop.now.snapshot.tree))
    read_base = _reader(git, loop.scope.base.tree)
    lines, quoted = marks.squeezed(read(path)), marks.squeezed(claim.quote.encode(errors="replace"))
    if not any(lines) and not claim.anchor.deleted:  # Its snapshot has been pruned.
        return (marks.at(path, [max(quoted, key=len)], 0),)
    first = min((claim.line or 1) - 1, len(lines) - 1)
    own = max(range(first, len(lines))[: len(quoted)], key=lambda index: len(lines[index]))
    for name in dict.fromkeys([path, *loop.now.files[:MAX_SEARCHED_FILES]]):
        now, before = marks.squeezed(read(name)), marks.squeezed(read_base(name))
        for index in sorted(marks.changed_lines(before, now), key=lambda each: abs(each - own)):
            if mark := marks.of_new_code(name, now, index, before):
                return (mark,)
    return (marks.at(path, lines, own),)


def _marks_after_edits(
    git: Git, loop: Loop, claim: Claim, known: Sequence[marks.Mark]
) -> tuple[marks.Mark, ...]:
    """A fix that failed, or that nobody reviewed, may have rewritten the marked line."""
    read = _reader(git, loop.now.snapshot.tree)
    if loop.ending is Situation.HEAD_MOVED or _find(known, read, loop.now.files):
        return ()
    earlier = [loop.scope.base, *(round.snapshot for round in loop.rounds)]
    for snapshot in reversed(earlier):
        read_then = _reader(git, snapshot.tree)
        if found := _find(known, read_then, [claim.file or ""]):
            _, path, index = found
            lines = marks.squeezed(read(path))
            successor = marks.successor(marks.squeezed(read_then(path)), index, lines)
            before = marks.squeezed(_reader(git, loop.scope.base.tree)(path))
            mark = successor is not None and marks.of_new_code(path, lines, successor, before)
            return (mark,) if mark else ()
    return ()


def _history_of(loop: Loop, finding: Finding) -> Iterator[Observation]:
    """Rounds are counted afresh in the next loop, so all of this dates from before its first."""
    scripts = [script for script in loop.seen(Script) if script.finding == finding.id]
    yield from scripts
    named = set(map(evidence.name_of, scripts))
    yield from (run for run in loop.seen(ScriptRun) if run.script in named)
    yield from (each for each in loop.seen(Hearing) if each.finding == finding.id)
    for reply in finding.replies:
        yield reply._replace(round=0 if reply in rounds.unheard_replies(loop) else -1)
    for ruling, _ in finding.rulings[-1:]:
        if ruling.status is Status.OPEN:
            yield ruling._replace(round=0)


# Finding them again.


def _find(
    wanted: Sequence[marks.Mark], read: Read, others: Sequence[str]
) -> tuple[marks.Mark, str, int] | None:
    """The mark that is there, with its file and line. The code may have moved to `others`."""
    for mark in wanted:
        for path in (mark.path, *others[:MAX_SEARCHED_FILES]):
            if path == mark.path or marks.has_its_neighbours(mark, read(path)):
                if (index := marks.find(mark, marks.squeezed(read(path)))) is not None:
                    return mark, path, index
    return None


def _in_tree(
    git: Git, candidates: list[Blocker], read: Read, changed: Sequence[str] = ()
) -> list[Blocker]:
    """Returns those whose code is there, each with its place of today."""
    lost = [b for b in candidates if b.status is Status.OPEN and not _find(b.marks, read, ())]
    others = [*_files_that_quote(git, lost), *changed]
    found = []
    for blocker in candidates:
        if place := _find(blocker.marks, read, others if blocker.status is Status.OPEN else ()):
            blocker = _moved(blocker, *place)
            if blocker.status is Status.OPEN or _is_back_unfixed(blocker.report.claim, read):
                found.append(blocker)
    return found


def _files_that_quote(git: Git, lost: list[Blocker]) -> list[str]:
    """Only the folder is searched: in a partial clone, a search of a tree would fetch all of it."""
    quotes = [max(each.report.claim.quote.split("\n"), key=len).strip() for each in lost]
    patterns = "".join(f"{quote}\n" for quote in quotes if len(quote) >= marks.SHORTEST)
    if patterns:
        with suppress(GitError):  # It found none.
            search = ("grep", "--untracked", "-I", "-l", "-z", "-F", "-f", "-")
            return names(git(*search, stdin=patterns.encode(errors="replace")))
    return []


def _moved(blocker: Blocker, mark: marks.Mark, path: str, index: int) -> Blocker:
    claim = blocker.report.claim
    if claim.file == mark.path:
        line = claim.line and max(claim.line + index - mark.line, 1)
        claim = claim._replace(file=path, line=line)
    today = tuple(dict.fromkeys([mark._replace(path=path, line=index), *blocker.marks]))
    return blocker._replace(report=blocker.report._replace(claim=claim), marks=today)


def _is_back_unfixed(claim: Claim, read: Read) -> bool:
    return bool(anchors.intact([claim], shown.lines(claim.file or "", read(claim.file or ""))))


def _merged(git: Git, candidates: list[Blocker]) -> set[str]:
    """Returns the origins of those that the remote's default branch has."""
    default = heads.default_branch(git) if candidates else ""
    if not default.startswith("origin/"):
        return set()
    read = _reader(git, default)
    return {blocker.origin for blocker in candidates if _find(blocker.marks, read, ())}


def recall(store: Store, loop: Loop) -> Loop:
    """The loop, with each remembered blocker that its change has, or has just edited away."""
    known = remembered(store.project)
    if not known or loop.is_of_plan:
        return loop
    held = {carried.origin(loop, each.finding): each.finding for each in loop.seen(Sighting)}
    seen = len(loop.observations)
    for blocker in known:
        id = held.get(blocker.origin)
        if id and blocker.status is Status.DISMISSED and not _dismissals(loop, id):
            loop = transitions.observe(loop, _renamed(blocker.observations, id))
    for id in carried.named_in(loop.task):
        if (mark := carried.of(loop, id)) and not mark.is_asked_for:
            loop = transitions.observe(loop, [mark._replace(is_asked_for=True)])

    new = [b for b in known if b.origin not in held and b.status is not Status.DISMISSED]
    here = _in_tree(store.git, new, _reader(store.git, loop.now.snapshot.tree), loop.now.files)
    edited = _edited_away(loop, new, here, _reader(store.git, loop.scope.base.tree))
    merged = _merged(store.git, here + edited)
    for blocker in here + [each for each in edited if each.origin not in merged]:
        loop = _take_over(store.project, loop, blocker, blocker.origin in merged)
    if len(loop.observations) == seen:
        return loop
    return view.refreshed(store.site, loop, loop.now.snapshot)


def _edited_away(loop: Loop, new: list[Blocker], here: list[Blocker], read: Read) -> list[Blocker]:
    """Only the reviewer can say whether such an edit is a fix."""
    present = {blocker.origin for blocker in here}
    moved = []
    for blocker in new:
        is_gone = blocker.status is Status.OPEN and blocker.origin not in present
        if is_gone and (place := _find(blocker.marks, read, loop.now.files)):
            moved.append(_moved(blocker, *place))
    return moved


def _take_over(project: Project, loop: Loop, blocker: Blocker, is_merged: bool) -> Loop:
    id = blocker.report.finding
    is_asked_for = id in carried.named_in(loop.task)
    if any(each.finding == id for each in loop.seen(Sighting)):
        id = carried.next_id(transitions.note_ids_taken(loop, ids_taken(project, loop.id)))
    blockers.save(project, blocker)  # It may have moved.
    history = _renamed((blocker.report, *blocker.observations), id)
    return transitions.observe(
        loop, [Carried(id, blocker.origin, is_asked_for, is_merged), *history]
    )


def _renamed(observations: Sequence[Observation], id: str) -> Iterator[Observation]:
    for each in observations:
        if isinstance(each, (Sighting, Ruling, Script, Hearing)):
            yield each._replace(finding=id)
        elif isinstance(each, (Reply, Dismissal)):
            yield each._replace(item=id)
        else:
            yield each


def carried_by(project: Project, commit: str) -> list[Blocker]:
    """The blockers that a push of this commit would publish. With none, the folder is judged."""
    known = [each for each in remembered(project) if each.status is not Status.DISMISSED]
    if not known:
        return []
    git = Git(project.root)
    read = _reader(git, commit) if commit else partial(_on_disk, project)
    here = _in_tree(git, known, read)
    merged = _merged(git, here)
    return [blocker for blocker in here if blocker.origin not in merged]


def _on_disk(project: Project, path: str) -> bytes:
    return files.read(project.path(path), MAX_FILE_BYTES) or b""


# Ids.


def ids_taken(project: Project, own_loop: str) -> int:
    """Returns the highest number among the open findings of all other loops."""
    numbers = [_highest_left_open(project)]
    for blocker in remembered(project):
        if blocker.status is Status.OPEN:
            numbers.append(carried.number_of(blocker.report.finding))
    for id in files.listed(project.store("live")):
        with suppress(Refusal):
            if id != own_loop and (other := Store(project, id).load()):
                numbers.append(carried.highest_number(transitions.note_ids_taken(other, 0)))
    return max(numbers)


def _highest_left_open(project: Project) -> int:
    text = files.read(project.store("last-id")) or b""
    return int(text) if text.isdigit() else 0


def retire_ids(project: Project, loop: Loop) -> None:
    """An open finding that no later loop will take over keeps its id for good."""
    for finding in reversed(ledger.findings(loop)):
        number = carried.number_of(finding.id)
        if finding.status is Status.OPEN and number > _highest_left_open(project):
            if not blockers.load(project, carried.origin(loop, finding.id)):
                files.write(project.store("last-id"), str(number))
