"""What one visit shows: the page's state, its name and its problems."""

from __future__ import annotations

import re
from collections import Counter

from ..core.records import Word
from ..text import say
from ..text.safe import one_line
from .visiting import PageView, Visit

MOST_TEXT = 600

_LOGIN_PATH = re.compile(r"(?i)(^|[/#])(log[-_]?in|sign[-_]?in|auth|sso)\b")
# A number, a time, a port or a bundler's hash differs from one run to the next.
_VARYING = re.compile(r"(?<![^\W_])[^\W\d_]*\d[^\W_]*|[-.][\w-]{8}(?=\.(?:m?js|css)\b)")


class PageState(Word):
    """The gravest is first."""

    CRASHED = "crashed"
    UNREACHED = "unreached"
    ELSEWHERE = "elsewhere"  # It leads out of the app.
    SIGN_IN = "sign_in"
    MISSING = "missing"
    BLANK = "blank"
    LOADED = "loaded"


def worst(visit: Visit) -> tuple[PageState, PageView]:
    """The page's state, and the first view that shows it."""
    states = [(_state(visit, view), view) for view in visit.views]
    return min(states, key=lambda pair: list(PageState).index(pair[0]))


def _state(visit: Visit, view: PageView) -> PageState:
    if view.failure and view.address.startswith("http"):
        return PageState.ELSEWHERE
    if view.failure:
        return PageState.CRASHED if visit.ended_app else PageState.UNREACHED
    if view.status >= 500 or view.build_error:
        return PageState.CRASHED
    shows_login = view.asks_for_password or _is_login(view.address)
    if view.status in (401, 403) or (shows_login and not _is_login(visit.page)):
        return PageState.SIGN_IN
    if view.status >= 400:
        return PageState.MISSING
    if view.blank:
        return PageState.CRASHED if exceptions(view) else PageState.BLANK
    return PageState.LOADED


def _is_login(address: str) -> bool:
    return bool(_LOGIN_PATH.search(address.partition("?")[0]))


def exceptions(view: PageView) -> list[str]:
    return [text for kind, text in view.problems if kind == "exception"]


def name(visit: Visit) -> str:
    """The page is named for what it shows, which need not be what was asked for."""
    state, view = worst(visit)
    shown = view.address.partition("?")[0]
    if view.failure or shown.rstrip("/") == visit.page.partition("?")[0].rstrip("/"):
        shown = visit.page
    shown = one_line(shown, 200) or "/"
    return say("page-sign-in", page=shown) if state is PageState.SIGN_IN else shown


class Problems:
    """Those of one page, counted. Two are the same only if their words are, but for numbers."""

    def __init__(self, visit: Visit | None) -> None:
        self.counts = Counter[str]()
        self.told: dict[str, tuple[str, int, str]] = {}  # The kind, first width and text of each.
        for view in visit.views if visit else ():
            keys = []
            for kind, text in view.problems:
                key = f"{kind} {text if kind == 'request' else steady(text)}"
                if kind == "overflow":  # Only an overflow belongs to its width.
                    key += f" {view.width}"
                self.told.setdefault(key, (kind, view.width, text))
                # Faulty elements are counted. How often an event repeats is a matter of timing.
                if kind == "accessibility" or key not in keys:
                    keys.append(key)
            self.counts |= Counter(keys)


def steady(text: str) -> str:
    return _VARYING.sub("#", text[: MOST_TEXT * 4])
