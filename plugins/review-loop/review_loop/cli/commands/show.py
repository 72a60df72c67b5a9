"""`review-loop show`: a report, or one finding of it."""

from __future__ import annotations

from ... import report
from ...core import carried
from ...core.loop import Loop
from ...loop.record import decisions, lookup
from ...report import document
from ...text import Refusal, say
from ...text.safe import one_line, some
from .. import Invocation, Printed, output


def run(invocation: Invocation) -> Printed:
    project, given = invocation.project, invocation.given
    word = "".join(given.words)
    names_a_finding = word.lower().startswith("rev") and bool(carried.id_named(word))
    store, loop = lookup.find(project, given.get("id") or ("" if names_a_finding else word), word)
    if not loop.ending and loop.root == project.root and not store.is_running():
        loop = store.refreshed(loop)  # One that has ended is shown as it was then.
    if names_a_finding:
        return _one_finding(loop, word, given.get("format"))
    return output.whole_report(loop, given.get("format"))


def _one_finding(loop: Loop, name: str, form: str) -> Printed:
    findings = {finding["id"]: finding for finding in report.build(loop)["findings"]}
    wanted = decisions.finding_named(loop, name)
    if wanted is None:
        known = some(findings, 20) or say("nothing")
        raise Refusal("unknown-item", name=one_line(name, 60), known=known)
    return output.of_data(findings[wanted.id], document.finding_blocks(findings[wanted.id]), form)
