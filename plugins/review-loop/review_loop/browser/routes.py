"""The pages that changed files plainly route to, from their names alone."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Sequence
from urllib.parse import quote

MOST_PAGES = 8

_SCRIPTS = (".js", ".jsx", ".ts", ".tsx")
# A layout and its like belong to the page in their folder. If there is none, the visit says so.
_NEXT_APP_FILES = ("page", "layout", "template")
_SVELTEKIT_FILE = r"\+(page|layout)(@[^.]*)?(\.server)?\.(svelte|js|ts)"
_NEXT_WRAPPERS = ("_app", "_document")
_NO_PAGES = ("404", "500")
_SERVED_AS_ROOT = ("public", "static")
# HTML in these is a template, a fixture or a build's output.
_NOT_SERVED = """src app templates template views partials includes layouts components node_modules
    dist build out coverage test tests fixtures emails""".split()


def pages_for(changed: Sequence[str], context: str) -> list[str]:
    """`changed` and `context` are relative to the project's root. The shallowest come first."""
    pages = [route for route in _routes(changed, context) if not needs_parameter(route)]
    return [quote(page, safe="/@+,") for page in pages[:MOST_PAGES]]


def dynamic_routes(changed: Sequence[str], context: str) -> list[str]:
    """Returns those that `pages_for` leaves out, such as /items/[id]."""
    return [route for route in _routes(changed, context) if needs_parameter(route)]


def needs_parameter(page: str) -> bool:
    return bool(re.search(r"\[[^/]*\]|/:\w", page.partition("?")[0]))


def is_instance(page: str, route: str) -> bool:
    """Returns whether a page, such as /items/7, is one of those that a dynamic route serves."""
    pattern = ""
    for piece in re.split(r"(\[[^/\]]*\]+)", route):
        if piece.startswith("["):
            pattern += ".+" if "..." in piece else "[^/]+"
        else:
            pattern += re.escape(piece)
    return bool(re.fullmatch(pattern + "/?", page.partition("?")[0]))


def _routes(changed: Sequence[str], context: str) -> list[str]:
    folder = posixpath.normpath(context)
    prefix = "" if folder == "." else folder + "/"
    routes = set()
    for path in changed:
        is_text = path.isprintable()
        if is_text and path.startswith(prefix) and (route := _route(path[len(prefix) :])):
            routes.add(route)
    return sorted(routes, key=lambda route: (route.count("/"), route))


def _route(path: str) -> str:
    *folders, name = path.split("/")
    if name.endswith(".html") and folders[:2] != ["src", "pages"]:
        return _of_html(folders, name)
    if folders[:2] == ["src", "routes"]:
        return _joined(folders[2:]) if re.fullmatch(_SVELTEKIT_FILE, name) else ""
    if folders[:1] == ["src"]:
        folders = folders[1:]
    if folders[:2] == ["app", "pages"] and name.endswith(".vue"):  # Nuxt 4.
        folders = folders[1:]
    if folders[:1] == ["app"]:
        return _of_next_app(folders[1:], name)
    if folders[:1] == ["pages"]:
        return _of_pages_folder(folders[1:], name, is_in_src=path.startswith("src/"))
    return ""


def _of_html(folders: list[str], name: str) -> str:
    if folders and folders[0] in _SERVED_AS_ROOT:
        folders = folders[1:]
    for part in (*folders, name):
        if part in _NOT_SERVED or part.startswith(("_", ".")):
            return ""
    return "/" + "/".join([*folders, "" if name == "index.html" else name])


def _of_next_app(folders: list[str], name: str) -> str:
    stem, extension = posixpath.splitext(name)
    if stem not in _NEXT_APP_FILES or extension not in (*_SCRIPTS, ".md", ".mdx"):
        return ""
    # A private folder is no route, and an intercepting one shows only after a click.
    if any(folder.startswith(("_", "(.")) for folder in folders):
        return ""
    return _joined([folder for folder in folders if not folder.startswith("@")])


def _of_pages_folder(folders: list[str], name: str, is_in_src: bool) -> str:
    """Next.js's older router, Nuxt and Astro."""
    stem, extension = posixpath.splitext(name)
    if extension not in (*_SCRIPTS, ".vue", ".astro", ".md", ".mdx", ".html"):
        return ""
    if not folders and stem in _NEXT_WRAPPERS:
        return "/"
    if folders[:1] == ["api"] or (not folders and stem in _NO_PAGES):
        return ""
    parts = folders if stem == "index" else [*folders, stem]
    for part in parts:
        # A second dot marks a test, a declaration or an endpoint such as feed.xml.ts.
        if part.startswith("_") or "." in re.sub(r"\[.*\]", "", part):
            return ""
        # Apps with a router in code keep components, such as Home.tsx, in src/pages too.
        if is_in_src and part[:1].isupper():
            return ""
    return _joined(parts)


def _joined(parts: list[str]) -> str:
    """Leaves out groups, such as (shop), and optional parameters, such as [[lang]]."""
    return "/" + "/".join(p for p in parts if not re.fullmatch(r"\(.*\)|\[\[.*\]\]", p))
