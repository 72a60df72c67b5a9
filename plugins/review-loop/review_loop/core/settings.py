"""How a change is to be reviewed. All of it is frozen into a loop at its start."""

from typing import Any, Optional

from .records import NamedTuple
from .vocabulary import (
    DEFAULT_PROGRAM,
    Depth,
    Executor,
    Inert,
    Level,
    Program,
    Severity,
    Source,
    Timing,
    When,
)


class Reviewer(NamedTuple):
    program: Program = DEFAULT_PROGRAM
    model: str = ""
    effort: str = "medium"
    command: str = ""  # Only the command's fingerprint is stored.


class Settings(NamedTuple):
    rounds: int = 3
    depth: Depth = Depth.STANDARD
    block_on: Severity = Severity.HIGH
    timeout: int = 15 * 60
    max_calls: int = 8
    parallel: int = 4
    reviews_dir: str = "reviews"
    exclude: tuple[str, ...] = ()
    always_when: Optional[tuple[str, ...]] = None
    reviewer: Reviewer = Reviewer()
    fallback: Optional[Reviewer] = None
    second_reviewer: Optional[Reviewer] = None
    language: str = ""
    compare_tests: bool = True
    review_plans: bool = True
    skip: Optional[tuple[str, ...]] = None


class Lens(NamedTuple):
    name: str
    text: str
    when: When = When.ALWAYS
    paths: tuple[str, ...] = ()


class Check(NamedTuple):
    id: str
    command: str  # This is a fingerprint, as is `profile`.
    executor: Executor = Executor.RUNNER
    profile: str = ""
    context: str = "."
    level: Level = Level.TEST
    required: bool = True
    must_pass: bool = False
    paths: tuple[str, ...] = ()
    when: Timing = Timing.ALWAYS
    timeout: int = 30 * 60
    source: Source = Source.FLAG
    reason: str = ""
    inert: Optional[Inert] = None
    report: str = ""  # The JUnit XML that the command writes, relative to `context`.


class Setup(NamedTuple):
    settings: Settings = Settings()
    checks: tuple[Check, ...] = ()
    lenses: tuple[Lens, ...] = ()  # These are the project's own lenses.
    ignored_rules: dict[str, str] = {}  # Rules files that git ignores, and so no tree holds.
    # What the settings were made from, so that a resume can lay new flags over them.
    project_layer: dict[str, Any] = {}
    flag_layer: dict[str, Any] = {}
    file_digest: str = ""
    provisions: str = ""  # One fingerprint stands for `prepare` and `services` together.
    provisions_source: Source = Source.PROJECT
