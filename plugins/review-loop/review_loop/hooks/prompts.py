"""When the person sends a prompt."""

from __future__ import annotations

from ..hosts import Event, HookReply
from ..settings import switch
from ..text import say
from . import places


def prompt(event: Event) -> HookReply:
    if event.typed:
        from . import commands

        return commands.command(event)
    if event.prompt is None:
        return HookReply()
    project = places.project_to_start_in(event)
    if not switch.is_on(project):
        return HookReply()
    from ..loop.always_on import automatic

    to_author, to_person = automatic.begin(project, event, places.session_of(event, event.prompt))
    return HookReply(to_author=to_author, to_person=to_person and say("prefixed", text=to_person))
