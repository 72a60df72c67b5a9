"""What a change to the ignore rules does to the files under review.

A file that nobody touched is never sent because a rule changed. One that a new rule hides is named.
"""

from __future__ import annotations

import os
import re
from functools import lru_cache

from ..core import globs, paths
from ..core.loop import Loop
from ..core.trees import Skipped, Snapshot, Start
from ..core.vocabulary import SkipReason
from ..git import Git, changes, snapshots
from ..git.project import Project, own_patterns
from ..system import files
from . import Site

MAX_NAMED = 50
# A new project rightly ignores these, though its code names what they hold.
_BUILT = ("{dist,build,out,target,coverage,htmlcov,node_modules,vendor,venv,.*}/",)
# The kernel stamps files from a clock that lags ours by up to a tick.
CLOCK_TICK_NS = 10_000_000


def _changed_rules(project: Project, git: Git, start: Start, new: Snapshot) -> bool:
    for entry in changes.entries(git, start.snapshot, new):
        if entry.path.rpartition("/")[2] == ".gitignore":
            return True
    if not start.at_ns:
        return False
    return _rules_in(project.local_ignores()) != _rules_in(start.local_ignores)


def _rules_in(local_ignores: str) -> list[str]:
    return [line for line in local_ignores.splitlines() if "review-" not in line]


def _is_untouched(project: Project, start: Start, path: str) -> bool:
    try:
        return os.lstat(project.path(path)).st_ctime_ns < start.at_ns - CLOCK_TICK_NS
    except OSError:
        return False


def moved(site: Site, loop: Loop, new: Snapshot) -> tuple[Skipped, ...]:
    """Returns the files that entered or left the snapshots only because a rule changed."""
    if loop.scope.target:
        return ()  # What is committed or staged is under review, whatever the rules say.
    return _moved(site.project, site.git, loop.start, loop.scope.base, new._replace(key=""))


@lru_cache(maxsize=8)
def _moved(
    project: Project, git: Git, start: Start, base: Snapshot, new: Snapshot
) -> tuple[Skipped, ...]:
    if not _changed_rules(project, git, start, new):
        return ()
    from ..git import rules

    entries = changes.entries(git, base, new)
    added = [entry.path for entry in entries if not entry.old_blob]
    exposed = rules.ignored_at_start(git, start, added)
    if start.at_ns:
        exposed = {path for path in exposed if _is_untouched(project, start, path)}
    elif exposed:
        exposed &= snapshots.untracked(git)
    found = [Skipped(path, SkipReason.NO_LONGER_IGNORED) for path in sorted(exposed)]

    # It looks deleted, and a deletion would paste all that it holds.
    for entry in entries:
        path = project.path(entry.path)
        if not (entry.blob or entry.aside) and os.path.isfile(path):
            if project.git_dir and project.ignores(entry.path):
                found.append(Skipped(entry.path, SkipReason.NEWLY_IGNORED))
    return tuple(found)


def hidden(site: Site, loop: Loop) -> list[Skipped]:
    """Returns the new files, or whole folders, that no snapshot holds because of a new rule."""
    from ..git import rules

    project, start = site.project, loop.start
    if loop.scope.target:
        return []
    if not (start.at_ns or _changed_rules(project, site.git, start, loop.now.snapshot)):
        return []
    expected = (*snapshots.LITTER, *own_patterns(loop.settings.reviews_dir))
    ignored = rules.ignored_now(site.git)
    candidates = []
    for path in ignored:
        if globs.matches(path, expected) or _is_untouched(project, start, path):
            continue
        if not _has_an_old_rule_of_its_own(project, start, path):
            candidates.append(path)
    new = set(candidates) - rules.ignored_at_start(site.git, start, candidates)
    # Git also lists a folder of which every file is ignored, beside those files.
    holders = {path.rstrip("/").rpartition("/")[0] + "/" for path in ignored}
    named = sorted(new - holders)[:MAX_NAMED]
    used = _used_by_the_change(site, loop, named)
    found = []
    for path in named:
        why = SkipReason.IGNORED_CODE if path in used else SkipReason.NEWLY_IGNORED
        found.append(Skipped(path, why))
    return found


def _used_by_the_change(site: Site, loop: Loop, hidden: list[str]) -> set[str]:
    """Returns those that hold code whose name the changed code mentions.

    The checks can pass by such a file, though no reviewer reads it and no commit will hold it.
    """
    hidden = [p for p in hidden if not globs.matches(p, (*_BUILT, *loop.settings.exclude))]
    if not hidden:
        return set()
    words: set[str] = set()
    for path in filter(paths.is_code, loop.now.files):
        words |= words_in(site.git.read(f"{loop.now.snapshot.tree}:{path}") or b"")
    used = set()
    for path in hidden:
        inside = files.listed(site.project.path(path)) if path.endswith("/") else []
        own = os.path.basename(path.rstrip("/"))
        code = [name for name in (own, *inside) if paths.is_code(name)]
        if code and words.intersection(name.partition(".")[0] for name in (own, *code)):
            used.add(path)
    return used


def _has_an_old_rule_of_its_own(project: Project, start: Start, path: str) -> bool:
    """A virtual environment or an editor's folder ignores itself, so no tree holds its rule."""
    folder = path
    while folder := folder.rpartition("/")[0]:
        rule = f"{folder}/.gitignore"
        if os.path.exists(project.path(rule)) and (
            not start.at_ns or _is_untouched(project, start, rule)
        ):
            return project.ignores(rule)
    return False


def words_in(code: bytes) -> set[str]:
    """Returns all by which code could name a file."""
    return set(re.findall(r"[\w-]+", code.decode("utf-8", "replace")))
