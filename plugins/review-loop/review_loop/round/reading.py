"""What a round's calls, taken together, have read."""

from __future__ import annotations

from collections.abc import Sequence

from ..core.answers import Failure
from ..core.loop import Loop
from ..core.observations import Call, Reading
from ..core.trees import Skipped
from ..text import say
from ..text.safe import one_line, some
from . import calls
from .call_plan import PlannedCall


def of(
    loop: Loop, made: Sequence[PlannedCall], skipped: Sequence[Skipped]
) -> tuple[Reading, Failure | None]:
    """Returns it with the first failure of a required call. An optional call is only named."""
    gaps, left_out, failures, summaries = [], [], [], []
    for planned in made:
        call = calls.latest(loop, planned)
        if call and call.failure and call.serial != planned.call.serial:
            call = None  # It failed in an earlier round, and this round's budget left it out.
        if call and call.answer:
            summaries.append(call.answer.summary)
        if call and call.is_whole:
            continue
        lost_a_claim = call and call.answer and call.answer.lost_a_claim
        if not (planned.required or lost_a_claim):
            left_out.append(_shortfall(loop, planned.call, call))
            continue
        if call and call.failure:
            failures.append(call.failure)
            if len(made) == 1:
                continue  # The failure says it all.
        gaps.append(_shortfall(loop, planned.call, call))

    reading = Reading(
        about=loop.rounds[-1].snapshot.key,
        serial=len(loop.rounds),
        skipped=tuple(skipped),
        gaps=tuple(gaps),
        left_out=tuple(left_out),
        summary=next(filter(None, summaries), ""),
    )
    return reading, next(iter(failures), None)


def _shortfall(loop: Loop, planned: Call, call: Call | None) -> str:
    label = planned.label
    if "/" in label:  # One of several parts.
        label += f" ({some(planned.files, 50)})"
    if call is None:
        return say("left-out", label=label, most=loop.settings.max_calls)
    if call.answer is None:
        return say("gap-failed", label=label, cause=call.failure and call.failure.cause)
    if call.answer.read_everything:
        return say("gap-lost", label=label)
    said = one_line(call.answer.summary, 200)
    return say("gap-unread", label=label, detail=said and f" ({said})")
