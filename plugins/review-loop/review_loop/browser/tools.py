"""Finds Node, Playwright, axe-core and a browser, and installs the two packages when asked."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from glob import escape, glob

from ..core.records import NamedTuple
from ..system import files, processes
from ..text import Refusal, data, say
from ..text.safe import clean, one_line, tail

VARIABLE = "REVIEW_LOOP_BROWSER"
OLDEST_NODE = 20
INSTALL_SECONDS = 300

# Before 1.49, Playwright asks for a headless mode that Chrome no longer has.
_OLDEST = {"playwright-core": (1, 49), "axe-core": (4, 4)}
# pnpm shows only direct dependencies. Each has its own beside the folder that it really is in.
_BROUGHT_BY = {
    "playwright-core": (["playwright"], ["@playwright/test", "playwright"]),
    "axe-core": (["@axe-core/playwright"],),
}
_ON_PATH = ("google-chrome", "google-chrome-stable", "chrome", "chromium", "chromium-browser")
_ON_MACOS = (
    "Google Chrome.app/Contents/MacOS/Google Chrome",
    "Chromium.app/Contents/MacOS/Chromium",
)
_IN_PLAYWRIGHTS_CACHE = (
    "chromium-*/chrome-linux*/chrome",
    "chromium-*/chrome-mac*/*.app/Contents/MacOS/*",
    "chromium_headless_shell-*/chrome-*/*headless?shell",
)


class Tools(NamedTuple):
    node: str
    playwright: str  # A package's folder.
    axe: str  # A script.
    browser: str


def obstacle(root: str, context: str) -> str:
    """Returns what is missing and how to mend it, or nothing."""
    try:
        find(root, context)
    except Refusal as refusal:
        return str(refusal)
    return ""


def find(root: str, context: str) -> Tools:
    """Raises one Refusal for all that is missing."""
    node, browser = _node(), _browser()
    playwright, axe = (_package(name, root, context) for name in _OLDEST)
    missing = []
    if not node:
        missing.append(say("browser-no-node", version=OLDEST_NODE))
    if not playwright or not axe:
        missing.append(say("browser-no-packages"))
    if not browser and os.environ.get(VARIABLE):
        missing.append(say("browser-not-a-program", path=one_line(os.environ[VARIABLE])))
    elif not browser:
        missing.append(say("browser-none"))
    if missing:
        raise Refusal("browser-missing", sentences=" ".join(missing))
    return Tools(node, playwright, os.path.join(axe, "axe.min.js"), browser)


def install() -> None:
    """Puts the pinned packages into our cache. Neither downloads a browser."""
    npm = files.which("npm")
    if not npm:
        raise Refusal("browser-no-node", version=OLDEST_NODE)
    folder, manifest = _cache(), data("browser", "package.json")
    installed = os.path.join(folder, "installed.json")
    flags = ["--ignore-scripts", "--no-audit", "--no-fund", "--no-package-lock", "--loglevel=error"]
    try:
        with files.locked(folder + ".lock", INSTALL_SECONDS):
            is_whole = all(_is_usable(name, _inside(folder, name)) for name in _OLDEST)
            if is_whole and files.read(installed) == manifest.encode():
                return
            files.write(os.path.join(folder, "package.json"), manifest)
            argv = [npm, "install", "--prefix", folder, "--global=false", *flags]
            done = processes.run(
                argv, cwd=folder, env=os.environ, timeout=INSTALL_SECONDS, merged=True
            )
            if done.code != 0:
                raise Refusal("browser-not-installed", error=tail(clean(done.out), 600))
            files.write(installed, manifest)
    except OSError as error:
        raise Refusal("browser-not-installed", error=one_line(str(error))) from error


def _cache() -> str:
    return files.user_path("XDG_CACHE_HOME", ".cache", "browser")


def _node() -> str:
    node = files.which("node")
    if not node:
        return ""
    told = processes.run([node, "--version"], cwd="/", env=os.environ, timeout=30).out
    return node if processes.version_in(told) >= (OLDEST_NODE,) else ""


def _package(name: str, root: str, context: str) -> str:
    for folder in _copies(name, os.path.realpath(root), context):
        if _is_usable(name, folder):
            return os.path.realpath(folder)
    return ""


def _copies(name: str, root: str, context: str) -> Iterator[str]:
    """Yields the project's, from the app's folder up to the root, and then ours."""
    folder = os.path.realpath(os.path.join(root, context))
    while files.is_inside(folder, root):
        yield _inside(folder, name)
        for chain in _BROUGHT_BY[name]:
            packages = os.path.join(folder, "node_modules")
            for link in chain:
                packages = os.path.realpath(os.path.join(packages, link)).removesuffix(link)
            yield os.path.join(packages, name)
        if folder == root:
            break
        folder = os.path.dirname(folder)
    yield _inside(_cache(), name)


def _inside(folder: str, name: str) -> str:
    return os.path.join(folder, "node_modules", name)


def _is_usable(name: str, folder: str) -> bool:
    try:
        manifest = json.loads(files.read(os.path.join(folder, "package.json"), 1 << 20) or b"")
        major, minor = map(int, manifest["version"].split(".")[:2])
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return False
    return (major, minor) >= _OLDEST[name]


def _browser() -> str:
    if named := os.environ.get(VARIABLE):
        candidates = [os.path.expanduser(named) if "/" in named else files.which(named) or ""]
    else:
        # Ubuntu's `chromium` is a snap, which cannot start in a workspace. So PATH comes last.
        candidates = [*_installed_by_playwright(), *_applications()]
        candidates += [files.which(name) or "" for name in _ON_PATH]
    for path in candidates:
        if os.path.isabs(path) and os.path.isfile(path) and os.access(path, os.X_OK):
            return path
    return ""


def _applications() -> Iterator[str]:
    for folder in ("/Applications", os.path.expanduser("~/Applications")):
        for program in _ON_MACOS:
            yield os.path.join(folder, program)


def _installed_by_playwright() -> Iterator[str]:
    """Yields the latest first."""
    linux = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    caches = [f"{linux}/ms-playwright", os.path.expanduser("~/Library/Caches/ms-playwright")]
    if chosen := os.environ.get("PLAYWRIGHT_BROWSERS_PATH"):
        caches.insert(0, chosen)
    for cache in caches:
        for pattern in _IN_PLAYWRIGHTS_CACHE:
            yield from sorted(glob(f"{escape(cache)}/{pattern}"), reverse=True)
