"""When the person sends a prompt."""

from __future__ import annotations

from ..hosts.interface import Event, Reply
from ..settings import switch
from ..text.messages import say
from . import places


def prompt(event: Event) -> Reply:
    if event.typed:
        from . import commands

        return commands.command(event)
    if event.prompt is None:
        return Reply()
    project = places.project_to_start_in(event)
    if not switch.is_on(project):
        return Reply()
    from ..loop.always_on import automatic

    to_author, to_person = automatic.begin(project, event, places.session_of(event, event.prompt))
    return Reply(to_author=to_author, to_person=to_person and say("prefixed", text=to_person))
