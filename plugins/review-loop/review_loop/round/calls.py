"""Makes calls: never the same one twice, within the budget, and several at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed

from ..change import Site, Update
from ..core import ledger
from ..core.loop import Loop
from ..core.observations import Call, PageVisit
from ..core.records import digest
from ..core.vocabulary import SECOND_LOOK, Depth
from ..reviewers import driver
from ..store.history import History
from ..text import say
from . import pages
from .call_plan import PlannedCall
from .reviewer_call import Caller, described

_OUTSIDE_THE_BUDGET = (SECOND_LOOK, ledger.MERGE)


def _key(planned: PlannedCall) -> str:
    reviewer = planned.call.reviewer
    return digest(planned.call.key, driver(reviewer.program).as_asked(reviewer))


def latest(loop: Loop, planned: PlannedCall) -> Call | None:
    key = _key(planned)
    return next((call for call in reversed(loop.seen(Call)) if call.key == key), None)


def make(
    site: Site,
    loop: Loop,
    caller: Caller,
    wanted: Sequence[PlannedCall],
    wait_for_pages: Callable[[], PageVisit | None] = lambda: None,
) -> Iterator[Call]:
    """Yields each call as soon as it ends, so that an interrupt loses none that was paid for."""
    missing = []
    for planned in wanted:
        if (call := latest(loop, planned)) and call.is_whole:
            continue
        if reused := _from_history(site, planned):
            yield reused
        else:
            missing.append(planned)
    chosen = _within_budget(loop, missing, keep_one=len(wanted) > 1)
    _announce(site, loop, chosen, missing, len(wanted))

    known_ids = {finding.id for finding in ledger.findings(loop)}
    known_ids.update(criterion.id for criterion in loop.task.criteria)

    def ask(planned: PlannedCall) -> list[Call]:
        seen = ""
        images: list[str] = []
        if planned.sees_pages and (visit := wait_for_pages()):
            seen = pages.briefing(site, loop, visit)
            for picture in visit.pictures:
                images += filter(None, (picture.before, picture.after))

        def prompt(folder: str) -> str:
            return planned.prompt(folder) + seen

        call = planned.call._replace(key=_key(planned))
        return caller.ask(PlannedCall(call, prompt, known_ids=known_ids, images=tuple(images)))

    with ThreadPoolExecutor(loop.settings.parallel) as pool:
        for future in as_completed([pool.submit(ask, planned) for planned in chosen]):
            yield from future.result()


def _from_history(site: Site, planned: PlannedCall) -> Call | None:
    wanted = planned.call
    call = History(site.project).answered(_key(planned), wanted.tree) if planned.may_reuse else None
    if call is None or call.answer is None or call.is_fallback:
        return None
    # An id means something else in another loop. Only the merge call has its ids in its key.
    names_findings = call.answer.judgements or any(claim.same_as for claim in call.answer.claims)
    if names_findings and call.lens != ledger.MERGE:
        return None
    return call._replace(about=wanted.about, round=wanted.round, serial=wanted.serial, reused=True)


def _within_budget(loop: Loop, missing: list[PlannedCall], keep_one: bool) -> list[PlannedCall]:
    here = {(planned.call.serial, planned.call.about) for planned in missing}
    left = loop.settings.max_calls
    for call in loop.seen(Call):
        is_paid = call.answer and not call.reused and call.lens not in _OUTSIDE_THE_BUDGET
        if is_paid and (call.serial, call.about) in here:
            left -= 1
    # At depth deep, the last call is kept for the attempt at refutation.
    kept = 1 if keep_one and loop.settings.depth is Depth.DEEP else 0
    chosen: list[PlannedCall] = []
    for planned in missing:
        limit = left if planned.required else left - kept
        if len(chosen) < limit or planned.call.lens in _OUTSIDE_THE_BUDGET:
            chosen.append(planned)
    return chosen


def _announce(
    site: Site, loop: Loop, chosen: list[PlannedCall], missing: list[PlannedCall], count: int
) -> None:
    news = []
    if chosen:
        news.append(
            say(
                "calls-planned",
                round=chosen[0].call.round,
                count=len(chosen),
                labels=", ".join(planned.call.label for planned in chosen),
                reviewer=described(chosen[0].call.reviewer),
            )
        )
    if len(missing) < count:
        news.append(say("calls-kept", count=count - len(missing)))
    if dropped := [planned.call.label for planned in missing if planned not in chosen]:
        news.append(say("left-out", label=", ".join(dropped), most=loop.settings.max_calls))
    for text in news:
        site.tell(Update.NEWS, "", text)
