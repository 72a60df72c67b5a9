"""What was said in a session's transcript. The format is Claude Code's own, so all is optional."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from ...system import files
from ...text import replies
from ...text.messages import say
from ..interface import Activity, Conversation, Event, Typed, seconds
from . import prompts

if TYPE_CHECKING:
    from ...core.loop import Loop

Entry = dict[str, Any]

MAX_CONTEXT = 6000  # Characters of one earlier message.
_EDITING_TOOLS = ("Write", "Edit", "MultiEdit", "NotebookEdit")
_STARTS = ("<command-name>/review-loop<", "<command-name>/review-loop:review-loop<")


def _newest_first(path: str, *signs: bytes) -> Iterator[Entry]:
    """Nearly all of a transcript is tool results, which are passed over unparsed."""
    if not os.path.isfile(path):
        return
    for line in files.lines_from_end(path):
        is_tool_result = b'"tool_use_id"' in line
        if is_tool_result and b'"plan"' not in line and b'"answers"' not in line:
            continue
        if not any(sign in line for sign in signs):
            continue
        try:
            entry = json.loads(line)
        except (ValueError, RecursionError):
            continue
        if isinstance(entry, dict) and not entry.get("isSidechain"):
            yield entry


def _dig(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "\n".join(str(_dig(b, "text")) for b in content if _dig(b, "type") == "text")
    return content if isinstance(content, str) else ""


def _typed(entry: Entry) -> str:
    if _dig(entry, "attachment", "type") == "queued_command":  # Typed while Claude was at work.
        return _text(_dig(entry, "attachment", "prompt"))
    if entry.get("type") != "user" or entry.get("isMeta") or entry.get("isCompactSummary"):
        return ""
    return _text(_dig(entry, "message", "content"))


def _said_by_author(entry: Entry) -> str:
    return _text(_dig(entry, "message", "content")) if entry.get("type") == "assistant" else ""


def _decisions(entry: Entry) -> list[str]:
    """A plan that the person approved, or their answers in a dialog."""
    plan = _dig(entry, "toolUseResult", "plan")
    if isinstance(plan, str):
        return [say("approved-plan", plan=plan)]
    answers = _dig(entry, "toolUseResult", "answers")
    if isinstance(answers, dict):
        return [say("answered", question=asked, answer=given) for asked, given in answers.items()]
    return []


def conversation(loop: Loop) -> Conversation:
    since = loop.task.listening_since.rstrip("Z")
    later: list[Entry] = []
    context: list[str] = []
    has_answer = False
    for entry in _newest_first(loop.session.transcript, b'"user"', b'"queued_command"', b'"text"'):
        words = prompts.own_words(_typed(entry))
        is_the_task = entry.get("promptId") == loop.session.prompt_id and bool(_typed(entry))
        if is_the_task or prompts.is_our_command(words):
            continue
        if str(entry.get("timestamp", "")).rstrip("Z") >= since:
            later.insert(0, entry)
        elif words:  # The prompt before the task, which is where its context begins.
            if has_answer:
                context.insert(0, say("earlier-prompt", text=words[:MAX_CONTEXT]))
            break
        elif not has_answer and (said := _said_by_author(entry)):
            context.insert(0, say("earlier-answer", text=said[-MAX_CONTEXT:]))
            has_answer = True
        else:
            context[:0] = _decisions(entry)
    return Conversation(context, _instructions(later))


def _instructions(entries: list[Entry]) -> list[str]:
    found = []
    last_said = ""
    for entry in entries:
        found += _decisions(entry)
        last_said = _said_by_author(entry) or last_said
        if words := prompts.own_words(_typed(entry)):
            # "The second one" means nothing without the question. Other words of the author's
            # would only sway the reviewer.
            if replies.ends_in_question(last_said) or replies.starts_a_line_with(
                last_said, "WAITING"
            ):
                words = say("answered", question=last_said[-MAX_CONTEXT:], answer=words)
            found.append(words)
            last_said = ""
    return found


def activity(transcript: str, since: str) -> Activity | None:
    if not os.path.isfile(transcript):
        return None
    last_at, was_interrupted = 0.0, None
    written, commands = set(), []
    for line in files.lines_from_end(transcript):
        if last_at and b'"tool_use_id"' in line:
            continue  # Only the last result counts, and results are most of the file.
        with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
            entry = json.loads(line)
            content = entry["message"]["content"]
            if entry["timestamp"] < since:
                break
            if was_interrupted is None:
                was_interrupted = _text(content).startswith("[Request interrupted")
            for block in content:
                if block["type"] == "tool_result":
                    last_at = last_at or seconds(entry["timestamp"])
                elif block["type"] == "tool_use":
                    last_at = last_at or time.time()  # It has no result, and may still be running.
                    given, folder = block["input"], str(entry.get("cwd", ""))
                    commands.append((str(given.get("command", "")), folder))
                    if block["name"] in _EDITING_TOOLS:
                        path = given.get("file_path") or given["notebook_path"]
                        written.add(os.path.realpath(os.path.join(folder, path)))
    return Activity(last_at, written, commands, bool(was_interrupted))


def closing_message(event: Event) -> str:
    if "last_assistant_message" in event.fields:  # Older releases leave it out.
        return _text(event.fields["last_assistant_message"]).replace("\0", "")
    for entry in _newest_first(event.transcript, b'"assistant"'):
        if entry.get("type") == "assistant":
            return _said_by_author(entry)
    return ""


def missed_command(event: Event) -> Typed | None:
    """Claude Code writes a prompt to the transcript a moment after the fact, so wait for it."""
    written = (event.prompt_id or "<command-name>").encode()
    for _ in range(40):
        if any(_newest_first(event.transcript, written)):
            break
        time.sleep(0.05)
    for entry in _newest_first(event.transcript, b"review-loop</command-name>"):
        head, _, args = _typed(entry).partition("<command-args>")
        if head.startswith("<command-") and any(start in head for start in _STARTS):
            prompt_id = str(entry.get("promptId", ""))
            return Typed("start", args.rpartition("</command-args>")[0], prompt_id)
    return None
