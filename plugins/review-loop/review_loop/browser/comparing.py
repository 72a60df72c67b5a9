"""Says what a change did to the app's pages, from what was seen on the two trees."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from ..text import say
from ..text.safe import one_line, some
from . import pages
from .pages import MOST_TEXT, PageState, Problems
from .visiting import AppRun, PageView, Visit

MOST_OF_A_KIND = 5  # This is the limit for one page.

# This is how Node, Python, Ruby, PHP, Go, Prisma and libpq say that something is out of reach.
_OUT_OF_REACH = re.compile(
    r"(?im)^.*(\b(ENOTFOUND|EAI_AGAIN|ENETUNREACH|ECONNREFUSED|EXDEV|EROFS)\b|fetch failed"
    r"|connection refused|network is unreachable|failure in name resolution|could not resolve host"
    r"|could not translate host|can't reach database|connection to server |internal/font/google)"
)


class Comparison:
    """Each list holds sentences, but `seen`, which holds the names of pages."""

    def __init__(self, url: str, lacks_migration: bool = False) -> None:
        """`lacks_migration` is true if the change has a migration and nothing applies it."""
        self.seen: list[str] = []
        self.crashes: list[str] = []  # These worked at the start, so they block.
        self.new: list[str] = []
        self.gone: list[str] = []
        self.unchanged: list[str] = []
        self.is_whole = True  # Every page that was asked for has loaded.
        self._notes: dict[tuple[str, str], list[str]] = defaultdict(list)
        self._url = url
        self._lacks_migration = lacks_migration

    @property
    def unseen(self) -> list[str]:
        """One sentence for all the pages that have the same cause."""
        return [
            say(key, pages=some(names), detail=detail, url=self._url)
            for (key, detail), names in self._notes.items()
        ]

    def note(self, key: str, page: str = "", detail: str = "") -> None:
        self._notes[key, detail].append(page)

    def miss(self, key: str, page: str = "", detail: str = "") -> None:
        self.note(key, page, detail)
        self.is_whole = False

    def compare(self, asked: Sequence[str], start: AppRun, now: AppRun) -> None:
        if not now.started:
            self._failed_start(start, now)
            return
        if now.login_failure:
            self.miss("unseen-login-failed", detail=_end(now.login_failure))
        if not start.started:
            self.note("unseen-not-started-before", detail=_end(start.output))
        before = {visit.page: visit for visit in start.visits}
        for visit in now.visits:
            self._page(before.get(visit.page), visit, start)
        for page in asked[len(now.visits) :]:
            self.miss("unseen-not-reached", page)

    def _failed_start(self, start: AppRun, now: AppRun) -> None:
        if start.started and now.exited and not self._doubt(now.output):
            self.crashes.append(say("crashed-app", detail=_end(now.output)))
        else:
            self.miss("unseen-not-started", detail=_end(now.output))

    def _doubt(self, output: str) -> str:
        """Why an error of the server's may come from the workspace, and not from the change."""
        if sign := _OUT_OF_REACH.search(output):
            return say("doubt-out-of-reach", line=one_line(sign[0], 200))
        return say("doubt-migration") if self._lacks_migration else ""

    def _page(self, before: Visit | None, visit: Visit, start: AppRun) -> None:
        page, (state, view) = visit.page, pages.worst(visit)
        worked = before and pages.worst(before)[0] in (PageState.LOADED, PageState.SIGN_IN)
        old = before if worked else None
        if blocked := sorted({address for each in visit.views for address in each.blocked}):
            self.note("unseen-blocked", page, some(blocked, 3))
        if state is PageState.CRASHED:
            self._crash(old, visit, view)
        elif state is PageState.BLANK and old and not view.blocked:
            self.is_whole = False
            self.new.append(say("page-blank", page=page))
            self._problems(old, visit, start)
        elif state in (PageState.LOADED, PageState.SIGN_IN):
            if state is PageState.SIGN_IN:
                self.miss("unseen-sign_in", page, pages.name(visit))
            elif pages.name(visit) != page:
                self.note("unseen-redirected", page, pages.name(visit))
            if any(each.lacks_styles for each in visit.views):
                self.note("unseen-styles", page)
            self._problems(old, visit, start)
        elif state is PageState.MISSING:
            self.miss("unseen-removed" if old else "unseen-missing", page, str(view.status))
        else:
            detail = view.failure
            if state is PageState.ELSEWHERE:
                detail = view.address.partition("?")[0]
            self.miss(f"unseen-{state}", page, one_line(detail))

    def _crash(self, old: Visit | None, visit: Visit, view: PageView) -> None:
        thrown = one_line("".join(pages.exceptions(view)[:1]), MOST_TEXT)
        if view.build_error:
            kind, detail = "build", one_line(view.build_error, MOST_TEXT)
            doubt = self._doubt(view.build_error) if not self._lacks_migration else ""
        elif view.failure or view.status >= 500:
            kind, detail = "server" if view.failure else "status", thrown or _end(visit.output)
            doubt = self._doubt(f"{thrown}\n{visit.output}")
        else:
            kind, detail = "exception", thrown
            doubt = self._doubt_in_page(old, visit, view)
        if doubt:
            self.miss("unseen-doubted", visit.page, f"{doubt} {say('page-error', error=detail)}")
            return
        what = say(f"crashed-{kind}", detail=detail)
        self.seen.append(visit.page)
        if old:
            self.crashes.append(say("page-crashed-now", page=visit.page, what=what))
        else:
            self.is_whole = False
            self.new.append(say("page-crashed-too", page=visit.page, what=what))

    def _doubt_in_page(self, old: Visit | None, visit: Visit, view: PageView) -> str:
        """A page may throw for want of an outside script, or of an answer from its server."""
        had: set[str] = set()
        if old:
            for old_view in old.views:
                had.update(old_view.blocked_scripts)
        is_undefined = any(" is not defined" in text for text in pages.exceptions(view))
        for address in view.blocked_scripts:
            if is_undefined or address not in had:
                return say("doubt-out-of-reach", line=one_line(address, 200))
        for kind, text in view.problems:
            if kind == "request" and ": 5" in text:
                return self._doubt(visit.output)
        return ""

    def _problems(self, old: Visit | None, visit: Visit, start: AppRun) -> None:
        name = pages.name(visit)
        if name in self.seen:  # Several pages may lead to one.
            return
        self.seen.append(name)
        before, after = Problems(old), Problems(visit)
        known = before.counts
        if not old:  # A new page shares its layout, and the layout's old problems, with the others.
            known = Counter[str]()
            for other in start.visits:
                known |= Problems(other).counts
        self.new += _sentences(name, after, after.counts - known)
        self.gone += _sentences(name, before, before.counts - after.counts)
        self.unchanged += _sentences(name, after, after.counts & known)


def _sentences(page: str, problems: Problems, counts: Counter[str]) -> list[str]:
    by_kind: dict[str, list[str]] = defaultdict(list)
    for key, count in counts.items():
        kind, width, text = problems.told[key]
        detail = say(f"problem-{kind}", detail=one_line(text, MOST_TEXT))
        by_kind[kind] += [say("page-problem", page=page, width=width, detail=detail)] * count
    found = []
    for sentences in by_kind.values():
        found += sentences[:MOST_OF_A_KIND]
        if more := len(sentences[MOST_OF_A_KIND:]):
            found.append(say("page-more-problems", page=page, count=more))
    return found


def _end(output: str) -> str:
    """Node prints its error before the stack, which would crowd it out."""
    lines = [line.strip() for line in output.split("\n")]
    text = " ".join(line for line in lines if line and not line.startswith("at "))
    if len(text) > MOST_TEXT:
        text = "…" + text[1 - MOST_TEXT :]
    return one_line(text, MOST_TEXT) or say("page-no-output")
