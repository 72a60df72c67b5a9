"""Proposes how to start a web app's development server."""

from __future__ import annotations

from . import local, usual
from .commands import Proposal, Purpose
from .sources import Sources, folder_of, mapping

# This port is no framework's default, so it is free while the person's own server runs.
HOST, PORT = "127.0.0.1", 4517

_ADDRESS = f"--host {HOST} --port {PORT}"
# Each command starts an installed program, and downloads nothing.
_EXECUTORS = {"npm": "npx --no-install", "pnpm": "pnpm exec", "yarn": "yarn run", "bun": "bun run"}
# The server of each framework, by its package. Those that are built on Vite come before it.
_SERVERS = {
    "next": f"next dev --hostname {HOST} --port {PORT}",
    "nuxt": f"nuxt dev {_ADDRESS}",
    "astro": f"astro dev {_ADDRESS}",
    "@react-router/dev": f"react-router dev {_ADDRESS} --strictPort",
    "@angular/cli": f"ng serve {_ADDRESS}",
    "gatsby": f"gatsby develop {_ADDRESS}",
    "vite": f"vite {_ADDRESS} --strictPort",
}


def proposed(sources: Sources) -> dict[str, object] | None:
    """For the likeliest app: the shallowest one that is not the documentation."""
    manifests = [path for path in sources.own if path.endswith(("package.json", "manage.py"))]
    for path in sorted(manifests, key=lambda path: ("doc" in path, path.count("/"))):
        folder = folder_of(path)
        if command := _django(sources, folder) or _node(sources, folder):
            context = {} if folder == "." else {"context": folder}
            return {"command": command, "url": f"http://{HOST}:{PORT}", "pages": ["/"], **context}
    return None


def _django(sources: Sources, folder: str) -> str:
    has_pages = any("templates/" in path and path.endswith(".html") for path in sources.paths)
    if not (sources.has(folder, "manage.py") and has_pages):
        return ""
    command = f"python manage.py runserver --noreload {HOST}:{PORT}"
    return local.adapted(sources, Proposal(Purpose.SETUP, command, folder)).command


def _node(sources: Sources, folder: str) -> str:
    package = sources.package(folder)
    scripts = " ".join(map(str, mapping(package, "scripts").values())).split()
    needs = {**mapping(package, "dependencies"), **mapping(package, "devDependencies")}
    # A library may be built with Vite too.
    if not (sources.has(folder, "index.html") or "@sveltejs/kit" in needs):
        needs.pop("vite", None)
    for name, server in _SERVERS.items():
        if name in needs and server.split()[0] in scripts:
            return f"{_EXECUTORS[usual.node_manager(sources, folder)]} {server}"
    return ""
