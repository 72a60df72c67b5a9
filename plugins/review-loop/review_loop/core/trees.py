"""What is reviewed: a pair of trees, and what is known of the later one."""

from typing import Optional

from .records import NamedTuple
from .vocabulary import SkipReason


class Skipped(NamedTuple):
    path: str
    why: SkipReason
    stamp: str = ""  # Size and time, by which a file that we cannot read still counts as changed.


class PrivateEdit(NamedTuple):
    """A file that git was told to overlook, and that differs from the version in git's index."""

    path: str
    mode: str  # The mode and the blob are those in the index.
    blob: str


class Snapshot(NamedTuple):
    tree: str = ""
    aside: tuple[Skipped, ...] = ()  # These files could not go into the tree.
    # What observations are filed under. Two trees that differ only in by-products share a key.
    key: str = ""
    private: tuple[PrivateEdit, ...] = ()


class Head(NamedTuple):
    commit: str = ""
    branch: str = ""
    merging: str = ""
    last_move: str = ""  # The newest reflog entry.


class Start(NamedTuple):
    """The project when the loop began. It never changes, while a pull moves the base."""

    snapshot: Snapshot = Snapshot()
    head: Head = Head()
    rules_tree: str = ""  # Settings, lenses, rules and attributes come from it.
    local_ignores: str = ""  # The text of git's info/exclude.
    at_ns: int = 0  # It is zero if the change was there before the loop.


class Scope(NamedTuple):
    """A loop, `--staged`, `--commit` and `--pr` differ only in how they make this."""

    words: str
    base: Snapshot
    target: Optional[Snapshot] = None  # With no target, the working tree is reviewed.
    taken_in: tuple[str, ...] = ()  # Other people's commits, which the base now holds.
    read_up_to: Optional[Snapshot] = None  # The last reviewed tree, with those commits added.


class View(NamedTuple):
    """The tree in hand, as it was last seen."""

    snapshot: Snapshot = Snapshot()
    files: tuple[str, ...] = ()  # These files differ from the base.
    edited: int = 0  # This many files differ from the last reviewed tree.
    intact: tuple[str, ...] = ()  # The `code` of each claim whose lines are still there.
    settings_edited: bool = False

    @property
    def key(self) -> str:
        return self.snapshot.key


class FileDiff(NamedTuple):
    path: str
    old_path: str
    text: str
    lines: int
    structural: bool  # The file was added, deleted or renamed.
