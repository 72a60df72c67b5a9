"""What the person dismissed in earlier loops."""

from __future__ import annotations

from collections.abc import Iterable

from ..change.anchoring import lines_of
from ..change.site import Site
from ..core import anchors
from ..core.loop import Loop
from ..core.observations import Dismissal
from ..git import trees
from ..store.history import History


def in_force(site: Site, loop: Loop, files: Iterable[str | None]) -> list[Dismissal]:
    """The dismissals of findings in these files whose code is still as the person saw it."""
    history = History(site.project)
    earlier = [each for file in dict.fromkeys(files) for each in history.dismissals(file)]
    if not earlier:
        return []
    found = []
    with trees.blobs(site.git) as blobs:
        for dismissal in earlier:
            if claim := dismissal.claim:
                tree = loop.rounds[-1].snapshot.tree
                lines = lines_of(blobs, tree, claim.file) if claim.file else None
                if anchors.intact([claim], lines):
                    found.append(dismissal)
    return found
