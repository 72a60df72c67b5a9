"""The facts that a loop collects. None is ever edited, and all else is derived from them.

`about` is the key of the tree, or of the plan, that a fact is about. They are stored by class and
field name, so none is renamed and a new field needs a default.
"""

from typing import Optional, Union

from .answers import Answer, Claim, Failure, Meaning, ScriptText, Usage
from .records import NamedTuple
from .settings import Reviewer
from .trees import Skipped, Snapshot
from .vocabulary import CiState, Confinement, CriterionState, Outcome, Status, TestChangeKind

ANY_CONTENT = "*"


class Call(NamedTuple):
    key: str  # Two calls with the same key ask the same thing.
    lens: str
    label: str
    reviewer: Reviewer
    about: str
    tree: str = ""
    round: int = 0
    serial: int = 0  # The round's position in `Loop.rounds`, from 1.
    files: tuple[str, ...] = ()
    confinement: Confinement = Confinement.SANDBOX
    usage: Usage = Usage()
    answer: Optional[Answer] = None
    failure: Optional[Failure] = None
    is_fallback: bool = False
    reused: bool = False  # An earlier loop had this answer, so it was not paid for again.

    @property
    def model(self) -> str:
        return self.usage.model or self.reviewer.model or str(self.reviewer.program)

    @property
    def is_whole(self) -> bool:
        return bool(self.answer and self.answer.read_everything and not self.answer.lost_a_claim)


class Entered(NamedTuple):
    """The answer of a call has been turned into sightings and rulings on this tree."""

    call: str  # A digest of the answer and its key.
    about: str


class Reading(NamedTuple):
    """What one run of a review round left unread of the whole change."""

    about: str
    serial: int
    skipped: tuple[Skipped, ...] = ()
    gaps: tuple[str, ...] = ()  # Each tells of a required call that gave no whole answer.
    left_out: tuple[str, ...] = ()  # These optional calls gave no answer.
    summary: str = ""


class Sighting(NamedTuple):
    """A reviewer reported this finding on this tree."""

    finding: str
    claim: Claim
    about: str
    lens: str
    model: str = ""
    round: int = 0
    serial: int = 0
    is_echo: bool = False  # The answer was first given for an earlier tree, and used again.


class Ruling(NamedTuple):
    finding: str
    status: Status
    about: str
    reason: str = ""
    lens: str = ""
    round: int = 0
    reply_means: Optional[Meaning] = None
    code_was_gone: bool = False  # The lines that the finding is about were not in that tree.


class CriterionRuling(NamedTuple):
    criterion: str
    state: CriterionState
    about: str
    evidence: str = ""
    serial: int = 0
    is_replaced: bool = False  # The reviewer says that the person's later words took it back.


class Script(NamedTuple):
    finding: str
    source: ScriptText
    raised_on: Snapshot  # The script should exit 42 on this tree.
    is_second_try: bool = False  # It was written because an earlier script did not exit 42.
    fixed_on: Optional[Snapshot] = None  # An older script wrongly exits 42 on this tree.


class ScriptRun(NamedTuple):
    script: str  # This is a digest of the script's text.
    about: str
    exit_code: Optional[int]  # This is None after a timeout, or with no result.
    output: str = ""
    no_result: str = ""  # Why it could not be run on that tree.
    seconds: float = 0


class Hearing(NamedTuple):
    """The reviewer was shown what a finding's scripts did, and could mend them."""

    finding: str
    scripts: tuple[str, ...]
    about: str
    disowned: bool = False  # Older records set this if the finding was kept with no script.


class Reply(NamedTuple):
    """An answer to a finding, a criterion or a check, from the author or from a person."""

    item: str
    text: str
    meaning: Optional[Meaning] = None  # It is known only if the reply used our own words.
    round: int = 0  # The round that it answers.
    by: str = ""  # The person who gave it, with `reply` or on a pull request. Empty for the author.


class Dismissal(NamedTuple):
    item: str  # A finding's or a criterion's id, or a check's identity.
    why: str
    claim: Optional[Claim] = None  # For a finding, this is what was dismissed, and on which code.


class Carried(NamedTuple):
    """This finding was raised in an earlier loop. What was observed of it there follows."""

    finding: str
    origin: str  # Names it in every loop that holds it, whatever its id is there.
    is_asked_for: bool = False  # The person's request names it.
    is_merged: bool = False  # The remote's default branch has its code.


class CheckRun(NamedTuple):
    identity: str
    about: str
    outcome: Outcome
    tree: str = ""
    serial: int = 0
    exit_code: Optional[int] = None
    cause: str = ""
    tests: Optional[int] = None
    ran_tests: bool = False  # Some runners give no count.
    # Each is a name, then a tab and its error. None unless the list is known to be whole.
    failures: Optional[tuple[str, ...]] = None
    output: str = ""
    seconds: float = 0
    rewrote: bool = False  # It changed the project's files, as a formatter does.
    timed_out: bool = False
    in_project: bool = False  # It ran in the project's own folder, and not in a workspace.
    new_lines: tuple[str, ...] = ()  # What it prints that its failure on the start did not.


class ProbedLine(NamedTuple):
    file: str
    line: int
    run_by: str = ""  # The id of the first check that ran it.


class Probed(NamedTuple):
    """The checks ran with a probe before each main line, and again with a crash there."""

    about: str
    question: str  # A digest of the lines and the checks.
    lines: tuple[ProbedLine, ...] = ()
    crash_unnoticed: bool = False
    doubt: str = ""  # Why the runs show nothing.


class Replan(NamedTuple):
    """The person replaced the checks. No run from before this counts."""

    serial: int


class ByProduct(NamedTuple):
    """A file as a check, or our own output, left it. With other content it is an edit."""

    path: str
    blob: str


class SameTree(NamedTuple):
    """The key that a tree gets now that a file in it is known as a by-product, and its old key."""

    key: str
    known_as: str


class TestChange(NamedTuple):
    about: str
    kind: TestChangeKind
    file: Optional[str]
    detail: str


class Picture(NamedTuple):
    page: str
    width: int
    before: str  # The path of a PNG. Empty where the page did not load.
    after: str


class PageVisit(NamedTuple):
    """What a browser found. `problems` are those that the start did not show in the same words."""

    about: str
    problems: tuple[str, ...] = ()
    pictures: tuple[Picture, ...] = ()
    seen: tuple[str, ...] = ()
    unseen: tuple[str, ...] = ()
    gone: tuple[str, ...] = ()  # The problems that only the start showed.
    unchanged: tuple[str, ...] = ()  # The problems that both trees show.


class Plan(NamedTuple):
    """The author presented this plan."""

    about: str
    text: str
    by_message: bool = False  # It came outside plan mode, so the person's reply approves it.


class CiRun(NamedTuple):
    name: str
    state: CiState
    required: bool


class CiStatus(NamedTuple):
    about: str
    runs: tuple[CiRun, ...]


class ShipCheck(NamedTuple):
    """The checks ran once more, without the files that the commit to be shipped will lack."""

    about: str
    left_out: tuple[str, ...]
    failing: tuple[str, ...] = ()  # The ids of the checks that need those files.


class Note(NamedTuple):
    text: str
    is_urgent: bool = False  # It belongs in the next last message, and not only in the report.


Observation = Union[
    Call,
    Entered,
    Reading,
    Sighting,
    Ruling,
    CriterionRuling,
    Script,
    ScriptRun,
    Hearing,
    Reply,
    Dismissal,
    Carried,
    CheckRun,
    Probed,
    Replan,
    ByProduct,
    SameTree,
    TestChange,
    PageVisit,
    Plan,
    CiStatus,
    ShipCheck,
    Note,
]
