"""`review-loop run`: what the runner script does. It speaks to the author, or to a person."""

from __future__ import annotations

import sys

from ... import report
from ...core import blocking, rounds
from ...core.loop import Loop
from ...core.vocabulary import Progress
from ...loop.record import Store
from ...loop.run import runner
from ...loop.start import announce
from ...report import handoff
from ...store import release, state_file
from ...system import files
from ...text import Refusal, say, speak_for, speak_to_terminal
from ...text.safe import clean
from .. import Invocation, Printed, output

MAX_RESULT = 18_000  # This and the progress fit into what a shell tool passes on whole.
NOT_REVIEWED = 3


def run(invocation: Invocation) -> Printed:
    """The exit code is 0 with findings too, since hosts cut the output of a command that fails."""
    id = state_file.live_id(invocation.project.root)
    if not id:
        raise Refusal("no-live-loop")
    store = Store(invocation.project, id)
    before = store.load()
    if before is None:
        raise Refusal("no-record-yet")
    speak_for(before.session.host)
    if before.session.by_hand:
        speak_to_terminal(by_hand=True)

    loop = runner.work_what_is_due(store, sys.stdout)
    if loop is None:
        return Printed(say("loop-over"), NOT_REVIEWED)
    if rounds.is_pending(loop):
        return _unfinished(store, loop)
    has_nothing = loop.rounds[-1].progress is Progress.FAILED and not blocking.ids(loop)
    code = NOT_REVIEWED if has_nothing else 0
    if not (loop.session.by_hand or sys.stdout.isatty()):
        commands = announce.check_commands(store, loop)
        return Printed(handoff.render(report.build(loop), commands, MAX_RESULT), code)

    said = _next_steps(loop)
    if loop.rounds == before.rounds:
        said.insert(0, say("nothing-new", round=loop.rounds[-1].number))
    if said and not files.which("review-loop"):
        said.append(say("program-is-at", path=release.PROGRAM))
    shown = output.of_loop(loop, "text").text
    return Printed("\n\n".join([shown, clean("\n".join(said))]).rstrip(), code, is_clean=True)


def _unfinished(store: Store, loop: Loop) -> Printed:
    if store.is_running():
        return Printed(say("still-running"))
    if runner.is_confined(loop):
        return Printed(say("host-sandbox-on", runner=loop.session.runner), NOT_REVIEWED)
    return Printed(say("runner-died"), NOT_REVIEWED)


def _next_steps(loop: Loop) -> list[str]:
    if loop.ending:
        data = report.build(loop)
        said = [say("ended-by-hand"), data["left_for_person"] or ""]
        if data["next_command"]:
            said.append(say("next-command", command=data["next_command"]))
        return [line for line in said if line]
    if rounds.wants_running(loop):
        return [say("person-try-again")]
    left = loop.bounds.allowance - len(rounds.spent(loop))
    if rounds.has_edits(loop) and left > 0:
        return [say("person-edited")]
    if not blocking.ids(loop) or left <= 0:
        return [say("person-waits-for-author")]
    said = [say("person-fix", left=left)]
    if findings := blocking.findings(loop):
        said.append(say("person-disagree", example=findings[0].id))
    return said
