"""How to start the app, for the browser and for a reviewer's script that drives its pages."""

import json
import os
import re
import shlex
from typing import Any

from .. import workspace
from ..core.records import NamedTuple
from ..system import files
from ..text import DATA, Refusal, say, section
from ..text.safe import one_line
from . import tools

PROGRAMS = os.path.join(DATA, "browser")
START_SECONDS = 90
EXTRA_SECONDS = START_SECONDS + 60  # A script gets these too, for the app, a login and the browser.
VIEWPORTS = ({"width": 375, "height": 667}, {"width": 1280, "height": 800})
NOT_RUN = 69

# Vite replaces its cache by renaming the folder, which an overlay refuses for one that was there.
CLEAR_VITE_CACHES = "rm -rf ./{.,*,*/*}/node_modules/{.vite,.cache/vite}\n"


class Preview(NamedTuple):
    command: str
    url: str  # Each page is a path below it.
    pages: tuple[str, ...] = ()
    context: str = "."  # The folder in which the commands run, relative to the project's root.
    login: str = ""  # This command prints a JSON object of cookies.


def plan(preview: Preview, root: str) -> dict[str, Any]:
    """What the programs in data/browser/ are given. Raises Refusal if the app cannot be seen."""
    if not files.is_inside(os.path.join(root, preview.context), root):
        raise Refusal("preview-outside", folder=one_line(preview.context))
    return {
        **tools.find(root, preview.context)._asdict(),
        **preview._replace(url=preview.url.rstrip("/"))._asdict(),
        "ownLoopback": workspace.choose(root).backend is workspace.Backend.OVERLAY,
        "startSeconds": START_SECONDS,
        "viewports": VIEWPORTS,
    }


def drives_page(script: str) -> bool:
    return bool(re.search(r"\bPREVIEW_(PAGE|URL)\b", script))


def script_guide(preview: Preview, root: str) -> str:
    """The section of a prompt that explains such a script. It is empty where none could run."""
    try:
        url = _plan_for_a_script(preview, root)["url"]
    except Refusal:
        return ""
    login = section("page-scripts-login") if preview.login else ""
    return section("page-scripts", url=one_line(url)) + login


def with_app(script: str, preview: Preview, root: str) -> str:
    """Bash text that starts the app, runs the script, and exits as it does or with `NOT_RUN`.

    It is run in the project's root. Raises Refusal where it could not be.
    """
    given = _plan_for_a_script(preview, root)
    given.update(notRun=NOT_RUN, notStarted=say("script-app-not-started"))
    given.update(badAnswer=say("script-bad-answer"), pageBroken=say("script-page-broken"))
    given.update(notSignedIn=say("script-not-signed-in"))
    words = [given["node"], os.path.join(PROGRAMS, "with-app.cjs"), json.dumps(given), script]
    return f"{CLEAR_VITE_CACHES}exec {shlex.join(words)}\n"


def _plan_for_a_script(preview: Preview, root: str) -> dict[str, Any]:
    choice = workspace.choose(root)
    # A copy's sandbox has no loopback of its own, so a script could reach the person's servers.
    if choice.backend is not workspace.Backend.OVERLAY:
        raise Refusal("script-needs-overlay", why=choice.why)
    return plan(preview, root)
