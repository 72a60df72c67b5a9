"""Claude Code as the author's host: what it hands a hook, what it takes back, and its settings.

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
from ..core.vocabulary import RUNNER, HostName, Program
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

ROUNDS_RUN_IN_HOOK = False
STATE_IS_EXPOSED = False
TOOL_LIMIT_MS = 600_000  # The longest that the Bash tool waits, by default.

_AGENTS = ("agent", "teammate", "workflow")
_TOOLS = {"Bash": (ToolKind.SHELL, "command"), "ExitPlanMode": (ToolKind.PLAN, "plan")}
_EVENT_NAMES = {
    "command": "UserPromptExpansion",
    "prompt": "UserPromptSubmit",
    "session": "SessionStart",
}
# A wrong guess costs a review of work that is half done, or one wait that the person is told of.
_NEVER_ENDS = r"(?i)\b(?:dev|start|serve|server|runserver|uvicorn|vite|watch\w*|tail -f|up)\b"

# A prompt that starts with one of these is Claude Code's own.
_OF_THE_HOST = (
    "<command-",
    "<local-command",
    "<task-notification",
    "<bash-",
    "[Request interrupted",
    "Stop hook feedback",
)
_ADDED_TAGS = ("ide_selection", "ide_opened_file", "ide_diagnostics", "system-reminder")
_OUR_COMMAND = r"/(review-loop(?::[a-z-]+)?|cancel-review)(?:\s+|\Z)"
_COMMANDS = {"review-loop": "start", "cancel-review": "cancel"}

_EDITING_TOOLS = ("Write", "Edit", "MultiEdit", "NotebookEdit")
_STARTS = ("<command-name>/review-loop<", "<command-name>/review-loop:review-loop<")

Entry = dict[str, Any]  # One line of a transcript.


def event(fields: dict[str, Any]) -> Event:
    """Input that cannot be read is none: the environment still names the session and the folder."""
    home = os.environ.get("CLAUDE_PROJECT_DIR", "")
    folders = (text_in(fields, "cwd"), os.environ.get("PWD", ""), home)
    busy, shells = _background(fields.get("background_tasks"))
    prompt, typed = None, None
    if name := text_in(fields, "command_name"):
        args = fields.get("command_args")
        typed = Typed(_command_named(name), args if isinstance(args, str) else "")
    elif "prompt" in fields:
        prompt, typed = _read_prompt(text_in(fields, "prompt"))
    return Event(
        host=HostName.CLAUDE_CODE,
        fields=fields,
        session=text_in(fields, "session_id") or os.environ.get("CLAUDE_CODE_SESSION_ID", ""),
        cwd=next(filter(os.path.isdir, folders), "/"),
        home=home,
        prompt_id=text_in(fields, "prompt_id"),
        prompt=prompt,
        typed=typed,
        tool=_tool(fields),
        transcript=text_in(fields, "transcript_path"),
        is_prolonged=fields.get("stop_hook_active") is True,
        is_stop=text_in(fields, "hook_event_name") == "Stop",
        planning=text_in(fields, "permission_mode") == "plan",
        busy=busy,
        shells=shells,
    )


def _tool(fields: dict[str, Any]) -> ToolUse | None:
    given = fields.get("tool_input")
    if not isinstance(given, dict):
        return None
    kind, key = _TOOLS.get(text_in(fields, "tool_name"), (ToolKind.WRITE, "file_path"))
    return ToolUse(kind, text_in(given, key).strip())


def _background(tasks: object) -> tuple[bool, tuple[str, ...]]:
    """Stop fires while background tasks run. The end of each comes as a new prompt."""
    busy = False
    shells = []
    for task in tasks if isinstance(tasks, list) else ():
        if not isinstance(task, dict) or task.get("status") not in ("running", "pending"):
            continue
        command = text_in(task, "command")
        if RUNNER in command or any(kind in text_in(task, "type") for kind in _AGENTS):
            busy = True
        elif task.get("type") == "shell" and not re.search(_NEVER_ENDS, command[:2000]):
            shells.append(str(task.get("id")))
    return busy, tuple(shells)


def encode(hook: str, event: Event, reply: HookReply) -> dict[str, Any]:
    """The order of a Stop's keys is what `stop-hook.sh` knows as well formed."""
    if reply.action is Action.BLOCK:
        blocked = {"decision": "block", "reason": reply.to_author}
        return {**blocked, "systemMessage": reply.to_person} if reply.to_person else blocked
    if reply.action is Action.REFUSE and hook != "late":
        return {"decision": "block", "reason": reply.to_person}

    encoded: dict[str, Any] = {"decision": "approve"} if hook == "stop" else {}
    if reply.action in (Action.ANSWER, Action.REFUSE):
        encoded.update({"continue": False, "stopReason": reply.to_person})
        if hook != "late":
            return encoded
        if not event.is_stop:  # The tool would run before the turn ends.
            reply = HookReply(Action.DENY_TOOL, reply.to_person, reply.to_person)
    if reply.to_person:
        encoded["systemMessage"] = reply.to_person
    if specific := _specific(hook, event, reply):
        name = _EVENT_NAMES.get(hook, "PreToolUse")
        encoded["hookSpecificOutput"] = {"hookEventName": name, **specific}
    return encoded


def _specific(hook: str, event: Event, reply: HookReply) -> dict[str, Any]:
    if reply.action is Action.DENY_TOOL:
        return {"permissionDecision": "deny", "permissionDecisionReason": reply.to_author}
    if reply.action is Action.ALLOW_RUNNER:
        return {
            "permissionDecision": "allow",
            "permissionDecisionReason": reply.to_author,
            "updatedInput": {**event.fields["tool_input"], "timeout": TOOL_LIMIT_MS},
        }
    if hook == "plan" and reply.to_person:
        # The approval dialog hides a systemMessage until the person has chosen. It shows an
        # `ask`'s reason, about ten lines of it, and only if the input comes back too.
        return {
            "permissionDecision": "ask",
            "permissionDecisionReason": reply.to_person,
            "updatedInput": event.fields["tool_input"],
        }
    if reply.to_author and not event.is_stop:
        return {"additionalContext": reply.to_author}
    return {}


def _command_named(slash_name: str) -> str:
    name = slash_name.removeprefix("review-loop:")
    return _COMMANDS.get(name, name)


def _own_words(text: str) -> str:
    """An editor's selection is context that it adds unasked, and no instruction."""
    for tag in _ADDED_TAGS:
        kept, *pieces = text.split(f"<{tag}>")
        for piece in pieces:
            _, closed, after = piece.partition(f"</{tag}>")
            kept += after if closed else f"<{tag}>{piece}"
        text = kept
    if "pasted_content" in text:
        text = re.sub(r'</?pasted_content(?: id="[^"\n]{0,40}")?>\n?', "", text)
    text = text.strip()
    return "" if text.startswith(_OF_THE_HOST) else text


def _is_our_command(words: str) -> bool:
    return words.startswith(("/review-loop", "/cancel-review"))


def _read_prompt(text: str) -> tuple[str | None, Typed | None]:
    """A prompt as a task, or as a command of ours that Claude Code will not expand.

    It expands none that was pasted together with a long task, and with only the skill loaded it
    does not know `/cancel-review`.
    """
    words = _own_words(text)
    found = re.match(_OUR_COMMAND, words) if _is_our_command(words) else None
    if found is None:
        return words, None
    name = _command_named(found[1])
    if name == "review":  # Claude runs it, and may go on to edit.
        return words, None
    if name == "cancel" or not text.lstrip().startswith("/"):
        return None, Typed(name, words[found.end() :])
    return None, None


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
    """Returns a plan that the person approved, or their answers in a dialog."""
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
        words = _own_words(_typed(entry))
        is_the_task = entry.get("promptId") == loop.session.prompt_id and bool(_typed(entry))
        if is_the_task or _is_our_command(words):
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
        if words := _own_words(_typed(entry)):
            found.append(with_its_question(words, last_said))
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


def default_reviewer() -> Program:
    return Program.CODEX


def _home() -> str:
    return os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")


def _values(folders: Sequence[str], section: str, key: str) -> list[Any]:
    """Returns the setting's values, from the weakest file to the strongest."""
    paths = [f"{_home()}/settings.json"]
    for name in ("settings.json", "settings.local.json"):
        paths += [f"{folder}/.claude/{name}" for folder in folders]
    found = []
    for path in paths:
        try:
            found.append(json.loads(files.read(path) or b"")[section][key])
        except (ValueError, LookupError, TypeError, OSError):
            continue
    return found


def _lists(folders: Sequence[str], section: str, key: str, command: str) -> bool:
    return json.dumps(command)[1:-1] in json.dumps(_values(folders, section, key))


def confines_runner(folders: Sequence[str], runner: str) -> bool:
    is_on = _values(folders, "sandbox", "enabled")[-1:] == [True]
    return is_on and not _lists(folders, "sandbox", "excludedCommands", runner)


def is_in_own_sandbox() -> bool:
    return bool(os.environ.get("SANDBOX_RUNTIME"))


def warnings(folders: Sequence[str], runner: str, event: Event | None) -> list[str]:
    found = []
    if confines_runner(folders, runner):
        found.append(say("warning", text=say("host-sandbox-on", runner=runner)))
    # In auto mode, Claude Code sets a plugin's approval aside, and its own check decides.
    is_auto = event is not None and event.fields.get("permission_mode") == "auto"
    if is_auto and not _lists(folders, "permissions", "allow", runner):
        found.append(say("auto-mode", runner=runner))
    return found


def runner_patience() -> float:
    """Leave before the Bash tool would move the command to the background, or end it."""
    if not os.environ.get("CLAUDECODE"):
        return float("inf")
    limit = TOOL_LIMIT_MS
    chosen = os.environ.get("BASH_MAX_TIMEOUT_MS", "")
    if chosen.isdigit():
        limit = min(int(chosen), limit)
    return 0.9 * limit / 1000


def installs(root: str) -> list[str]:
    places = []
    if b'"review-loop@' in (files.read(f"{_home()}/plugins/installed_plugins.json") or b""):
        places.append("plugin")
    for folder in (f"{_home()}/skills/review-loop", f"{root}/.claude/skills/review-loop"):
        if os.path.isdir(folder):
            places.append(os.path.realpath(folder))
    return list(dict.fromkeys(places))
