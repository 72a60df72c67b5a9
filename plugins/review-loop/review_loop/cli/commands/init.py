"""`review-loop init`: finds a project's checks, tries them, and accepts them."""

from __future__ import annotations

from ... import browser, init
from ...text import say
from .. import Invocation, Printed

# These are for all the trials together. A hook has to answer well within its deadline.
SECONDS_IN_A_HOOK = 60
SECONDS_IN_A_TERMINAL = 15 * 60


def run(invocation: Invocation) -> Printed:
    lines = []
    if invocation.given.has("browser"):
        browser.install()
        lines.append(say("init-browser-installed"))
    seconds = SECONDS_IN_A_HOOK if invocation.host else SECONDS_IN_A_TERMINAL
    return Printed("\n".join(lines + init.run(invocation.project, seconds)))
