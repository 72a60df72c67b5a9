"""A round that the Stop hook works itself, where the author's shell could reach no reviewer."""

from __future__ import annotations

from .. import report
from ..core import blocking, rounds
from ..core.loop import Loop
from ..hosts import Action, HookReply
from ..loop.record import Store, end
from ..loop.run import runner
from ..loop.start import announce
from ..report import handoff
from ..system import login_shell
from ..text import explained, say
from ..text.safe import one_line
from . import deadline

MAX_BYTES = 9500  # A host cuts the reason for a block at 10,000.


def work(store: Store) -> HookReply:
    """Esc kills the hook. The worker then halts, and the round stays open for the next stop."""
    deadline.extend_for_round()
    try:
        login_shell.adopt_path()  # A host's daemon does not have the terminal's PATH.
        runner.run_unseen(store)
    except Exception as error:
        return HookReply(to_person=end.after_error(store, one_line(explained(error), 600)))
    loop = store.load()
    if loop is None or loop.ending:
        return HookReply(to_person=say("prefixed", text=say("round-ended-elsewhere")))
    if rounds.is_pending(loop):
        return HookReply(to_person=say("prefixed", text=say("round-died")))
    # Even a pass goes to the author, whose last words are all that some interfaces show.
    return HookReply(Action.BLOCK, _for_author(store, loop))


def _for_author(store: Store, loop: Loop) -> str:
    round = loop.rounds[-1]
    if round.kind.is_review:
        opening = say("round-done", round=round.number, rounds=loop.bounds.allowance)
    else:
        opening = say("checks-done")
    data, commands = report.build(loop), announce.check_commands(store, loop)
    way_out = [say("block-way-out")] if blocking.ids(loop) else []
    # The renderer counts characters, and one of them can take four bytes.
    for most in (9000, 6000, 3000, 2200):
        text = "\n\n".join([opening, handoff.render(data, commands, most), *way_out])
        if len(text.encode("utf-8", "replace")) <= MAX_BYTES:
            break
    return text
