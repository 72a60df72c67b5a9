"""Gives reviewers a folder that holds the tree under review."""

from __future__ import annotations

import os

from ..change.site import Site
from ..core.loop import Loop
from ..core.vocabulary import AGENT_SETTINGS
from ..git import trees
from ..workspace import workspaces
from .reviewer_call import Room


def prepare(site: Site, loop: Loop, private: str) -> Room:
    """`private` is an empty folder of ours, which lasts as long as the round."""
    root, wanted = site.project.root, loop.now.snapshot.tree
    scratch = os.path.join(private, "scratch")
    os.mkdir(scratch)
    settings = _settings_at_start(site, loop)
    if not loop.scope.target:
        return Room(root, scratch, workspaces.shown(site, wanted, live=wanted), settings)

    folder = os.path.join(private, "tree")
    trees.check_out(site.git, wanted, folder)
    # A workspace writes out only what differs from the live folder, and the rest shows through.
    # With the change's files counted as differing, an edit meanwhile cannot reach the reviewer.
    tree = workspaces.shown(site, wanted, site.working_tree(loop).tree)
    live = trees.with_files(site.git, tree.live, [(path, "", "") for path in loop.now.files])
    return Room(folder, scratch, tree._replace(live=live), settings)


def _settings_at_start(site: Site, loop: Loop) -> dict[str, bytes]:
    """A change may not lift a rule that protects a file, or add one that blinds its reviewer."""
    found = {}
    for path in loop.now.files:
        if path.partition("/")[0] in AGENT_SETTINGS and path.endswith(".json"):
            found[path] = trees.read(site.git, loop.start.rules_tree, path) or b""
    return found
