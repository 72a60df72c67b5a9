"""Has a browser visit the app on the starting tree and on the new one."""

from __future__ import annotations

import json
import time
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from ..core import checks
from ..core.loop import Loop
from ..core.observations import CheckRun, Observation, PageVisit
from ..core.settings import Check
from ..core.vocabulary import Executor, Outcome
from ..system.workspace import NoResult, Tree
from ..text.messages import Refusal, say, section
from ..text.safe import fenced, visible
from . import elsewhere
from .secrets import Secrets
from .site import Site, Step

if TYPE_CHECKING:
    from ..core.pages import Comparison
    from ..system.browser import Preview

# The browser is imported where it is needed, so that a project with no preview pays nothing.


def _preview(site: Site, loop: Loop) -> Preview | None:
    """The person's, if they have accepted it."""
    for check in loop.setup.checks:
        is_bound = check.command in site.commands and check.profile in site.commands
        if check.executor is Executor.BROWSER and is_bound and not check.inert:
            from ..system.browser import Preview

            given = json.loads(site.commands[check.profile])
            command = site.commands[check.command]
            return Preview(command, given["url"], tuple(given["pages"]), check.context)
    return None


def visit(site: Site, loop: Loop, check: Check, secrets: Secrets) -> list[Observation]:
    """What is new on the pages, and the preview's result as a check: a crash fails it."""
    job = say("job-pages")
    site.tell(Step.BEGIN, job, say("job-began"))
    began = time.monotonic()
    now = loop.now.snapshot
    found = _compared(site, loop)
    problems = [say("page-problem", **problem._asdict()) for problem in found.problems]
    seen = PageVisit(now.key, tuple(problems), (), found.seen, found.unseen)

    run = CheckRun(checks.identity(check), now.key, Outcome.PASS, now.tree, len(loop.rounds))
    if found.crashed:
        output = secrets.mask("\n".join(crash.detail for crash in found.crashed))
        run = run._replace(
            outcome=Outcome.FAIL, exit_code=1, cause=say("page-crashed"), output=output
        )
    elif not found.seen:
        run = run._replace(outcome=Outcome.UNVERIFIED, cause=say("pages-unseen"))
    site.tell(Step.END, job, say("pages-ended", seen=len(found.seen), count=len(problems)))
    return [
        secrets.masked(seen)._replace(pictures=found.pictures),
        run._replace(seconds=time.monotonic() - began),
    ]


def _compared(site: Site, loop: Loop) -> Comparison:
    from ..core.pages import Comparison
    from ..parse import routes
    from ..system import browser

    preview = _preview(site, loop)
    now = loop.now.snapshot
    pictures = site.project.store("snapshots", loop.id, "pictures", now.key)

    def compare(tree: Callable[[str], Tree]) -> Comparison:
        if preview is None:
            raise NoResult(say("inert-unbound"))
        routed = routes.pages_for(loop.now.files, preview.context)
        return browser.compare(
            tree(loop.scope.base.tree), tree(now.tree), preview, routed, pictures
        )

    try:
        return elsewhere.on_still_folder(site, loop, compare)
    except (NoResult, Refusal) as cause:
        return Comparison(unseen=(say("page-none-seen", cause=cause),))


def briefing(site: Site, loop: Loop, visit: PageVisit) -> str:
    """The section of a reviewer's prompt that tells what the browser saw."""

    def listed(lines: Sequence[str]) -> str:
        return fenced(visible("\n".join(lines) or say("none")), "text")

    pictures = []
    for page, width, before, after in visit.pictures:
        for key, path in (("page-picture-before", before), ("page-picture-after", after)):
            if path:
                pictures.append(section(key, page=page, width=width).strip())
    seen = section(
        "page-briefing",
        seen=listed(visit.seen),
        unseen=listed(visit.unseen),
        after=listed(visit.problems),
        before=listed(()),
        both=listed(()),
        pictures=listed(pictures),
    )
    return seen + script_guide(site, loop)


def script_guide(site: Site, loop: Loop) -> str:
    """How a reviewer's script can drive the page. Empty where none could."""
    preview = _preview(site, loop)
    if preview is None:
        return ""
    from ..system import browser

    return browser.script_guide(preview, site.project.root)


def with_app_if_needed(site: Site, loop: Loop, script: str) -> tuple[str, int]:
    """The script, after starting the app if it drives the page, and the seconds that this adds."""
    if "PREVIEW_" not in script:
        return script, 0
    from ..system import browser

    if not browser.drives_page(script):
        return script, 0
    preview = _preview(site, loop)
    if preview is None:
        raise NoResult(say("script-needs-preview"))
    return browser.with_app(script, preview, site.project.root), browser.EXTRA_SECONDS
