"""The record of a loop. Only `transitions` makes a changed copy of one.

It is stored as JSON by field name, so a new field needs a default and none is ever renamed.
Named tuples, because importing `dataclasses` alone would take a fifth of the hook's time.
"""

from typing import Optional, TypeVar

from .answers import Failure
from .observations import Observation
from .records import NamedTuple, Word
from .settings import Settings, Setup
from .trees import Head, Scope, Snapshot, Start, View
from .vocabulary import DEFAULT_HOST, Due, HostName, Progress, RoundKind, Situation

T = TypeVar("T")

FORMAT = 2


class SubjectKind(Word):
    """An author's task has a loop. Each other kind is reviewed by `review`, under that option."""

    TASK = ""
    UNCOMMITTED = "uncommitted"
    STAGED = "staged"
    COMMIT = "commit"
    BRANCH = "base"
    PULL_REQUEST = "pr"
    PLAN = "plan"


class Subject(NamedTuple):
    """What is under review."""

    kind: SubjectKind = SubjectKind.TASK
    name: str = ""  # The base of a branch, the number of a pull request, or the path of a plan.

    def __str__(self) -> str:
        return f"{self.kind} {self.name}".strip()


class Criterion(NamedTuple):
    id: str
    text: str


class Task(NamedTuple):
    text: str = ""
    context: tuple[str, ...] = ()  # This is the conversation just before the task.
    instructions: tuple[str, ...] = ()  # What the person said or approved later.
    criteria: tuple[Criterion, ...] = ()
    listening_since: str = ""  # What the person says from then on is an instruction.
    has_follow_up: bool = False  # The text ends in a later request.


class Session(NamedTuple):
    """Who started or last resumed the loop, and how."""

    host: HostName = DEFAULT_HOST
    id: str = ""
    request: str = ""  # This names the prompt, so that two installs start one loop.
    prompt_id: str = ""
    runner: str = ""  # The command that the author is given, which depends on its folder.
    automatic: bool = False  # A plain prompt started it, under `review-loop on`.
    by_hand: bool = False  # It was started in a terminal, and no agent has stopped on it since.
    ship: bool = False
    default_branch: str = ""  # Nothing is shipped to this branch of the remote.
    plan_first: bool = False
    transcript: str = ""  # The path of the host's record of the session.


class Round(NamedTuple):
    number: int
    kind: RoundKind
    snapshot: Snapshot
    since: Snapshot  # Its diff starts here: at the base, or at a tree that was read whole.
    opens_request: bool = False  # Edits after this round are fixes.
    reply: str = ""
    rerun: tuple[str, ...] = ()  # Checks to run again on a tree that has their result.
    progress: Progress = Progress.OPEN
    attempts: int = 0
    failure: Optional[Failure] = None
    rejected: bool = False  # Something blocked when it closed.
    stale: bool = False  # The tree changed while it ran.
    base: str = ""  # The tree that the change was measured from, which a later pull moves.


class Bounds(NamedTuple):
    """What keeps a loop from going on for ever. A resume starts them afresh."""

    allowance: int = 3
    resumed_at: int = 0  # The loop had this many rounds when it was last resumed.
    armed_on: str = ""  # The tree had this key at that time.
    observed_before: int = 0  # The loop had this many observations at that time.
    plans_sent_back: tuple[int, ...] = ()  # Each is a position among the plans, from 1.
    due: Optional[Due] = None
    reminders: int = 0
    told_to_install: bool = False
    disputed: tuple[str, ...] = ()
    waited_for_answer: bool = False
    waited_for_shells: tuple[str, ...] = ()
    turned_back_push: bool = False
    asked_to_ship: str = ""  # The key of the tree that was to be shipped.
    carries: int = 0
    armed_tree: str = ""  # Under always-on, the prompt found this tree.
    armed_head: Head = Head()  # HEAD was here when the prompt came.
    stashes: tuple[str, ...] = ()  # These stashes were there when the prompt came.
    waiting: Optional[Situation] = None  # Why the last stop let the author go, if it did.


class Loop(NamedTuple):
    id: str
    root: str
    started_at: str
    task: Task
    scope: Scope
    start: Start = Start()
    setup: Setup = Setup()
    session: Session = Session()
    branch: str = ""  # Where the work now is, since the author may make a branch for it.
    subject: Subject = Subject()
    ids_taken: int = 0  # Findings of other loops have the numbers up to this one.
    now: View = View()
    rounds: tuple[Round, ...] = ()
    observations: tuple[Observation, ...] = ()
    bounds: Bounds = Bounds()
    report_path: str = ""
    ending: Optional[Situation] = None
    error: str = ""
    format: int = FORMAT

    @property
    def settings(self) -> Settings:
        return self.setup.settings

    @property
    def has_author(self) -> bool:
        """Returns False for a run of `review`, which has nobody to fix what it finds."""
        return self.subject.kind is SubjectKind.TASK

    @property
    def is_of_plan(self) -> bool:
        return self.subject.kind is SubjectKind.PLAN

    @property
    def review_file(self) -> str:
        """Returns where the report belongs. `report_path` says where it has been written."""
        return f"{self.settings.reviews_dir}/review-{self.id}.md".removeprefix("./")

    def seen(self, kind: type[T]) -> list[T]:
        """Returns the observations of one kind, oldest first."""
        return [observation for observation in self.observations if isinstance(observation, kind)]

    def seen_since_resume(self, kind: type[T]) -> list[T]:
        recent = self.observations[self.bounds.observed_before :]
        return [observation for observation in recent if isinstance(observation, kind)]
