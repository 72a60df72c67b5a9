"""What the person has said, which reaches the reviewer with the task."""

from __future__ import annotations

from ... import secrets
from ...core import plans, rounds, transitions
from ...core.loop import Loop
from ...core.vocabulary import Due
from ...git.project import Project
from ...hosts import Event, host_named
from ...store.state_file import State
from ...text import say
from ..record import Store

MAX_INSTRUCTIONS = 100_000  # All of them together have at most so many characters.


def with_task_of(loop: Loop, state: State) -> Loop:
    """A state file that was only cut short, or saved with other line ends, has no new task."""
    known = "".join(loop.task.text.split())
    written = "".join(state.task.split())
    if known.startswith(written[:-1]):
        return loop
    return transitions.rewrite_task(loop, state.task)


def to_person(project: Project, loop: Loop, event: Event | None = None) -> Loop:
    """With no event, this reads the transcript of the session that the loop last heard of."""
    loop = transitions.name_transcript(loop, event.transcript if event else "")
    heard = host_named(event.host if event else loop.session.host).conversation(loop)
    mask = secrets.known(project).mask
    said = [*loop.task.instructions, *map(mask, heard.instructions)]
    presented = plans.since_resume(loop)
    # A plan that came as a message has no dialog. The person's answer to it is the approval.
    if presented and presented[-1].by_message and heard.instructions and loop.now.files:
        said.append(say("approved-plan", plan=presented[-1].text))

    kept = [text[:MAX_INSTRUCTIONS] for text in dict.fromkeys(said)]
    while sum(map(len, kept)) > MAX_INSTRUCTIONS:
        kept.remove(max(kept, key=len))  # A pasted log goes before a sentence does.
    context = list(map(mask, heard.context)) if _is_new_request(loop) else loop.task.context
    return transitions.hear_person(loop, kept, context)


def catch_up(store: Store, event: Event) -> None:
    """For work that begins between stops: the tree as it is, and all that the person has said."""
    store.apply(lambda loop: to_person(store.project, store.refreshed(loop), event))


def _is_new_request(loop: Loop) -> bool:
    """What came before a bare resume is no part of the task."""
    if rounds.latest_since_resume(loop):
        return False
    return loop.bounds.due is Due.FOLLOW_UP or not (loop.rounds or loop.task.context)
