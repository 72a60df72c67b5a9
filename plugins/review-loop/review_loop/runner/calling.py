"""Makes reviewer calls: never the same one twice, within the budget, and several at a time."""

from __future__ import annotations

import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from ..adapters.history import History
from ..adapters.reviewers import DRIVERS, codex_flags
from ..adapters.reviewers.interface import Request
from ..core.records import Call, Failure, Loop, Reviewer, Usage
from ..core.words import Cause, Depth, Program
from ..formats import answers, prompts
from ..formats.messages import Refusal, say
from ..formats.text import one_line
from ..loop.briefing import Briefing, Order
from ..loop.desk import Desk
from .anchoring import Anchoring
from .progress import Step, Tell

_FALL_BACK_ON = (Cause.QUOTA, Cause.OUTAGE, Cause.UNREACHABLE, Cause.NOT_INSTALLED)
_FOR_EVERY_CALL = (Cause.QUOTA, Cause.LOGGED_OUT, Cause.UNREACHABLE)


def latest(loop: Loop, order: Order) -> Call | None:
    return next((call for call in reversed(loop.calls) if call.key == order.key), None)


def _as_asked(reviewer: Reviewer) -> Reviewer:
    return codex_flags.as_asked(reviewer) if reviewer.program is Program.CODEX else reviewer


def _described(reviewer: Reviewer) -> str:
    asked = _as_asked(reviewer)
    return say(
        "reviewer",
        program=asked.program,
        model=asked.model or say("default-model"),
        effort=asked.effort,
    )


class Caller:
    def __init__(
        self, desk: Desk, briefing: Briefing, folder: str, scratch: str, tell: Tell
    ) -> None:
        self._desk, self._briefing, self._tell = desk, briefing, tell
        self._folder, self._scratch = folder, scratch
        self._settings = briefing.loop.settings
        self._anchoring = Anchoring(desk, briefing, folder)
        self._down: dict[Reviewer, Failure] = {}
        self.left_out: list[Order] = []

    def make(self, orders: Sequence[Order]) -> None:
        loop = self._desk.current()
        missing = [order for order in orders if not self._is_answered(loop, order)]
        paid = sum(
            bool(c.answer) and c.serial == len(loop.rounds) and not c.reused for c in loop.calls
        )
        room, chosen = self._settings.max_calls - paid, list[Order]()
        for order in missing:
            # At depth deep, the last call is kept for the attempt at refutation.
            kept = self._settings.depth is Depth.DEEP and not order.required and len(orders) > 1
            (chosen if len(chosen) + kept < room else self.left_out).append(order)
        if chosen:
            labels = ", ".join(order.label for order in chosen)
            self._tell(
                Step.PLAN,
                "",
                say(
                    "plan-calls",
                    round=loop.rounds[-1].number,
                    count=len(chosen),
                    labels=labels,
                    reviewer=_described(chosen[0].reviewer),
                ),
            )
        if len(missing) < len(orders):
            self._tell(Step.PLAN, "", say("plan-kept", count=len(orders) - len(missing)))
        if dropped := [order.label for order in missing if order not in chosen]:
            self._tell(
                Step.PLAN,
                "",
                say("left-out", label=", ".join(dropped), most=self._settings.max_calls),
            )
        with ThreadPoolExecutor(self._settings.parallel) as pool:
            list(pool.map(self._make, chosen))

    def _is_answered(self, loop: Loop, order: Order) -> bool:
        if (call := latest(loop, order)) and call.whole:
            return True
        round = loop.rounds[-1]
        call = History(self._desk.project).answered(order.key, round.snapshot.tree)
        if call is None or call.is_fallback:
            return False
        self._record(call._replace(round=round.number, serial=len(loop.rounds), reused=True))
        return True

    def _record(self, call: Call) -> None:
        self._desk.update(lambda loop: loop._replace(calls=(*loop.calls, call)))
        self._desk.log("call", lens=call.label, failure=call.failure and call.failure.cause)

    def _make(self, order: Order) -> None:
        self._tell(Step.BEGIN, order.label, say("job-began"))
        call, fallback = self._ask(order, order.reviewer), self._settings.fallback
        if (
            call.failure
            and call.failure.cause in _FALL_BACK_ON
            and fallback
            and fallback != order.reviewer
        ):
            self._record(call)
            self._tell(
                Step.PLAN,
                order.label,
                say("falling-back", cause=call.failure.cause, reviewer=_described(fallback)),
            )
            call = self._ask(order, fallback)._replace(is_fallback=True)
        self._record(call)
        if call.answer:
            outcome = say(
                "call-answered", count=len(call.answer.claims), seconds=round(call.usage.seconds)
            )
        else:
            outcome = say("call-failed", cause=call.failure and call.failure.cause)
        self._tell(Step.END, order.label, outcome)

    def _ask(self, order: Order, reviewer: Reviewer) -> Call:
        """An answer that cannot be used is asked for once more."""
        loop, driver = self._briefing.loop, DRIVERS[reviewer.program]
        round = loop.rounds[-1]
        call = Call(
            order.key,
            order.lens,
            order.label,
            _as_asked(reviewer),
            round.number,
            len(loop.rounds),
            round.snapshot.tree,
            order.files,
        )
        if failure := self._down.get(reviewer) or driver.obstacle(self._folder):
            return call._replace(failure=failure)
        request = Request(
            reviewer=reviewer,
            prompt=self._briefing.prompt(order, self._folder),
            folder=self._folder,
            scratch=self._scratch,
            timeout=self._settings.timeout,
            command=self._desk.commands.get(reviewer.command, ""),
            tell=lambda text: self._tell(Step.NOTE, order.label, text),
        )
        known = {item.id for item in self._desk.current().findings} | {c.id for c in loop.criteria}
        began = time.monotonic()
        for is_retry in (False, True):
            response = driver.ask(request)
            used, before = response.usage, call.usage
            usage = Usage(
                used.model,
                before.input + used.input,
                before.cached + used.cached,
                before.output + used.output,
                time.monotonic() - began,
            )
            call = call._replace(usage=usage, confinement=response.confinement)
            if failure := response.failure:
                if failure.cause in _FOR_EVERY_CALL:
                    self._down[reviewer] = failure
                break
            try:
                answer = answers.parse(response.text, known)
            except Refusal as error:
                problem = str(error)
            else:
                kept = call.answer.claims if call.answer else ()  # A retry takes nothing back.
                titles = {claim.title for claim in answer.claims}
                claims = (
                    *self._anchoring.of(answer.claims),
                    *(c for c in kept if c.title not in titles),
                )
                call = call._replace(answer=answer._replace(claims=claims))
                if not answer.lost_a_claim:
                    break
                problem = " ".join(answer.rejected)
            failure = Failure(Cause.INVALID, one_line(problem), reviewer.program)
            if not is_retry:
                request.tell(say("retrying", problem=problem))
                request = request._replace(
                    prompt=request.prompt + prompts.section("retry", problem=problem)
                )
        return call._replace(failure=None if call.answer else failure)
