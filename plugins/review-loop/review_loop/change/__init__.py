"""The change under review: the files that differ, and what a reviewer is shown of them.

`Site` is what every step of a round is given: the project, our own git, and a way to tell progress.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from ..core.loop import Loop
from ..core.records import NamedTuple, Word
from ..core.trees import Snapshot
from ..core.vocabulary import SkipReason
from ..git import Git, snapshots
from ..git.project import Project

if TYPE_CHECKING:  # A stop has no use for workspaces, and does not load them.
    from ..workspace import Builds


class Update(Word):
    NEWS = "news"  # This is about the round as a whole.
    BEGIN = "begin"
    NOTE = "note"
    END = "end"


Tell = Callable[[Update, str, str], None]  # A step, the job's name, and the text.


def _tell_nobody(step: Update, job: str, text: str) -> None:
    return None


class Site(NamedTuple):
    project: Project
    git: Git
    commands: Mapping[str, str]  # The keys are fingerprints.
    tell: Tell = _tell_nobody
    builds: Builds | None = None  # See `workspaces.sharing`.

    def working_tree(self, loop: Loop) -> Snapshot:
        nested_at_start = None
        if loop.start.at_ns:
            aside = loop.start.snapshot.aside
            nested_at_start = [each.path for each in aside if each.why is SkipReason.NESTED]
        return snapshots.take(self.project, self.git, loop.settings.reviews_dir, nested_at_start)
