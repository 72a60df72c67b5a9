"""Codex as the author's host: what it hands a hook, what it takes back, and its settings.

The format of its transcript is not documented, so any field of it may be missing.
"""

from __future__ import annotations

import json
import os
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from ..core.loop import Loop
from ..core.records import NamedTuple
from ..core.vocabulary import HostName, Program
from ..system import files
from ..text import say
from . import (
    MAX_CONTEXT,
    Action,
    Activity,
    Conversation,
    Event,
    HookReply,
    ToolKind,
    ToolUse,
    Typed,
    seconds,
    text_in,
    with_its_question,
)

ROUNDS_RUN_IN_HOOK = True
STATE_IS_EXPOSED = True

_EVENT_NAMES = {"prompt": "UserPromptSubmit", "session": "SessionStart", "tool": "PreToolUse"}
_COMMANDS = tuple("start cancel status on off dismiss reply confirm init doctor".split())
_CONTEXT_HEADINGS = ("# Context from my IDE setup", "# Files mentioned by the user")
_REQUEST_HEADING = r"(?m)^## My request(?: for Codex)?:"
# A skill is named plainly, or by a Markdown link to its file.
_NAME = r"\$review-loop(?::([a-z-]+))?"
_MENTION = rf"(?:\[{_NAME}\]\([^\n]*?SKILL\.md>?\)|{_NAME})(?:\s+|\Z)"

# These are the kinds of entry that we read in a transcript.
PERSON, AUTHOR, PLAN, HOOK, TURN = (
    "UserMessage",
    "AgentMessage",
    "Plan",
    "HookPrompt",
    "task_started",
)
_SIGNS = tuple(f'"type":"{kind}"'.encode() for kind in (PERSON, AUTHOR, PLAN, HOOK, TURN))


def event(fields: dict[str, Any]) -> Event:
    folders = (text_in(fields, "cwd"), os.environ.get("PWD", ""))
    is_stop = text_in(fields, "hook_event_name") == "Stop"
    prompt, typed = None, None
    if "prompt" in fields and not fields.get("agent_id"):  # A model writes a sub-agent's prompt.
        words = _own_words(text_in(fields, "prompt"))
        typed = _command(words)
        prompt = None if typed else words

    tool = None
    planning, plan = _plan_mode(text_in(fields, "transcript_path")) if is_stop else (False, "")
    given = fields.get("tool_input")
    if plan:
        tool = ToolUse(ToolKind.PLAN, plan)
    elif text_in(fields, "tool_name") == "Bash" and isinstance(given, dict):
        tool = ToolUse(ToolKind.SHELL, text_in(given, "command").strip())
    return Event(
        host=HostName.CODEX,
        fields=fields,
        session=text_in(fields, "session_id"),
        cwd=next(filter(os.path.isdir, folders), "/"),
        prompt_id=text_in(fields, "turn_id"),
        prompt=prompt,
        typed=typed,
        tool=tool,
        transcript=text_in(fields, "transcript_path"),
        is_prolonged=fields.get("stop_hook_active") is True,
        is_stop=is_stop,
        planning=planning,
    )


def encode(hook: str, event: Event, reply: HookReply) -> dict[str, Any]:
    """Codex takes any key that it does not know, and `approve`, for a failure of the hook."""
    if reply.action is Action.REFUSE:
        return {"decision": "block", "reason": reply.to_person}
    if reply.action is Action.ANSWER:
        return {"continue": False, "stopReason": reply.to_person}

    encoded: dict[str, Any] = {}
    if to_person := "\n".join(filter(None, [reply.to_person, _missed_command(event)])):
        encoded["systemMessage"] = to_person
    if hook == "stop":
        if reply.action in (Action.BLOCK, Action.DENY_TOOL):
            encoded.update(decision="block", reason=_with_note_on_escapes(reply.to_author))
    elif specific := _specific(reply):
        encoded["hookSpecificOutput"] = {"hookEventName": _EVENT_NAMES[hook], **specific}
    return encoded


def _specific(reply: HookReply) -> dict[str, str]:
    if reply.action is Action.DENY_TOOL:
        return {"permissionDecision": "deny", "permissionDecisionReason": reply.to_author}
    if reply.action is Action.GO_ON and reply.to_author:
        return {"additionalContext": reply.to_author}
    return {}


def _missed_command(event: Event) -> str:
    """Codex takes a skill's name anywhere in a prompt, so the person may expect a loop."""
    if event.prompt and "$review-loop" in event.prompt:
        return say("codex-not-a-command", names=", ".join(_COMMANDS))
    return ""


def _with_note_on_escapes(reason: str) -> str:
    """The model gets a reason as the text of an XML element, quoted code and all."""
    if any(sign in reason for sign in "<>&"):
        return f"{reason}\n{say('codex-escapes')}"
    return reason


def _own_words(text: str) -> str:
    """An editor puts open files and selections first. They are context, and no instruction."""
    text = text.strip()
    if text.startswith(_CONTEXT_HEADINGS):
        return re.split(_REQUEST_HEADING, text)[-1].strip()
    return text


def _command(words: str) -> Typed | None:
    """Only at the very start: further on, it may be quoted from something that a model wrote."""
    found = re.match(_MENTION, words)
    if found is None:
        return None
    name = found[1] or found[2] or "start"
    if name == "review-loop":  # What Codex calls a copy of the skill at the plugin's root.
        name = "start"
    return Typed(name, words[found.end() :]) if name in _COMMANDS else None


class TranscriptEntry(NamedTuple):
    kind: str
    text: str  # For the start of a turn, this is its mode.
    turn: str
    at: str


def _newest_first(path: str) -> Iterator[TranscriptEntry]:
    """Nearly all of the file is tool output and bookkeeping, which is passed over unparsed."""
    if not os.path.isfile(path):
        return
    for line in files.lines_from_end(path):
        if not any(sign in line for sign in _SIGNS):
            continue
        try:
            yield _entry(json.loads(line))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            continue


def _entry(line: dict[str, Any]) -> TranscriptEntry:
    payload = line["payload"]
    if payload["type"] == TURN:
        kind, text = TURN, payload.get("collaboration_mode_kind", "")
    else:
        item = payload["item"]
        pieces = [item, *item.get("content", ())]
        kind, text = item["type"], "\n".join(each["text"] for each in pieces if "text" in each)
    if kind == PERSON:
        text = _own_words(text)
    return TranscriptEntry(kind, str(text), payload.get("turn_id", ""), str(line["timestamp"]))


def _plan_mode(transcript: str) -> tuple[bool, str]:
    """Returns whether this turn is in plan mode, and the plan that it has just proposed.

    A hook's input tells neither: its mode is about approvals, and its message leaves the plan out.
    """
    plan = ""
    is_latest_answer = True
    for entry in _newest_first(transcript):
        if entry.kind == TURN:
            return entry.text == "plan", plan
        if entry.kind in (HOOK, PERSON):
            is_latest_answer = False
        if entry.kind == PLAN and is_latest_answer:
            plan = plan or entry.text.strip()
    return False, ""


def conversation(loop: Loop) -> Conversation:
    later: list[TranscriptEntry] = []
    earlier: list[TranscriptEntry] = []
    for entry in _newest_first(loop.session.transcript):
        if entry.at >= loop.task.listening_since or entry.turn == loop.session.prompt_id:
            later.insert(0, entry)
            continue
        earlier.insert(0, entry)
        if entry.kind == PERSON:  # The prompt before the task, which is where its context begins.
            break
    return Conversation(_context(earlier), _instructions(later, loop))


def _context(entries: list[TranscriptEntry]) -> list[str]:
    answers = [entry for entry in entries if entry.kind == PLAN]
    answers = answers or [entry for entry in entries if entry.kind == AUTHOR]
    if not answers:
        return []
    found = [say("earlier-answer", text=answers[-1].text[-MAX_CONTEXT:])]
    if entries[0].kind == PERSON and not _command(entries[0].text):
        found.insert(0, say("earlier-prompt", text=entries[0].text[:MAX_CONTEXT]))
    return found


def _instructions(entries: list[TranscriptEntry], loop: Loop) -> list[str]:
    found = []
    last_said = plan = ""
    is_planning = False
    for entry in entries:
        if entry.kind == TURN:
            is_planning = entry.text == "plan"
        elif entry.kind == AUTHOR:
            last_said = entry.text
        elif entry.kind == PLAN:
            plan = entry.text
        elif entry.kind == PERSON and _is_instruction(entry, loop):
            if plan and not is_planning:  # The person went on from the plan to the work.
                found.append(say("approved-plan", plan=plan))
                plan = ""
            found.append(with_its_question(entry.text, last_said))
            last_said = ""
    return found


def _is_instruction(entry: TranscriptEntry, loop: Loop) -> bool:
    is_the_task = entry.turn == loop.session.prompt_id and entry.text in loop.task.text
    return bool(entry.text) and not is_the_task and not _command(entry.text)


def activity(transcript: str, since: str) -> Activity | None:
    """Codex edits through commands and patches, so no path is known to have been written."""
    if not os.path.isfile(transcript):
        return None
    last_at, was_interrupted = 0.0, False
    commands = []
    for line in files.lines_from_end(transcript):
        with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
            entry = json.loads(line)
            if entry["timestamp"] < since:
                break
            payload = entry["payload"]
            if payload["type"] == "turn_aborted" and not last_at:
                was_interrupted = True
            elif payload["type"] in ("function_call_output", "custom_tool_call_output"):
                last_at = last_at or seconds(entry["timestamp"])
            elif payload["type"] in ("function_call", "custom_tool_call"):
                last_at = last_at or time.time()  # It has no result, and may still be running.
                given = json.loads(payload.get("arguments", "{}"))
                commands.append((given.get("cmd") or payload["input"], given.get("workdir") or ""))
    return Activity(last_at, (), commands, was_interrupted)


def closing_message(event: Event) -> str:
    return text_in(event.fields, "last_assistant_message")


def missed_command(event: Event) -> Typed | None:
    """Codex loads a plugin's hooks before the first prompt."""
    return None


def default_reviewer() -> Program:
    """Returns the other vendor's, where it is installed."""
    if not files.which(Program.CLAUDE):
        from ..system import login_shell

        login_shell.adopt_path()
    return Program.CLAUDE if files.which(Program.CLAUDE) else Program.CODEX


def is_in_own_sandbox() -> bool:
    return bool(os.environ.get("CODEX_SANDBOX_NETWORK_DISABLED"))


def installs(root: str) -> list[str]:
    """A copy of the skill brings no hooks, so it is no install."""
    home = os.environ.get("CODEX_HOME") or os.path.expanduser("~/.codex")
    config = files.read(f"{home}/config.toml") or b""
    return ["plugin"] if b'[plugins."review-loop@' in config else []


# Hooks run outside the sandbox, and the author is given no runner, so there is nothing to set.


def confines_runner(folders: Sequence[str], runner: str) -> bool:
    return False


def warnings(folders: Sequence[str], runner: str, event: Event | None) -> list[str]:
    return []


def runner_patience() -> float:
    return float("inf")
