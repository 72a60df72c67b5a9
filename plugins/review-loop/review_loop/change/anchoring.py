"""Fetches the code that a claim names, so that the core can check the claim against it."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Sequence
from functools import cached_property

from ..core import anchors, touched
from ..core.anchors import TouchedCode, Versions
from ..core.answers import Claim
from ..core.loop import Loop
from ..core.trees import FileDiff
from ..git import Git
from ..text.safe import path_text
from . import Site, file_diffs, shown


class Anchoring:
    def __init__(self, site: Site, loop: Loop, diffs: Sequence[FileDiff], folder: str) -> None:
        """`diffs` are those that this round reads."""
        self._site = site
        self._loop = loop
        self._round = loop.rounds[-1]
        self._diffs = diffs
        self._folders = (folder, site.project.root)

    @cached_property
    def _whole_diffs(self) -> Sequence[FileDiff]:
        base = self._loop.scope.base
        if self._round.since.tree == base.tree:
            return self._diffs
        return file_diffs.since(self._site, self._loop, base, self._round.snapshot).diffs

    @cached_property
    def _reaches(self) -> tuple[TouchedCode, TouchedCode]:
        """Returns what the whole change touches, and what this round's diff does."""
        # A notebook's diff has line numbers of its own.
        with_lines = {diff.path for diff in self._whole_diffs if not diff.path.endswith(".ipynb")}
        notebooks = [diff.path for diff in self._diffs if diff.path.endswith(".ipynb")]
        latest = touched.with_whole_files(touched.of(self._diffs), notebooks)
        whole = latest if self._whole_diffs is self._diffs else touched.of(self._whole_diffs)
        whole = touched.with_whole_files(whole, set(self._loop.now.files) - with_lines)
        # A fix may put a file back as it was, and so take it out of the whole change.
        shown_lines = {**latest.shown, **whole.shown}
        return TouchedCode(shown_lines, whole.edited, whole.names | latest.names), latest

    def of(self, claims: Sequence[Claim]) -> list[Claim]:
        return [self._anchored(claim) for claim in claims]

    def _anchored(self, claim: Claim) -> Claim:
        if claim.file is None:
            return anchors.anchored(claim, Versions(None), *self._reaches)
        path = self._as_git_spells_it(claim.file)
        versions = self._versions(path)
        if versions == Versions(None, []):
            path = self._meant(path, claim.quote) or path
            versions = self._versions(path)
        return anchors.anchored(claim._replace(file=path), versions, *self._reaches)

    def _as_git_spells_it(self, named: str) -> str:
        changed = {path_text(path): path for path in self._loop.now.files}
        name = named.strip()
        for folder in self._folders:
            name = name.removeprefix(folder + "/")
        name = posixpath.normpath(name)
        bare = re.sub(r"(?::\d+){1,2}$", "", name)
        for spelling in (named, name, bare, bare.removeprefix("b/"), bare.removeprefix("a/")):
            if spelling in changed:
                return changed[spelling]
        return bare

    def _meant(self, path: str, quote: str) -> str | None:
        """The changed file that a wrong path stands for, by its name or by what is quoted."""
        name = posixpath.basename(path.replace("\\", "/")).lower()
        named = [each for each in self._loop.now.files if posixpath.basename(each).lower() == name]
        longest = max(map(anchors.squeeze, quote.split("\n")), key=len).lstrip("+-")
        quoting = []
        if len(longest) >= anchors.MIN_QUOTE_TO_PLACE:
            quoting = [d.path for d in self._whole_diffs if longest in anchors.squeeze(d.text)]
        both = [each for each in named if each in quoting]
        return next(iter(both or named or quoting), None)

    def _versions(self, path: str) -> Versions:
        """Read from git, so a path can lead nowhere but into the reviewed tree and its base."""
        renamed = {diff.path: diff.old_path for diff in self._diffs}
        old_path = renamed.get(path, path)
        base = self._loop.scope.base.tree
        earlier = dict.fromkeys([self._round.since.tree, base])
        git = self._site.git
        older = {tree: lines_of(git, tree, old_path) for tree in earlier}
        before = [lines for lines in older.values() if lines is not None]
        return Versions(lines_of(git, self._round.snapshot.tree, path), before, older[base])


def lines_of(git: Git, tree: str, path: str) -> list[str] | None:
    data = git.read(f"{tree}:{path}")
    return None if data is None else shown.lines(path, data)
