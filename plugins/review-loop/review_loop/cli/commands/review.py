"""`review-loop review`: one round, with no loop around it."""

from __future__ import annotations

import sys

from ...core import plans
from ...core.verdict import exit_code
from ...loop.run import one_run, subjects
from ...settings.options import Options
from ...system import files
from ...text import Refusal, say
from ...text.safe import clean, decode_saved, no_workflow_commands
from .. import Invocation, Printed, output

USAGE_ERROR = 2


def run(invocation: Invocation) -> Printed:
    project, given = invocation.project, invocation.given
    _check_options(given)
    if given.has("plan"):
        text = _plan_in(given.get("plan"))
        loop = one_run.of_plan(subjects.prepare(project, given, None), text)
        return output.of_loop(loop, given.get("format"), exit_code(loop))

    pull = None
    if given.has("pr"):
        from ...github import pull_request

        pull = pull_request.numbered(project.root, given.get("pr").lstrip("#"))
    loop = one_run.of_change(subjects.prepare(project, given, pull), pull)
    code = exit_code(loop)
    if pull and given.has("post"):
        from ...loop.ship import pr_ledger

        try:
            told = pr_ledger.post(project, loop, pull, given.get("only"))
        except Refusal as refusal:
            told = say("not-posted", error=refusal)
            code = code or USAGE_ERROR
        print(no_workflow_commands(clean(say("prefixed", text=told))), file=sys.stderr)
    return output.of_loop(loop, given.get("format"), code)


def _check_options(given: Options) -> None:
    for option, needed in (("post", "pr"), ("only", "post")):
        if given.has(option) and not given.has(needed):
            raise Refusal("option-needs-option", name=option, needed=needed)
    subjects.subject_of(given)


def _plan_in(path: str) -> str:
    data = files.read(path, plans.MAX_BYTES + 1)
    if data is None:
        raise Refusal("plan-no-file", path=path)
    if len(data) > plans.MAX_BYTES:
        raise Refusal("plan-too-large")
    text = "\n".join(decode_saved(data).splitlines())
    if "\0" in text or not text.strip():
        raise Refusal("plan-no-text", path=path)
    return text
