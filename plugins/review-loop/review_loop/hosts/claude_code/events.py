"""What Claude Code hands a hook, and the JSON that it takes back."""

from __future__ import annotations

import os
import re
from typing import Any

from ...core.vocabulary import RUNNER, HostName
from ..interface import Action, Event, HookReply, ToolKind, ToolUse, Typed
from . import prompts
from .settings import TOOL_LIMIT_MS

_AGENTS = ("agent", "teammate", "workflow")
_TOOLS = {"Bash": (ToolKind.SHELL, "command"), "ExitPlanMode": (ToolKind.PLAN, "plan")}
_EVENT_NAMES = {
    "command": "UserPromptExpansion",
    "prompt": "UserPromptSubmit",
    "session": "SessionStart",
}
# A wrong guess costs a review of work that is half done, or one wait that the person is told of.
_NEVER_ENDS = r"(?i)\b(?:dev|start|serve|server|runserver|uvicorn|vite|watch\w*|tail -f|up)\b"


def _text(fields: dict[str, Any], name: str) -> str:
    value = fields.get(name)
    return value.replace("\0", "") if isinstance(value, str) else ""


def event(fields: dict[str, Any]) -> Event:
    """Input that cannot be read is none: the environment still names the session and the folder."""
    home = os.environ.get("CLAUDE_PROJECT_DIR", "")
    folders = (_text(fields, "cwd"), os.environ.get("PWD", ""), home)
    busy, shells = _background(fields.get("background_tasks"))
    prompt, typed = None, None
    if name := _text(fields, "command_name"):
        args = fields.get("command_args")
        typed = Typed(prompts.command_named(name), args if isinstance(args, str) else "")
    elif "prompt" in fields:
        prompt, typed = prompts.read(_text(fields, "prompt"))
    return Event(
        host=HostName.CLAUDE_CODE,
        fields=fields,
        session=_text(fields, "session_id") or os.environ.get("CLAUDE_CODE_SESSION_ID", ""),
        cwd=next(filter(os.path.isdir, folders), "/"),
        home=home,
        prompt_id=_text(fields, "prompt_id"),
        prompt=prompt,
        typed=typed,
        tool=_tool(fields),
        transcript=_text(fields, "transcript_path"),
        is_prolonged=fields.get("stop_hook_active") is True,
        is_stop=_text(fields, "hook_event_name") == "Stop",
        planning=_text(fields, "permission_mode") == "plan",
        busy=busy,
        shells=shells,
    )


def _tool(fields: dict[str, Any]) -> ToolUse | None:
    given = fields.get("tool_input")
    if not isinstance(given, dict):
        return None
    kind, key = _TOOLS.get(_text(fields, "tool_name"), (ToolKind.WRITE, "file_path"))
    return ToolUse(kind, _text(given, key).strip())


def _background(tasks: object) -> tuple[bool, tuple[str, ...]]:
    """Stop fires while background tasks run. The end of each comes as a new prompt."""
    busy = False
    shells = []
    for task in tasks if isinstance(tasks, list) else ():
        if not isinstance(task, dict) or task.get("status") not in ("running", "pending"):
            continue
        command = _text(task, "command")
        if RUNNER in command or any(kind in _text(task, "type") for kind in _AGENTS):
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
