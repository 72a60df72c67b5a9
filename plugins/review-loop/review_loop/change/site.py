"""Where a round is worked, and how it tells of its progress."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Optional

from ..core.loop import Loop
from ..core.trees import Snapshot
from ..core.tuples import NamedTuple
from ..core.vocabulary import SkipReason, Word
from ..git import snapshots
from ..git.command import Git
from ..git.project import Project

if TYPE_CHECKING:  # A stop has no use for workspaces, and does not load them.
    from ..workspace import Builds


class Update(Word):
    NEWS = "plan"  # Of the round as a whole. A worker of the first release writes this value.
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
    builds: Optional["Builds"] = None  # See `workspaces.sharing`.

    def working_tree(self, loop: Loop) -> Snapshot:
        nested_at_start = None
        if loop.start.at_ns:
            aside = loop.start.snapshot.aside
            nested_at_start = [each.path for each in aside if each.why is SkipReason.NESTED]
        return snapshots.take(self.project, self.git, loop.settings.reviews_dir, nested_at_start)
