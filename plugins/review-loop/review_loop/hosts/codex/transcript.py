"""What was said in a session's rollout file. The format is Codex's own, so all is optional."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

from ...system import files
from ...text import replies
from ...text.messages import say
from ..interface import Activity, Conversation, Event, Typed, seconds
from . import prompts

if TYPE_CHECKING:
    from ...core.loop import Loop

MAX_CONTEXT = 6000  # Characters of one earlier message.
PERSON, AUTHOR, PLAN, HOOK, TURN = (
    "UserMessage",
    "AgentMessage",
    "Plan",
    "HookPrompt",
    "task_started",
)
_SIGNS = tuple(f'"type":"{kind}"'.encode() for kind in (PERSON, AUTHOR, PLAN, HOOK, TURN))


class TranscriptEntry(NamedTuple):
    kind: str
    text: str  # For the start of a turn, its mode.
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
        text = prompts.own_words(text)
    return TranscriptEntry(kind, str(text), payload.get("turn_id", ""), str(line["timestamp"]))


def plan_mode(transcript: str) -> tuple[bool, str]:
    """Whether this turn is in plan mode, and the plan that it has just proposed.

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
    if entries[0].kind == PERSON and not prompts.command(entries[0].text):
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
            found.append(_with_its_question(entry.text, last_said))
            last_said = ""
    return found


def _is_instruction(entry: TranscriptEntry, loop: Loop) -> bool:
    is_the_task = entry.turn == loop.session.prompt_id and entry.text in loop.task.text
    return bool(entry.text) and not is_the_task and not prompts.command(entry.text)


def _with_its_question(words: str, last_said: str) -> str:
    """Any other words of the author's would only sway the reviewer."""
    if replies.ends_in_question(last_said) or replies.starts_a_line_with(last_said, "WAITING"):
        return say("answered", question=last_said[-MAX_CONTEXT:], answer=words)
    return words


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
    message = event.fields.get("last_assistant_message")
    return message.replace("\0", "") if isinstance(message, str) else ""


def missed_command(event: Event) -> Typed | None:
    """Codex loads a plugin's hooks before the first prompt."""
    return None
