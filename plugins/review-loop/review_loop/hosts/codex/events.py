"""What Codex hands a hook, and the JSON that it takes back."""

from __future__ import annotations

import os
from typing import Any

from ...core.vocabulary import HostName
from ...text.messages import say
from ..interface import Action, Event, HookReply, ToolKind, ToolUse
from . import prompts, transcript

_EVENT_NAMES = {"prompt": "UserPromptSubmit", "session": "SessionStart", "tool": "PreToolUse"}


def _text(fields: dict[str, Any], name: str) -> str:
    value = fields.get(name)
    return value.replace("\0", "") if isinstance(value, str) else ""


def event(fields: dict[str, Any]) -> Event:
    folders = (_text(fields, "cwd"), os.environ.get("PWD", ""))
    is_stop = _text(fields, "hook_event_name") == "Stop"
    prompt, typed = None, None
    if "prompt" in fields and not fields.get("agent_id"):  # A model writes a sub-agent's prompt.
        words = prompts.own_words(_text(fields, "prompt"))
        typed = prompts.command(words)
        prompt = None if typed else words

    tool = None
    planning, plan = (
        transcript.plan_mode(_text(fields, "transcript_path")) if is_stop else (False, "")
    )
    given = fields.get("tool_input")
    if plan:
        tool = ToolUse(ToolKind.PLAN, plan)
    elif _text(fields, "tool_name") == "Bash" and isinstance(given, dict):
        tool = ToolUse(ToolKind.SHELL, _text(given, "command").strip())
    return Event(
        host=HostName.CODEX,
        fields=fields,
        session=_text(fields, "session_id"),
        cwd=next(filter(os.path.isdir, folders), "/"),
        prompt_id=_text(fields, "turn_id"),
        prompt=prompt,
        typed=typed,
        tool=tool,
        transcript=_text(fields, "transcript_path"),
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
    if event.prompt and prompts.mentions_us(event.prompt):
        return say("codex-not-a-command", names=", ".join(prompts.COMMANDS))
    return ""


def _with_note_on_escapes(reason: str) -> str:
    """The model gets a reason as the text of an XML element, quoted code and all."""
    if any(sign in reason for sign in "<>&"):
        return f"{reason}\n{say('codex-escapes')}"
    return reason
