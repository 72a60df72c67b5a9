"""The history that worktrees share: each loop as it last stood, and all its events."""

from __future__ import annotations

import json
import os
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from functools import cache
from typing import Any, TypeVar

from .. import secrets
from ..core.loop import FORMAT, Loop, Subject
from ..core.observations import Call, CheckRun, Dismissal, Observation, Ruling, Sighting
from ..core.records import decode, digest, encode
from ..git.project import Project, timestamp
from ..system import files
from ..text import Refusal, say
from . import release, stored

T = TypeVar("T")
Row = tuple[str, ...]

RECENT_RUNS = 10
_TABLES = {
    "loops": "id TEXT PRIMARY KEY, worktree TEXT, branch TEXT, series TEXT, record TEXT",
    "events": """digest TEXT UNIQUE, loop TEXT, kind TEXT, key TEXT, data TEXT,
        ts TEXT, version TEXT, product_commit TEXT""",
}
_INDEXES = """
CREATE INDEX IF NOT EXISTS loops_by_place ON loops (worktree, series, branch);
CREATE INDEX IF NOT EXISTS events_by_key ON events (kind, key);
"""
_LOSSES = "history-losses"


def _events(loop: Loop) -> Iterator[tuple[str, str, object]]:
    """Yields each with its kind and the key to look it up by. Saving adds only new ones."""
    outline = {"task": loop.task.text, "scope": loop.scope.words, "ending": loop.ending}
    yield "loop", loop.id, outline
    for round in loop.rounds:
        yield "round", str(round.number), round
    for seen in loop.observations:
        yield from _events_of(seen)


def _events_of(seen: Observation) -> Iterator[tuple[str, str, object]]:
    if isinstance(seen, Call):
        yield "call", digest(seen.key, seen.tree), seen
    elif isinstance(seen, CheckRun):
        yield "check", digest(seen.identity, seen.tree), seen
        yield "rewrite", seen.identity, {"tree": seen.tree, "rewrote": seen.rewrote}
    elif isinstance(seen, Sighting):
        yield "finding", seen.finding, seen
    elif isinstance(seen, Ruling):
        yield "ruling", seen.finding, seen
    elif isinstance(seen, Dismissal) and seen.claim:
        yield "dismissal", digest(seen.claim.file), seen


class History:
    def __init__(self, project: Project) -> None:
        self._project = project
        self.path = project.store("history.sqlite3")

    def save(self, loop: Loop) -> None:
        loop = secrets.known(self._project).masked_loop(loop)
        row = (
            loop.id,
            digest(loop.root),
            digest(loop.branch),
            str(loop.subject),
            stored.dump(loop),
        )
        events = [_event_row(loop.id, *event) for event in _events(loop)]
        self._project.make_store()
        self._use(lambda db: _write(db, [row], events))

    def get(self, id: str) -> Loop | None:
        return next(self._loops("id = ?", [id], 1), None)

    def latest(self, subject: Subject | None = None, branch: str | None = None) -> Loop | None:
        return next(self.recent(1, subject, branch), None)

    def recent(
        self, most: int, subject: Subject | None = None, branch: str | None = None
    ) -> Iterator[Loop]:
        """Yields this worktree's loops, newest first. The column `series` holds the subject."""
        wanted = {"worktree": digest(self._project.root)}
        if subject is not None:
            wanted["series"] = str(subject)
        if branch is not None:
            wanted["branch"] = digest(branch)
        where = " AND ".join(f"{column} = ?" for column in wanted)
        return self._loops(where, list(wanted.values()), most)

    def newest(self, most: int = -1) -> Iterator[Loop]:
        return self._loops("1", [], most)

    def answered(self, key: str, tree: str) -> Call | None:
        for data in self._data("call", digest(key, tree)):
            if "about" in data and (call := decode(Call, data)).is_whole:
                return call
        return None

    def dismissals(self, file: str | None) -> list[Dismissal]:
        """Returns the dismissals of findings in one file, from every loop."""
        found = []
        for data in self._data("dismissal", digest(file)):
            if "why" in data:
                found.append(decode(Dismissal, data))
            else:
                from . import first_format

                found.append(first_format.dismissal(data))
        return found

    def last_run(self, identity: str, tree: str) -> CheckRun | None:
        runs = self._data("check", digest(identity, tree))
        return decode(CheckRun, {"about": "", **runs[-1]}) if runs else None

    def has_rewritten(self, identity: str) -> bool:
        """Lately, since an edit of the person's during one run looks just the same."""
        query = "SELECT data FROM events WHERE kind = 'rewrite' AND key = ? ORDER BY rowid DESC"
        recent = self._rows(f"{query} LIMIT {RECENT_RUNS}", [identity], json.loads)
        return any(run["rewrote"] for run in recent)

    def set_aside(self) -> list[str]:
        return [name for name in files.listed(self._project.store()) if name.endswith(".damaged")]

    def take_losses(self) -> list[str]:
        """Returns what damage has cost, in words. Each is given once."""
        said = files.read(self._project.store(_LOSSES)) or b""
        files.remove(self._project.store(_LOSSES))
        return os.fsdecode(said).splitlines()

    def _data(self, kind: str, key: str) -> list[Any]:
        query = "SELECT data FROM events WHERE kind = ? AND key = ? ORDER BY rowid"
        return self._rows(query, [kind, key], json.loads)

    def _loops(self, where: str, values: list[str], most: int) -> Iterator[Loop]:
        query = f"SELECT record FROM loops WHERE {where} ORDER BY rowid DESC LIMIT ?"
        for text in self._rows(query, [*values, most], str):
            if loop := stored.load(text):  # One damaged record does not hide the rest.
                yield loop

    def _rows(self, query: str, values: Sequence[object], parse: Callable[[str], T]) -> list[T]:
        if not os.path.exists(self.path):
            return []
        return self._use(lambda db: [parse(row[0]) for row in db.execute(query, values)])

    def _use(self, work: Callable[[sqlite3.Connection], T]) -> T:
        try:
            with suppress(_DamagedError):
                return self._attempt(work)
            with files.locked(self._project.store("locks", "history")):
                with suppress(_DamagedError):
                    return self._attempt(work)  # Another process may have rebuilt it by now.
                self._rebuild()
                return self._attempt(work)
        except sqlite3.Error as error:
            raise Refusal("history-unusable", path=self.path, error=error) from error

    def _attempt(self, work: Callable[[sqlite3.Connection], T]) -> T:
        try:
            with closing(sqlite3.connect(self.path, timeout=30, isolation_level=None)) as db:
                found = db.execute("PRAGMA user_version").fetchone()[0]
                if found > FORMAT:
                    raise Refusal("history-newer", path=self.path, found=found, known=FORMAT)
                _add_missing_tables(db)
                return work(db)
        except (sqlite3.DatabaseError, json.JSONDecodeError, UnicodeDecodeError) as error:
            if _is_damage(error):
                raise _DamagedError(error) from error
            raise

    def _rebuild(self) -> None:
        """Puts the rows that can still be read into a new file, and keeps the old one beside it."""
        from . import history_salvage

        loops, events = history_salvage.read(files.read(self.path) or b"")
        lost = history_salvage.losses(loops, events)
        # A loop's record holds its dismissals too, so either of the two brings them back.
        for loop in filter(None, (stored.load(row[-1]) for row in loops)):
            events += [_event_row(loop.id, *event) for event in _events(loop)]
        draft = self.path + ".new"
        files.remove(draft)
        with closing(sqlite3.connect(draft, isolation_level=None)) as db:
            _add_missing_tables(db)
            _write(db, loops, events)

        kept = f"{self.path}.{timestamp().replace(':', '')}-{os.urandom(2).hex()}.damaged"
        if os.path.exists(self.path + "-journal"):
            os.rename(self.path + "-journal", kept + "-journal")
        files.write(kept, os.fsdecode(files.read(self.path) or b""), 0o600)
        os.replace(draft, self.path)
        dismissals = len({row[0] for row in events if row[2] == "dismissal"})
        counts = {"loops": len(loops), "dismissals": dismissals}
        said = say("history-salvaged", **counts, lost=lost, path=kept)
        files.append(self._project.store(_LOSSES), said + "\n")
        self._project.log("history_set_aside", file=os.path.basename(kept))


class _DamagedError(sqlite3.Error):
    pass


def _is_damage(error: Exception) -> bool:
    """A lock, a full disk or a permission is no damage, since each of those passes."""
    if type(error) is sqlite3.DatabaseError or isinstance(error, ValueError):
        return True
    broken = ("no such", "malformed", "unsupported file format", "decode", "columns")
    return any(words in str(error) for words in broken)


def _add_missing_tables(db: sqlite3.Connection) -> None:
    present = {row[0] for row in db.execute("SELECT name FROM sqlite_master")}
    if not present.issuperset(_TABLES):
        tables = [f"CREATE TABLE IF NOT EXISTS {name} ({_TABLES[name]});" for name in _TABLES]
        db.executescript(f"BEGIN IMMEDIATE; {' '.join(tables)} {_INDEXES} COMMIT;")


def _event_row(loop_id: str, kind: str, key: str, data: object) -> tuple[str, ...]:
    event = (loop_id, kind, key, json.dumps(encode(data)))
    return (digest(*event), *event, timestamp(), *_release())


@cache
def _release() -> tuple[str, str]:
    return release.version(), release.commit()


def _write(db: sqlite3.Connection, loops: Sequence[Row], events: Sequence[Row]) -> None:
    db.execute("BEGIN IMMEDIATE")
    # The tables are those of format 1. Its release must not read the newer records.
    db.execute(f"PRAGMA user_version = {FORMAT}")
    # Replacing gives a new rowid, so the order of rows is that of last use.
    db.executemany("REPLACE INTO loops VALUES (?, ?, ?, ?, ?)", loops)
    db.executemany("INSERT OR IGNORE INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?)", events)
    db.execute("COMMIT")
