"""Every closed set of values, each defined once. They are stored, so none is ever renamed."""

from .records import Word

# The agents, and the files that they and we keep in a project.

OWN_FOLDER = ".claude"
STATE = ".claude/review-loop.local.md"
RUNNER = ".claude/review-loop-run-codex.sh"
PROMPT = ".claude/review-loop-codex-prompt.txt"
LOG = ".claude/review-loop.log"
PULL_REQUEST_BODY = ".claude/review-loop-pull-request.md"
SETTINGS = ".review-loop.json"
LENSES = ".review-loop/lenses"
MANIFEST = ".claude-plugin/plugin.json"
RULES_FILES = ("AGENTS.md", "CLAUDE.md", "REVIEW.md", ".claude/CLAUDE.md")
AGENT_WORKTREES = ".claude/worktrees/"
AGENT_SETTINGS = frozenset(
    """.claude .codex .cursor .agents .opencode .claude-plugin .codex-plugin .review-loop
    .review-loop.json .mcp.json .cursorrules opencode.json agents.md claude.md claude.local.md
    review.md skill.md""".split()
)


class HostName(Word):
    """The agent in which the author works. Each is a module in `hosts/`."""

    CLAUDE_CODE = "claude_code"
    CODEX = "codex"


class Program(Word):
    """What reviews. Each is a module in `reviewers/`."""

    CODEX = "codex"
    CLAUDE = "claude"
    COPILOT = "copilot"
    OPENCODE = "opencode"
    COMMAND = "command"


DEFAULT_HOST = HostName.CLAUDE_CODE
DEFAULT_PROGRAM = Program.CODEX
# A review by this program is by the author's own model.
OWN_PROGRAM = {HostName.CLAUDE_CODE: Program.CLAUDE, HostName.CODEX: Program.CODEX}


# A loop.


class Phase(Word):
    TASK = "task"
    ADDRESSING = "addressing"


class Stage(Word):
    IMPLEMENT = "implement"
    REVIEW = "review"
    RESOLVE = "resolve"
    REREVIEW = "rereview"


class Verdict(Word):
    PASSED = "passed"
    NOTHING_TO_REVIEW = "nothing_to_review"
    CHANGES_NEEDED = "changes_needed"
    NEEDS_HUMAN = "needs_human"
    NOT_REVIEWED = "not_reviewed"
    CANCELLED = "cancelled"


class Verification(Word):
    VERIFIED = "verified"
    NOT_VERIFIED = "not_verified"
    FAILED = "failed"


class RoundKind(Word):
    """What a round does. The last two call no model and spend nothing."""

    REVIEW = "review"
    REREVIEW = "rereview"
    CHECKS = "checks"
    LAST_CHECKS = "last_checks"

    @property
    def is_review(self) -> bool:
        return self in (RoundKind.REVIEW, RoundKind.REREVIEW)


class Progress(Word):
    OPEN = "open"
    WHOLE = "whole"
    PARTIAL = "partial"
    FAILED = "failed"


class Due(Word):
    """The round that a resumed loop owes."""

    EVERYTHING = "everything"
    FOLLOW_UP = "follow_up"
    NEXT = "next"


class Situation(Word):
    """The rows of the state table, then the endings that no stop decides."""

    BUSY = "busy"
    IDLE = "idle"
    HEAD_MOVED = "head_moved"
    FORGED = "forged"
    PLAN_PRESENTED = "plan_presented"
    UNCHANGED = "unchanged"
    PLANNING = "planning"
    ASKING = "asking"
    QUESTION = "question"
    BACKGROUND = "background"
    NO_REVIEWER = "no_reviewer"
    NOT_RUN = "not_run"
    IGNORED = "ignored"
    READY = "ready"
    REVIEW_FAILED = "review_failed"
    CHECKS_OWED = "checks_owed"
    SHIPPABLE = "shippable"
    SETTLED = "settled"
    CHECK_DISPUTED = "check_disputed"
    LAST_EDITS = "last_edits"
    FIX_FAILED_TWICE = "fix_failed_twice"
    WENT_BACK = "went_back"
    ROUNDS_SPENT = "rounds_spent"
    ANSWERED = "answered"
    SILENT = "silent"
    STALLED = "stalled"
    SKIPPED = "skipped"
    REBASING = "rebasing"
    DISPUTED = "disputed"
    CANCELLED = "cancelled"
    SUPERSEDED = "superseded"
    STATE_REMOVED = "state_removed"
    ERROR = "error"


# Findings.


def finding_id(number: int) -> str:
    return f"REV-{number:03}"


class Severity(Word):
    LOW = "low"
    MEDIUM = "medium"
    HIGH = "high"
    CRITICAL = "critical"

    @property
    def rank(self) -> int:
        return list(Severity).index(self)


class Status(Word):
    OPEN = "open"
    RESOLVED = "resolved"
    WITHDRAWN = "withdrawn"
    DISMISSED = "dismissed"


class Disposition(Word):
    """What the author's reply to a finding amounts to."""

    VALID = "valid"
    DEBATABLE = "debatable"
    INCORRECT = "incorrect"
    OBSOLETE = "obsolete"
    NEEDS_CLARIFICATION = "needs_clarification"


class Evidence(Word):
    CLAIMED = "claimed"
    REPRODUCED = "reproduced"
    NOT_REPRODUCED = "not_reproduced"
    FIX_PROVEN = "fix_proven"


class IntroducedBy(Word):
    CHANGE = "change"
    FIXES = "fixes"


class Place(Word):
    """Where a finding points, relative to the change."""

    TOUCHED = "touched"
    UNTOUCHED = "untouched"
    NOT_FOUND = "not_found"


class Overruled(Word):
    """Why a reviewer's ruling did not close a finding."""

    NO_EDIT = "no_edit"
    STILL_REPRODUCES = "still_reproduces"
    NO_REASON = "no_reason"


class CriterionState(Word):
    MET = "met"
    UNMET = "unmet"
    UNVERIFIED = "unverified"


# Checks.


class Outcome(Word):
    PASS = "pass"
    FAIL = "fail"
    UNVERIFIED = "unverified"


class Reach(Word):
    """Whether the checks were shown to run the change."""

    SHOWN = "shown"
    MISSED = "missed"
    NO_LOGIC = "no_logic"
    UNKNOWN = "unknown"


class CiState(Word):
    PASS = "pass"
    FAIL = "fail"
    PENDING = "pending"


class Executor(Word):
    RUNNER = "runner"
    SANDBOX = "sandbox"
    MANUAL = "manual"
    BROWSER = "browser"  # The `preview` of the settings.


class Level(Word):
    STATIC = "static"
    TEST = "test"
    BOUNDARY = "boundary"


class Timing(Word):
    """When a check runs: before the review, beside it, or once nothing else blocks."""

    FIRST = "first"
    ALWAYS = "always"
    FINAL = "final"


class Source(Word):
    """Who asked for a check."""

    FLAG = "flag"
    PERSON = "person"
    PROJECT = "project"


class Inert(Word):
    """Why a check may not be executed."""

    UNTRUSTED = "untrusted"
    UNBOUND = "unbound"
    OTHER_TREE = "other_tree"
    PULL_REQUEST = "pull_request"


class TestChangeKind(Word):
    REMOVED = "removed"
    SKIPPED = "skipped"
    PASSES_WITHOUT_CHANGE = "passes_without_change"  # Only older records have this.
    OLD_TEST_FAILS = "old_test_fails"


# Reviews.


class Depth(Word):
    QUICK = "quick"
    STANDARD = "standard"
    DEEP = "deep"


class When(Word):
    """When a lens applies."""

    ALWAYS = "always"
    TRIAGE = "triage"
    LARGE = "large"
    NEXTJS = "nextjs"
    NEVER = "never"


class Confinement(Word):
    SANDBOX = "sandbox"
    PERMISSIONS = "permissions"
    LOOSENED = "loosened"
    NONE = "unconfined"


class Cause(Word):
    """Why a review did not happen."""

    NOT_INSTALLED = "not_installed"
    TOO_OLD = "too_old"
    LOGGED_OUT = "logged_out"
    QUOTA = "quota"
    OUTAGE = "outage"
    UNREACHABLE = "unreachable"
    TIMEOUT = "timeout"
    TOO_LONG = "too_long"
    NO_SANDBOX = "no_sandbox"
    HOST_SANDBOX = "host_sandbox"
    POLICY = "policy"  # Managed settings forbid what a confined review needs.
    REFUSED = "refused"  # The provider declined the request.
    BAD_EFFORT = "bad_effort"
    INVALID = "invalid"
    CRASHED = "crashed"
    INTERRUPTED = "interrupted"
    ERROR = "error"


class SkipReason(Word):
    """Why a file was not pasted whole for the reviewer."""

    # Excuses: the file needs no reader.
    EXCLUDED = "excluded"
    ATTRIBUTE = "attribute"
    LOCK = "lock"
    MEDIA = "media"
    GENERATED = "generated"
    PRIVATE = "private"
    MINIFIED = "minified"  # Only in records of the first format, as is the next.
    BINARY = "binary"
    # Gaps: it needed a reader, and had none.
    HUGE = "huge"
    UNREADABLE = "unreadable"
    SPECIAL = "special"
    NESTED = "nested"
    NOT_TEXT = "not_text"
    LFS = "lfs"
    IGNORED_CODE = "ignored_code"  # The change uses it, and adds an ignore rule that hides it.
    # It was read, less its bulk or its secrets.
    SUMMARISED = "summarised"
    KEY_FILE = "key_file"
    LINE_ENDINGS = "line_endings"
    # It is no part of the change, because of an ignore rule that the change added or removed.
    NEWLY_IGNORED = "newly_ignored"
    NO_LONGER_IGNORED = "no_longer_ignored"

    @property
    def is_gap(self) -> bool:
        return self in _GAPS

    @property
    def was_read(self) -> bool:
        return self in (SkipReason.SUMMARISED, SkipReason.KEY_FILE, SkipReason.LINE_ENDINGS)


_GAPS = (
    SkipReason.HUGE,
    SkipReason.UNREADABLE,
    SkipReason.SPECIAL,
    SkipReason.NESTED,
    SkipReason.NOT_TEXT,
    SkipReason.LFS,
    SkipReason.IGNORED_CODE,
)

# The lenses that code refers to by name, then the calls that are not lenses.
CHANGE_LENS = "change"
SECURITY_LENS = "security"
UX_LENS = "ux"
REREVIEW = "rereview"
REFUTE = "refute"
SECOND_LOOK = "second look"
PLAN_REVIEW = "plan review"
