"""When a session starts, is resumed or has been compacted."""

from __future__ import annotations

from ..core import blocking, carried, rounds
from ..core.vocabulary import STATE
from ..hosts import Event, HookReply
from ..loop.run import runner_script
from ..text import say
from ..text.safe import some
from . import places


def session(event: Event) -> HookReply:
    """The author hears where its loop stands. In another session, the person hears of it."""
    live = places.live_loop(event)
    if live is None:
        return HookReply()
    loop = live.loop
    if live.state.session_id not in ("", event.session):
        if loop.session.automatic:  # This session's first prompt takes its work over.
            return HookReply()
        return HookReply(to_person=say("prefixed", text=say("left-behind", id=loop.id)))
    if not live.state.active:
        return HookReply(to_person=say("prefixed", text=say("situation-paused")))

    spent = len(rounds.spent(loop))
    allowed = loop.bounds.allowance
    said = [say("reminder", stage=rounds.stage(loop), spent=spent, rounds=allowed, path=STATE)]
    if rounds.is_pending(loop):
        said.append(say("block-run", command=runner_script.command(live.store.project, event.cwd)))
    elif blockers := carried.for_author(loop, blocking.ids(loop)):
        said.append(say("reminder-open", open=some(blockers, 10), path=loop.report_path))
        said += [say("next-address"), say("next-reply", example=blockers[0])]
    else:
        said.append(say("author-implement"))
    return HookReply(to_author="\n".join(said))
