"""The page review of a real Vite app, in real Chromium."""

import os
import signal
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.request import urlopen

import pytest

from support import pages
from support.machine import wait_until
from support.pages import MORE, edit, size_of

pytestmark = pytest.mark.heavy

SHOP = pages.HOME_PAGE["vite"]
PLAIN_PAGE = """<!doctype html><html lang="en"><title>Page</title>
<main id="main"></main><script type="module" src="/{}.js"></script></html>"""


@pytest.fixture
def preview(m):
    return pages.set_up_app(m)


@pytest.fixture
def outside():
    """A server that is not the app's, and the paths that it was asked for."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

    with HTTPServer(("127.0.0.2", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield f"http://127.0.0.2:{server.server_port}", asked
        server.shutdown()


def test_planted_problems_are_reported_once_and_old_ones_are_not(m, preview):
    planted = pages.UNLABELLED_BUTTON + pages.WIDE_BANNER
    edit(m, SHOP, "{/* An old fault", planted + "{/* An old fault")
    errors = """
        console.error("No \\x1b[31mprices");
        fetch("/api", { method: "POST" });
        setTimeout(() => null.basket);"""
    m.write({"src/main.jsx": m.read("src/main.jsx") + errors})

    found = pages.compare(m, preview)

    assert len(found.new) == 5 and all(each.startswith("/ at 375 px") for each in found.new), found
    for planted in ('<button id="close"', 'id="banner"', ": No prices", "basket", "POST /api: 404"):
        assert planted in " ".join(found.new)
    assert (found.seen, found.crashes, found.gone, found.unseen) == (["/"], [], [], [])
    phone, desktop = found.pictures
    assert size_of(phone.before) == (375, 667) and size_of(phone.after)[0] > 600
    assert size_of(desktop.after) == (1280, 800)
    assert Path(phone.before).read_bytes() != Path(phone.after).read_bytes()


def test_an_edited_old_fault_is_told_as_before_and_after_beside_the_persons_own_server(
    m, preview, outside
):
    url, asked = outside
    server = pages.start_own_server(m, preview)
    try:
        cache = m.root / "node_modules/.vite/deps/_metadata.json"
        wait_until(cache.exists)
        cached = cache.read_bytes()
        # The old button moves, and gets another generated class.
        edit(m, SHOP, "<button className={styles.menu}></button>", "")
        edit(m, SHOP, MORE, "<div><p>Fresh.</p><button className={styles.more}></button></div>")
        edit(m, "src/shop.module.css", ".menu", ".more")
        # Vite finds this package only once the page runs, and then rebuilds its cache and reloads.
        m.write({"src/late.js": 'import "react-dom/server";'})
        late = 'const late = "/src/late.js";\nimport(/* @vite-ignore */ late);\n'
        requests = f'fetch("{url}/rates").then((r) => r.json());\nnew WebSocket("ws{url[4:]}");\n'
        m.write({"src/main.jsx": "\n\n" + m.read("src/main.jsx") + late + requests})
        tags = f'<script async src="{url}/a.js"></script><link rel="stylesheet" href="{url}/a.css">'
        edit(m, "index.html", "</head>", tags + "</head>")

        found = pages.compare(m, preview)

        # Had the person's server been asked, both trees would show the same button.
        [moved], [old] = found.new, found.gone
        assert "_more_" in moved and "_menu_" in old
        assert (found.seen, found.crashes) == (["/"], [])
        assert (asked, cache.read_bytes()) == ([], cached)
        assert urlopen(preview["url"]).status == 200
    finally:
        os.killpg(server.pid, signal.SIGKILL)


def test_a_build_error_and_a_blank_page_are_crashes(m, preview):
    m.commit({"help.html": PLAIN_PAGE.format("help"), "help.js": 'main.textContent = "Help";'})
    edit(m, SHOP, "const [count", "undefined.price;\n  const [count")
    m.write({"help.js": 'import "./missing.js";'})

    found = pages.compare(m, preview, "/help.html")

    home, help_page = found.crashes
    assert "an uncaught exception leaves it blank" in home and "price" in home
    assert "does not build" in help_page and "missing.js" in help_page
    assert (found.new, found.unseen) == ([], [])


def test_a_script_about_a_click_exits_42_and_after_the_fix_0(m):
    preview = pages.set_up_app(m, context="web app")
    shop = f"web app/{SHOP}"
    edit(m, shop, pages.GOOD_CLICK, pages.BAD_CLICK)
    assert pages.run_script(m, preview, pages.CLICK_SCRIPT) == [42, "2 in the cart\n"]
    edit(m, shop, pages.BAD_CLICK, pages.GOOD_CLICK)
    assert pages.run_script(m, preview, pages.CLICK_SCRIPT) == [0, "1 in the cart\n"]
    assert m.processes() == {}
