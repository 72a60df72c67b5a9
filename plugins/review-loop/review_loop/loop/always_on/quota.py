"""A reviewer whose quota is spent until a known time. Always-on does not try it before then.

A loop or a review that the person starts does try it, since they may have bought more.
"""

from __future__ import annotations

import json
import time
from contextlib import suppress

from ...core import transitions
from ...core.answers import Failure
from ...core.loop import Loop
from ...core.observations import Call, Note
from ...core.records import decode, digest, encode
from ...core.settings import Reviewer
from ...core.vocabulary import Cause
from ...git.project import state_path
from ...system import files
from ...text import say


def _path(reviewer: Reviewer) -> str:
    return state_path("quota", digest(reviewer.program, reviewer.command)[:16])


def note(loop: Loop) -> None:
    """Goes by each reviewer's last call in the last round."""
    made = [call for call in loop.seen(Call) if call.serial == len(loop.rounds) and not call.reused]
    for path, call in {_path(call.reviewer): call for call in made}.items():
        with suppress(OSError):
            if call.failure and call.failure.cause is Cause.QUOTA and call.failure.resets_at:
                files.write(path, json.dumps(encode(call.failure)), 0o600)
            elif call.answer:
                files.remove(path)


def spent(reviewer: Reviewer) -> Failure | None:
    with suppress(ValueError, TypeError):
        failure = decode(Failure, json.loads(files.read(_path(reviewer)) or b""))
        return failure if time.time() < failure.resets_at else None
    return None


def with_fallback(loop: Loop) -> Loop:
    settings = loop.settings
    if not (settings.fallback and spent(settings.reviewer)):
        return loop
    settings = settings._replace(reviewer=settings.fallback, fallback=None)
    loop = transitions.configure(loop, loop.setup._replace(settings=settings))
    return transitions.observe(loop, [Note(say("fell-back", program=settings.reviewer.program))])
