"""The hooks, for any host. Each prints one JSON object, and on any error lets the person go."""

from __future__ import annotations

import json
import signal
from importlib import import_module
from typing import Any

from ..core.vocabulary import DEFAULT_HOST, HostName
from ..hosts import Action, Event, HookReply, host_named
from ..text import explained, say, speak_for
from ..text.safe import clean, one_line
from . import deadline

# Each hook is the function of its name in one of these modules.
_MODULES = {
    "stop": "stopping",
    "command": "commands",
    "late": "commands",
    "prompt": "prompts",
    "tool": "tools",
    "plan": "tools",
    "session": "sessions",
}


def main(argv: list[str]) -> int:
    name = argv[0]
    host_name = HostName(argv[1]) if argv[1:] else DEFAULT_HOST
    host = host_named(host_name)
    speak_for(host_name)
    deadline.start()
    event = host.event({})
    try:
        event = host.event(deadline.read_input())
        reply = _handle(name, event)
    except Exception as error:
        text = one_line(explained(error), 1000)
        if name == "command" or event.typed:
            reply = HookReply(Action.REFUSE, to_person=say("prefixed", text=text))
        else:
            reply = HookReply(to_person=say("hook-failed", error=text))
    signal.alarm(0)
    reply = reply._replace(to_author=clean(reply.to_author), to_person=clean(reply.to_person))
    encoded: dict[str, Any] = host.encode(name, event, reply)
    print(json.dumps(encoded, separators=(",", ":")), flush=True)
    return 0


def _handle(name: str, event: Event) -> HookReply:
    put_right = ""
    if host_named(event.host).STATE_IS_EXPOSED:
        from . import exposure

        put_right = exposure.put_right(event)
    reply: HookReply = getattr(import_module(f"{__package__}.{_MODULES[name]}"), name)(event)
    if put_right:
        return reply._replace(to_person=f"{put_right}\n{reply.to_person}".strip())
    return reply
