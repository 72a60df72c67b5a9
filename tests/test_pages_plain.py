"""What the page review says when it cannot see, on a server that costs nothing to start."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import pages
from support.machine import wait_until

COPY = {"REVIEW_LOOP_WORKSPACE": "copy"}
SERVER = """const fs = require("fs");
require("http").createServer((request, response) => {
  const answers = JSON.parse(fs.readFileSync("answers.json"));
  const [status, text] = answers[request.url.split("?")[0]] ?? [404, "Not here"];
  if (status === 500) console.error(text);
  const headers = status === 302 ? { location: text } : { "content-type": "text/html" };
  response.writeHead(status, headers);
  response.end(`<!doctype html><html lang="en"><title>Shop</title><main><h1>${text}</h1></main>`);
}).listen(process.argv[2], "127.0.0.1");
"""
HOME = {"/": [200, "Shop"]}


def answers(**more):
    paths = {f"/{name}": answer for name, answer in more.items()}
    return {"answers.json": json.dumps({**HOME, **paths})}


@pytest.fixture
def preview(m):
    pages.give_browser(m)
    m.commit({"server.js": SERVER, **answers()})
    port = pages.free_port()
    return {"command": f"node server.js {port}", "url": f"http://127.0.0.1:{port}", "pages": []}


@pytest.mark.heavy
def test_what_only_a_first_load_shows_is_not_reported(m, preview):
    cold = """let loads = 0;
    require("http").createServer((request, response) => {
      response.writeHead(request.url === "/cart" && !loads++ ? 500 : 200);
      response.end("Cart");
    }).listen(process.argv[2], "127.0.0.1");"""
    m.commit({"server.js": cold.replace("loads = 0", "loads = 1")})
    m.write({"server.js": cold})
    found = pages.compare(m, preview, "/cart")
    assert (found.seen, found.crashes, found.new) == (["/cart"], [], [])


def test_no_layout_is_judged_without_its_styles_and_an_overflow_is_pictured(m, preview):
    link = '<link rel="stylesheet" href="https://{}.invalid/{}.css?v=1">'
    wide = '<p style="width: 700px">Wide</p>'
    bare = f"{link.format('cdn', 'bootstrap')}{wide}<button></button>"
    m.write(answers(bare=[200, bare], wide=[200, link.format("fonts", "inter") + wide]))

    found = pages.compare(m, preview, "/bare", "/wide")

    button, overflow = found.new
    assert button.startswith("/bare") and "button-name" in button
    assert overflow.startswith("/wide at 375 px: The page scrolls sideways")
    told = " ".join(found.unseen)
    assert "cdn.invalid/bootstrap.css." in told and "fonts.invalid/inter.css." in told
    assert "The layout of /bare was not judged" in told
    after = {(each.page, each.width): each.after for each in found.pictures if each.after}
    assert list(after) == [("/wide", 375), ("/wide", 1280)]
    assert pages.size_of(after["/wide", 375])[0] > 700


@pytest.mark.heavy
def test_a_server_error_is_masked_and_pages_that_cannot_be_asked_for_are_named(m, preview):
    m.commit(answers(cart=[200, "Cart"]))
    m.write({"app/items/[id]/page.jsx": "", **answers(cart=[500, "No cart a-secret-value"])})
    asked = ("/cart", "/orders/:id", "ftp://localhost/x")

    found = pages.compare(m, preview, *asked, env={"SHOP_TOKEN": "a-secret-value"})

    assert "No cart ***" in found.crashes[0]
    assert [sentence.split(". ")[0] for sentence in found.unseen] == [
        "Not seen: /orders/:id, /items/[id], for want of a parameter",
        "Not seen: ftp://localhost/x",
    ]


def test_a_login_that_fails_is_told_and_runs_no_script(m, preview):
    preview["login"] = "echo 'no such user' >&2; exit 1"
    code, output = pages.run_script(m, preview, "exit 0")
    assert code not in (0, 42) and "no such user" in output


@pytest.mark.heavy
def test_an_app_that_no_longer_starts_has_crashed_and_runs_no_script(m, preview):
    m.write({"server.js": 'throw new Error("no such shelf");'})
    (crash,) = pages.compare(m, preview).crashes
    assert "The app started before" in crash and "no such shelf" in crash

    code, output = pages.run_script(m, preview, "exit 42")
    assert code not in (0, 42)
    assert "no such shelf" in output


def test_a_script_gets_the_url_and_keeps_its_exit_code(m, preview):
    script = """echo "it's $PREVIEW_URL"; exit 7"""
    assert pages.run_script(m, preview, script) == [7, f"it's {preview['url']}\n"]
    assert f"$PREVIEW_URL ({preview['url']})" in pages.call(m, "script_guide", preview)


@pytest.mark.heavy
def test_a_crashed_page_proves_no_fix(m, preview):
    m.write(answers(cart=[500, "No cart"]))
    script = """node -e 'require(process.env.PREVIEW_PAGE)("/cart", () => 0)'"""
    code, output = pages.run_script(m, preview, script)
    assert code not in (0, 42)
    assert "proves nothing" in output


@pytest.mark.heavy
def test_a_copy_sees_the_page_and_reaches_no_other_port(m, preview):
    with socket.create_server(("127.0.0.1", 0)) as other:
        address = f"127.0.0.1:{other.getsockname()[1]}"
        calls = f'<script>fetch("http://{address}"); new WebSocket("ws://{address}")</script>'
        m.write(answers(cart=[200, f"Cart <button></button>{calls}"]))
        (problem,) = pages.compare(m, preview, "/cart", env=COPY).new
        assert "button-name" in problem
        other.setblocking(False)
        with pytest.raises(BlockingIOError):
            other.accept()
    assert m.processes() == {}


@pytest.mark.heavy
def test_a_copy_leaves_a_port_that_is_taken_and_runs_no_script(m, preview):
    preview["command"] = f"touch '{m.top}/started'"
    with socket.create_server(("127.0.0.1", int(preview["url"].rpartition(":")[2]))):
        found = pages.compare(m, preview, env=COPY)
        code, output = pages.run_script(m, preview, "exit 0", env=COPY)
    assert "That server was left alone" in found.unseen[0]
    assert (found.seen, found.crashes, found.is_whole) == ([], [], False)
    assert not (m.top / "started").exists()
    assert code not in (0, 42)
    assert "only in an overlay" in output
    assert pages.call(m, "script_guide", preview, env=COPY) == ""


@pytest.mark.heavy
def test_a_copy_does_not_mistake_a_server_that_takes_the_port_meanwhile(m, preview):
    marker = m.top / "started"
    with ThreadPoolExecutor(1) as pool:
        waiting = {**preview, "command": f"touch '{marker}'; sleep 100"}
        comparing = pool.submit(pages.compare, m, waiting, env=COPY)
        wait_until(marker.exists)
        m.spawn(*preview["command"].split())
        found = comparing.result()
    assert (found.seen, found.pictures) == ([], [])
    assert "Another server answers" in found.unseen[0]


@pytest.mark.parametrize(
    ("setting", "env", "said"),
    [
        ({}, {"REVIEW_LOOP_WORKSPACE": "none"}, "could not be run apart from your folder"),
        ({}, {"REVIEW_LOOP_BROWSER": "/no/chrome"}, "which is not a program"),
        ({"command": "true"}, {"REVIEW_LOOP_BROWSER": "false"}, "The browser did not run"),
        ({"context": ".."}, {}, "is not in the project"),
    ],
)
def test_what_keeps_every_page_from_view_is_told(m, preview, setting, env, said):
    found = pages.compare(m, {**preview, **setting}, env=env)
    assert (found.seen, found.crashes, found.is_whole) == ([], [], False)
    assert said in found.unseen[0]
