"""`review-loop reply`: the person answers a finding or a criterion, and the reviewer rules."""

from __future__ import annotations

from ... import secrets
from ...core import blocking, ledger, rounds
from ...core.loop import Loop
from ...core.vocabulary import Status
from ...loop.record import decisions, lookup
from ...text import Refusal, say, speak_to_terminal
from ...text.safe import clean, one_line, some
from .. import Invocation, Printed


def run(invocation: Invocation) -> Printed:
    project, given = invocation.project, invocation.given
    name, text = [*" ".join(given.words).split(None, 1), "", ""][:2]
    text = secrets.known(project).mask(clean(text).strip())
    if not text:
        raise Refusal("reply-needs-text")
    if len(text) > rounds.MAX_REPLY:
        raise Refusal("reply-too-long", most=rounds.MAX_REPLY)

    store, loop = lookup.find(project, given.get("id"), name.rstrip(":,"))
    if loop.session.by_hand and not invocation.host:
        speak_to_terminal(by_hand=True)
    with project.lock():
        if store.is_running():  # That review has its prompt, and would count as having heard this.
            raise Refusal("review-running")
        loop = store.load() or loop
        today = lookup.as_of_today(store, loop)
        item = _open_item(today, name.rstrip(":,"))
        decisions.decide(store, loop, rounds.reply_from_person(loop, item, text, say("the-person")))
    store.log("replied", item=item)
    return Printed(say("replied", item=item, next=_when_it_is_heard(today, item)))


def _open_item(loop: Loop, name: str) -> str:
    finding = decisions.finding_named(loop, name)
    if finding and finding.status is not Status.OPEN:
        raise Refusal("reply-to-closed", item=finding.id, status=finding.status)
    known = [each.id for each in ledger.findings(loop) if each.status is Status.OPEN]
    known += [criterion.id for criterion in loop.task.criteria]
    item = finding.id if finding else name.upper()
    if item not in known:
        listed = some(known, 20) or say("nothing")
        raise Refusal("reply-to-unknown", name=one_line(name, 60), known=listed)
    return item


def _when_it_is_heard(loop: Loop, item: str) -> str:
    if not loop.has_author:
        return say("heard-by-review")
    if loop.ending or not rounds.has_one_left(loop):
        return say("heard-on-continuing")
    if item not in blocking.ids(loop):
        return say("heard-with-edits")
    return say("heard-on-run" if loop.session.by_hand else "heard-at-stop")
