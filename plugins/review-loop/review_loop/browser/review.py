"""Visits the same pages on two trees, and tells the reviewer what was seen."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from ..core.observations import PageVisit, Picture
from ..core.records import NamedTuple, digest
from ..system import files
from ..text import explained, say, section
from ..text.safe import fenced, one_line, visible
from ..workspace import NoResult
from ..workspace.scratch import scratch
from . import pages, routes, visiting
from .comparing import Comparison
from .preview import Preview, plan
from .visiting import AppRun, Run

MOST_PAGES = 12
TURN_SECONDS = 600


MAX_PICTURE_BYTES = 3_500_000  # As base64, this fits the 5 MB that models' APIs take for an image.
_PNG = b"\x89PNG\r\n\x1a\n"


class PageChange(NamedTuple):
    root: str
    on_start: Run
    on_new_tree: Run
    paths: Sequence[str]  # The files that it adds or edits.
    is_prepared: bool  # The settings have a `prepare`.
    mask: Callable[[str], str]


def review(
    preview: Preview, change: PageChange, folder: str
) -> tuple[Comparison, tuple[Picture, ...]]:
    """The pictures are kept in `folder`. Whatever goes wrong is told, and nothing is raised."""
    has_migration = any("migrat" in path or "alembic" in path for path in change.paths)
    found = Comparison(preview.url, has_migration and not change.is_prepared)
    try:
        given = {**plan(preview, change.root), "pages": _pages(preview, change.paths, found)}
        with scratch(change.root) as temporary:
            old, new = temporary.path("start"), temporary.path("now")
            start, now = _visit_both(change, given, old, new)
            before = _keep_pictures(start, old, folder, "before")
            after = _keep_pictures(now, new, folder, "after")
        found.compare(given["pages"], start, now)
        return found, _paired(before, after)
    except NoResult as cause:
        found.miss("unseen-no-workspace", detail=one_line(change.mask(str(cause)), 1000))
    except Exception as error:  # The review of the code must go on.
        found.miss("unseen-all", detail=one_line(change.mask(explained(error)), 1000))
    return found, ()


def _visit_both(
    change: PageChange, given: dict[str, Any], old: str, new: str
) -> tuple[AppRun, AppRun]:
    def on_start() -> AppRun:
        try:
            return visiting.visit(change.on_start, given, old, change.mask)
        except NoResult as cause:  # The change may bring what `prepare` needs.
            return AppRun(output=change.mask(str(cause)))

    if given["ownLoopback"]:
        with ThreadPoolExecutor(1) as pool:
            start = pool.submit(on_start)
            now = visiting.visit(change.on_new_tree, given, new, change.mask)
            return start.result(), now
    # Copies share the machine's ports, with each other and with those of any other review.
    with files.locked(files.user_path("XDG_CACHE_HOME", ".cache", "preview.lock"), TURN_SECONDS):
        return on_start(), visiting.visit(change.on_new_tree, given, new, change.mask)


def _pages(preview: Preview, changed: Sequence[str], found: Comparison) -> list[str]:
    """Returns the paths to visit: the preview's own, and those that the changed files route to."""
    base = preview.url.rstrip("/")
    pages = []
    for page in [*preview.pages, *routes.pages_for(changed, preview.context)]:
        if (page + "/").startswith(base + "/"):
            page = page[len(base) :]
        if "://" in page.partition("?")[0] or not page.isprintable():
            found.miss("unseen-not-of-the-app", one_line(page))
        elif routes.needs_parameter(page):
            found.miss("unseen-dynamic", page)
        else:
            pages.append("/" + page.lstrip("/"))
    pages = list(dict.fromkeys(pages)) or ["/"]
    for route in routes.dynamic_routes(changed, preview.context):
        if not any(routes.is_instance(page, route) for page in pages):
            found.miss("unseen-dynamic", route)
    for page in pages[MOST_PAGES:]:
        found.miss("unseen-too-many", page, str(MOST_PAGES))
    return pages[:MOST_PAGES]


def briefing(visit: PageVisit) -> str:
    """Returns the section of a reviewer's prompt that tells what the browser saw."""

    def listed(lines: Sequence[str]) -> str:
        return fenced(visible("\n".join(lines) or say("none")), "text")

    captions = []
    for page, width, before, after in visit.pictures:
        for key, path in (("page-picture-before", before), ("page-picture-after", after)):
            if path:
                captions.append(section(key, page=page, width=width).strip())
    return section(
        "page-briefing",
        seen=listed(visit.seen),
        unseen=listed(visit.unseen),
        after=listed(visit.problems),
        before=listed(visit.gone),
        both=listed(visit.unchanged),
        pictures=listed(captions),
    )


def _keep_pictures(
    run: AppRun, taken_in: str, folder: str, when: str
) -> dict[tuple[str, int], str]:
    """Returns their new paths, by the name of what they show and their width."""
    kept = {}
    for visit in run.visits:
        name = pages.name(visit)
        words = "".join(each if each.isascii() and each.isalnum() else " " for each in name).split()
        stem = f"{'-'.join(words)[:40] or 'home'}-{digest(name)[:6]}"
        for view in visit.views:
            # The app could write to that folder too, so only a real PNG counts.
            taken = os.path.join(taken_in, view.picture)
            if not files.is_inside(taken, taken_in):
                continue
            content = files.read(taken, MAX_PICTURE_BYTES + 1)
            if content and content.startswith(_PNG) and len(content) <= MAX_PICTURE_BYTES:
                path = os.path.join(folder, f"{stem}-{view.width}-{when}.png")
                os.makedirs(folder, exist_ok=True)
                files.remove(path)  # A link there is replaced, and not followed.
                Path(path).write_bytes(content)
                kept[name, view.width] = path
    return kept


def _paired(
    before: dict[tuple[str, int], str], after: dict[tuple[str, int], str]
) -> tuple[Picture, ...]:
    shown = {**after, **before}
    return tuple(Picture(*each, before.get(each, ""), after.get(each, "")) for each in shown)
