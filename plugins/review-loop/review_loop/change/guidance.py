"""What the project itself says of how it is to be reviewed: its rules, and its framework."""

from __future__ import annotations

import posixpath
from collections.abc import Sequence

from ..core.loop import Loop
from ..core.vocabulary import RULES_FILES
from ..git import Git, trees
from ..text.safe import decode_saved

MAX_RULES_FILES = 12
_SCRIPTS = (".js", ".jsx", ".mjs", ".ts", ".tsx", ".mdx")


def rules(git: Git, loop: Loop) -> dict[str, str]:
    """By path, from the root and each folder above a changed file, as they were at the start."""
    texts = dict(loop.setup.ignored_rules)
    for folder in trees.folders_above(loop.now.files):
        for name in RULES_FILES:
            path = posixpath.join(folder, name)
            if data := git.read(f"{loop.start.rules_tree}:{path}"):
                texts[path] = decode_saved(data)
    distinct: dict[str, str] = {}
    for path, text in texts.items():
        is_link_or_import = text.strip().lstrip("@./") in RULES_FILES
        if text.strip() and not is_link_or_import and text not in distinct.values():
            distinct[path] = text
        if len(distinct) == MAX_RULES_FILES:
            break
    return distinct


def in_nextjs_apps(git: Git, tree: str, files: Sequence[str]) -> frozenset[str]:
    """Returns the files whose nearest package.json depends on Next.js."""
    scripts = [path for path in files if path.endswith(_SCRIPTS)]
    if not scripts:
        return frozenset()
    uses_next: dict[str, bool] = {}
    for folder in trees.folders_above(scripts):  # Outermost first, so a parent is known by then.
        manifest = git.read(f"{tree}:{posixpath.join(folder, 'package.json')}")
        if manifest is None:
            uses_next[folder] = uses_next.get(posixpath.dirname(folder), False)
        else:
            uses_next[folder] = b'"next":' in b"".join(manifest.split())
    return frozenset(path for path in scripts if uses_next[posixpath.dirname(path)])
