"""Has the browser visit the app for a loop, and makes observations of what it saw."""

from __future__ import annotations

import json
import os
import time
from functools import partial
from typing import TYPE_CHECKING

from ..change import Site, Update
from ..change.change_secrets import Secrets
from ..core import checks
from ..core.loop import Loop
from ..core.observations import CheckRun, Observation, PageVisit
from ..core.settings import Check
from ..core.vocabulary import Executor, Outcome
from ..text import Refusal, say
from ..workspace import NoResult, workspaces

if TYPE_CHECKING:
    from ..browser import Preview

# The browser is imported where it is needed, so that a project with no preview pays nothing.


def _preview(site: Site, loop: Loop) -> Preview | None:
    """Returns the person's preview, if they have accepted it."""
    for check in loop.setup.checks:
        is_bound = check.command in site.commands and check.profile in site.commands
        if check.executor is Executor.BROWSER and is_bound and not check.inert:
            from ..browser import Preview

            given = json.loads(site.commands[check.profile])
            return Preview(site.commands[check.command], context=check.context, **given)
    return None


def visit(site: Site, loop: Loop, check: Check, secrets: Secrets) -> list[Observation]:
    """Returns what was seen, and the preview's result as a check.

    A crash fails it. It passes only if every page was seen to load.
    """
    from .. import browser

    now, began = loop.now.snapshot, time.monotonic()
    run = CheckRun(checks.identity(check), now.key, Outcome.UNVERIFIED, now.tree, len(loop.rounds))
    preview = _preview(site, loop)
    if preview is None:
        return [run._replace(cause=say("inert-unbound"))]
    site.tell(Update.BEGIN, say("job-pages"), say("job-began"))
    change = browser.PageChange(
        root=site.project.root,
        on_start=partial(workspaces.run, site, loop, loop.scope.base.tree),
        on_new_tree=partial(workspaces.run, site, loop, now.tree),
        paths=[path for path in loop.now.files if os.path.lexists(site.project.path(path))],
        is_prepared="prepare" in json.loads(site.commands.get(loop.setup.provisions, "{}")),
        mask=secrets.output,
    )
    folder = site.project.store("snapshots", loop.id, "pictures", now.key)
    found, pictures = browser.review(preview, change, folder)

    if found.crashes:
        output = "\n".join(found.crashes)
        run = run._replace(
            outcome=Outcome.FAIL, exit_code=1, cause=say("page-crashed"), output=output
        )
    elif found.is_whole:
        run = run._replace(outcome=Outcome.PASS)
    else:
        run = run._replace(cause=say("pages-partly-seen" if found.seen else "pages-unseen"))
    seen = PageVisit(
        about=now.key,
        problems=(*found.crashes, *found.new),
        pictures=pictures,
        seen=tuple(found.seen),
        unseen=tuple(found.unseen),
        gone=tuple(found.gone),
        unchanged=tuple(found.unchanged),
    )
    ending = say("pages-ended", seen=len(seen.seen), count=len(seen.problems))
    site.tell(Update.END, say("job-pages"), ending)
    return [seen, run._replace(seconds=time.monotonic() - began)]


def briefing(site: Site, loop: Loop, visit: PageVisit) -> str:
    """Tells a reviewer what the browser saw, and how a script can drive the page."""
    from .. import browser

    preview = _preview(site, loop)
    guide = browser.script_guide(preview, site.project.root) if preview else ""
    return browser.briefing(visit) + guide


def with_app_if_needed(site: Site, loop: Loop, script: str) -> tuple[str, int]:
    """The script, after starting the app if it drives the page, and the seconds that this adds."""
    if "PREVIEW_" not in script:
        return script, 0
    from .. import browser

    if not browser.drives_page(script):
        return script, 0
    preview = _preview(site, loop)
    if preview is None:
        raise NoResult(say("script-needs-preview"))
    try:
        return browser.with_app(script, preview, site.project.root), browser.EXTRA_SECONDS
    except Refusal as refusal:
        raise NoResult(str(refusal)) from refusal
