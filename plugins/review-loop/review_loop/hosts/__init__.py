"""The agents in which an author works: events in, a reply out. Each module satisfies `Host`."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from importlib import import_module
from typing import Any, Protocol

from ..core.loop import Loop
from ..core.records import NamedTuple, Word, digest
from ..core.vocabulary import HostName, Program
from ..text import replies, say

MAX_CONTEXT = 6000  # An earlier message is cut to so many characters.


class Typed(NamedTuple):
    """One of our commands, as the person typed it."""

    name: str  # It is spelt as on the command line: `start`, `cancel`, `status`.
    args: str
    prompt_id: str = ""


class ToolKind(Word):
    SHELL = "shell"
    WRITE = "write"
    PLAN = "plan"


class ToolUse(NamedTuple):
    kind: ToolKind
    text: str  # The command, the file's path, or the plan.


class Event(NamedTuple):
    host: HostName
    fields: dict[str, Any]  # These are as they came, and only the host reads them.
    session: str
    cwd: str
    home: str = ""  # The folder in which the session was opened.
    prompt_id: str = ""
    prompt: str | None = None  # What the person typed. Empty for a prompt of the host's own.
    typed: Typed | None = None
    tool: ToolUse | None = None
    transcript: str = ""  # This is the path of the session's transcript.
    is_stop: bool = False
    is_prolonged: bool = False  # A Stop hook, ours or another, has sent the author back to work.
    planning: bool = False
    busy: bool = False  # Another agent of this session is still at work.
    shells: tuple[str, ...] = ()  # Background commands that should end by themselves.

    def request(self, args: str) -> str:
        """Names one typed command, the same for each hook and each install that sees it."""
        return digest(self.session, self.prompt_id, args.strip())[:16]


class Action(Word):
    GO_ON = "go_on"
    BLOCK = "block"  # The author may not stop yet.
    ANSWER = "answer"  # A command has been answered, and no model is needed.
    REFUSE = "refuse"  # A command cannot be carried out.
    ALLOW_RUNNER = "allow_runner"
    DENY_TOOL = "deny_tool"


class HookReply(NamedTuple):
    action: Action = Action.GO_ON
    to_author: str = ""
    to_person: str = ""


class Conversation(NamedTuple):
    context: Sequence[str] = ()  # What led up to the task.
    instructions: Sequence[str] = ()  # What the person has said or approved since.


class Activity(NamedTuple):
    """What the author's tools have done since some time."""

    last_at: float = 0  # When the last of them ended. Zero if none was used.
    written: Collection[str] = ()  # The real paths that its editing tools were given.
    commands: Sequence[tuple[str, str]] = ()  # Each comes with the folder in which it ran.
    was_interrupted: bool = False


def text_in(fields: dict[str, Any], name: str) -> str:
    value = fields.get(name)
    return value.replace("\0", "") if isinstance(value, str) else ""


def with_its_question(words: str, last_said: str) -> str:
    """An answer means nothing without its question. The author's other words would only sway."""
    if replies.ends_in_question(last_said) or replies.starts_a_line_with(last_said, "WAITING"):
        return say("answered", question=last_said[-MAX_CONTEXT:], answer=words)
    return words


def seconds(instant: str) -> float:
    """Returns a transcript's time, such as 2026-01-31T09:00:00.123Z, since the epoch."""
    from datetime import datetime

    return datetime.fromisoformat(instant.replace("Z", "+00:00")).timestamp()


class Host(Protocol):
    # The author's shell has no network, so the Stop hook works each round, and there is no runner.
    ROUNDS_RUN_IN_HOOK: bool
    # The author can write to our folder unasked, so the state file is only a copy of the record.
    STATE_IS_EXPOSED: bool

    def event(self, fields: dict[str, Any]) -> Event:
        """Any field may be missing, or of the wrong type."""

    def encode(self, hook: str, event: Event, reply: HookReply) -> dict[str, Any]: ...

    def conversation(self, loop: Loop) -> Conversation: ...

    def activity(self, transcript: str, since: str) -> Activity | None:
        """Returns None if there is no such transcript."""

    def closing_message(self, event: Event) -> str: ...

    def missed_command(self, event: Event) -> Typed | None:
        """The latest start that the person typed, where no hook was loaded in time to see it."""

    def default_reviewer(self) -> Program: ...

    def warnings(self, folders: Sequence[str], runner: str, event: Event | None) -> list[str]:
        """Returns what the person has to set, or the runner will not work."""

    def confines_runner(self, folders: Sequence[str], runner: str) -> bool:
        """Returns whether its settings put the runner in a sandbox, where no reviewer can work."""

    def is_in_own_sandbox(self) -> bool:
        """Returns whether this very process is."""

    def runner_patience(self) -> float:
        """Seconds until the runner has to say "run me again"."""

    def installs(self, root: str) -> list[str]:
        """Returns each place where review-loop is installed in it."""


def host_named(name: HostName) -> Host:
    host: Host = import_module(f"{__name__}.{name}")
    return host
