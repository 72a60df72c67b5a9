"""What a reviewer gives back: an answer, or the failure that took its place."""

from typing import Optional

from .records import NamedTuple, Word
from .vocabulary import (
    DEFAULT_PROGRAM,
    Cause,
    CriterionState,
    Disposition,
    Place,
    Program,
    Severity,
    Status,
)


class Kind(Word):
    """Advice never blocks, and is no work for the author."""

    DEFECT = "defect"
    ADVICE = "advice"


class ScriptText(NamedTuple):
    """A reviewer's script, which exits 42 while a defect is there."""

    text: str
    hidden: tuple[str, ...] = ()  # The secrets that `text` only names. Running it puts them back.


class Anchor(NamedTuple):
    """What we found at the place that a claim names."""

    place: Place = Place.TOUCHED
    in_changed_file: bool = False
    in_latest_edits: bool = False  # This round's own diff adds or removes its lines.
    deleted: bool = False  # The line is one of the base, not of the reviewed tree.
    excerpt: str = ""
    code: str = ""  # A digest of the lines around it.
    length: int = 0  # How many lines those are. Zero stands for the whole file.
    is_new_code: bool = False  # The starting tree lacks the file, or the function around the line.


class Claim(NamedTuple):
    """What a reviewer said of one defect. None is a key that it left out."""

    severity: Severity
    title: str
    file: Optional[str] = None
    line: Optional[int] = None
    quote: str = ""
    problem: str = ""
    fix: str = ""
    caused_by_fix: Optional[bool] = None
    about_security: Optional[bool] = None
    same_as: Optional[str] = None
    script: Optional[ScriptText] = None
    anchor: Anchor = Anchor()
    kind: Kind = Kind.DEFECT


class Meaning(NamedTuple):
    """What a reply of the author's says of a finding."""

    disposition: Disposition
    claims_fix: bool = False


class Judgement(NamedTuple):
    """What a reviewer said of an earlier finding."""

    id: str
    status: Status
    reason: str = ""
    reply_means: Optional[Meaning] = None
    script: Optional[ScriptText] = None
    same_as: Optional[str] = None  # The id of another finding that has the same cause.


class CriterionJudgement(NamedTuple):
    id: str
    state: CriterionState
    evidence: str = ""
    text: str = ""  # This is set for one that the reviewer found in the task.
    is_replaced: bool = False  # The person's later words took it back.


class MainLine(NamedTuple):
    """A new line that the task's main use cannot work without, as the reviewer named it."""

    file: str
    line: int
    quote: str


class Answer(NamedTuple):
    summary: str
    read_everything: bool
    wants_security: bool = False
    claims: tuple[Claim, ...] = ()
    judgements: tuple[Judgement, ...] = ()
    criteria: tuple[CriterionJudgement, ...] = ()
    rejected: tuple[str, ...] = ()
    lost_a_claim: bool = False
    # None means that the reviewer did not say. An empty tuple means that there is no new logic.
    main_lines: Optional[tuple[MainLine, ...]] = None


class Failure(NamedTuple):
    cause: Cause
    detail: str = ""
    program: Program = DEFAULT_PROGRAM
    resets_at: float = 0  # When a spent quota comes back, in seconds since the epoch, if known.


class Usage(NamedTuple):
    model: str = ""
    input: int = 0
    cached: int = 0
    output: int = 0
    seconds: float = 0
