"""The tree in hand: its snapshot, its key, and which of its differences are the author's edits."""

from __future__ import annotations

from ..core import globs, ledger, rounds, transitions
from ..core.answers import Claim
from ..core.loop import Loop, SubjectKind
from ..core.observations import ANY_CONTENT, ByProduct, SameTree
from ..core.records import digest
from ..core.trees import Snapshot, View
from ..git import changes
from ..git.changes import Entry
from ..git.project import own_patterns
from ..settings import settings_file
from . import Site, ignore_rules


def as_base(snapshot: Snapshot) -> Snapshot:
    return snapshot._replace(key=_key(snapshot, []))


def _key(base: Snapshot, entries: list[Entry]) -> str:
    facts = ((e.path, e.blob, e.mode, e.aside and e.aside.stamp) for e in entries)
    return digest(base.tree, *facts)[:20]


def version(entry: Entry) -> str:
    """Returns a name for the file's content, which is empty for a file that is gone."""
    return entry.aside.stamp if entry.aside else entry.blob


def is_ours(loop: Loop, path: str) -> bool:
    if loop.subject.kind is SubjectKind.PULL_REQUEST and "/skills/review-loop" in path:
        return False  # There it is someone else's code, which every teammate would run.
    return "review-" in path and globs.matches(path, own_patterns(loop.settings.reviews_dir))


def edits(site: Site, loop: Loop, old: Snapshot, new: Snapshot) -> list[Entry]:
    """What differs, less our own files, by-products, and what only an ignore rule has moved."""
    by_products = set(loop.seen(ByProduct))
    moved = {each.path for each in ignore_rules.moved(site, loop, new)}
    found = []
    for entry in changes.entries(site.git, old, new):
        contents = (version(entry) or entry.old_blob, ANY_CONTENT)
        is_by_product = any(ByProduct(entry.path, blob) in by_products for blob in contents)
        if not (is_by_product or entry.path in moved or is_ours(loop, entry.path)):
            found.append(entry)
    return found


def refreshed(site: Site, loop: Loop, snapshot: Snapshot | None = None) -> Loop:
    """Returns the loop, with the tree as it is now, or as `snapshot` has it."""
    if loop.is_of_plan:
        return loop
    snapshot = loop.scope.target or snapshot or site.working_tree(loop)
    entries = edits(site, loop, loop.scope.base, snapshot)
    key = _key(loop.scope.base, entries)
    known_as = {same.key: same.known_as for same in loop.seen(SameTree)}
    snapshot = snapshot._replace(key=known_as.get(key, key))
    now = View(
        snapshot=snapshot,
        files=tuple(entry.path for entry in entries),
        edited=_edited_since_review(site, loop, snapshot),
        intact=_intact(site, loop, snapshot),
        settings_edited=loop.setup.file_digest != digest(settings_file.read(site.project)[1]),
    )
    return transitions.see(loop, site.project.root, now)


def since_review(site: Site, loop: Loop) -> Loop:
    """Once a round has closed, edits count from the tree that it read."""
    edited = _edited_since_review(site, loop, loop.now.snapshot)
    return transitions.see(loop, loop.root, loop.now._replace(edited=edited))


def _edited_since_review(site: Site, loop: Loop, now: Snapshot) -> int:
    spent = rounds.spent(loop)
    if not spent or spent[-1].snapshot.key == now.key:
        return 0
    if not loop.has_author and not site.git.resolve(spent[-1].snapshot.tree, "tree"):
        # Another machine read that tree, and a forced push has since taken it away.
        return len(edits(site, loop, loop.scope.base, now))
    return len(edits(site, loop, loop.scope.read_up_to or spent[-1].snapshot, now))


def _intact(site: Site, loop: Loop, now: Snapshot) -> tuple[str, ...]:
    by_file: dict[str | None, list[Claim]] = {}
    for claim in ledger.claims_to_watch(loop):
        by_file.setdefault(claim.file, []).append(claim)
    if not by_file:
        return ()
    from ..core import anchors
    from . import shown

    found = set()
    for path, claims in by_file.items():
        data = site.git.read(f"{now.tree}:{path}") if path else None
        found |= anchors.intact(claims, shown.lines(path or "", data or b""))
    return tuple(sorted(found))
