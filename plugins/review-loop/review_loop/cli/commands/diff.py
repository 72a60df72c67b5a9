"""`review-loop diff`: what has changed since a round, as a patch."""

from __future__ import annotations

import os
import sys

from ...change import view
from ...core import rounds
from ...git import changes, trees
from ...loop.record import lookup
from ...text import Refusal
from ...text.safe import clean, one_line
from .. import Invocation, Printed


def run(invocation: Invocation) -> Printed:
    given = invocation.given
    store, loop = lookup.find(invocation.project, given.get("id"))
    loop, is_followed = store.followed(loop)
    if not is_followed:
        raise Refusal("situation-head_moved")
    base = loop.scope.base
    snapshots = {"0": base}
    for round in rounds.spent(loop):
        tree = round.snapshot.tree
        if loop.has_author:  # Other people's commits are on both sides, so undoing spares them.
            shared = round.base or loop.start.snapshot.tree
            tree = trees.merged(store.git, shared, tree, base.tree) or tree
        snapshots[str(round.number)] = round.snapshot._replace(tree=tree)
    number = given.words[0] if given.words else list(snapshots)[-1]
    if number not in snapshots:
        raise Refusal("unknown-round", round=one_line(number, 20), known=", ".join(snapshots))

    old, new = snapshots[number], store.site.working_tree(loop)
    edits = {entry.path for entry in view.edits(store.site, loop, old, new) if not entry.aside}
    left_out = [e.path for e in changes.entries(store.git, old, new) if e.path not in edits]
    for chunk in changes.patch(store.git, old, new, left_out):
        if sys.stdout.isatty():
            sys.stdout.write(clean(os.fsdecode(chunk)))
        else:
            sys.stdout.buffer.write(chunk)
    sys.stdout.flush()
    return Printed("")
