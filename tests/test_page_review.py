"""The browser inside a loop, on a real Vite app in real Chromium."""

import re

import pytest

from support import pages
from support.answers import answer, by_lens, finding
from support.pages import BAD_CLICK, CLICK_SCRIPT, GOOD_CLICK, MORE, edit

SHOP = pages.HOME_PAGE["vite"]


def start(m, *options):
    m.settings(preview=pages.set_up_app(m))
    return m.start(*options)


@pytest.mark.heavy
def test_the_ux_lens_sees_what_is_new_and_a_click_is_reproduced_and_proven(m):
    wrong = finding(
        title="One click adds two", file=SHOP, quote=BAD_CLICK, reproduction=CLICK_SCRIPT
    )
    m.model.codex = by_lens(ux=answer(wrong), rereview=answer(rule={"REV-001": "resolved"}))
    start(m, "--trust")
    edit(m, SHOP, MORE, pages.UNLABELLED_BUTTON + pages.WIDE_BANNER)
    edit(m, SHOP, GOOD_CLICK, BAD_CLICK)
    assert "worked before this change" in m.round()
    report = m.report()
    assert len(report["pages"]["problems"]) == 2
    [ux] = [request for request in m.model.codex_requests if "# Your lens: ux" in request.text]
    assert all(problem in ux.text for problem in report["pages"]["problems"])
    assert ux.text.count("data:image/png;base64,") == 4 and "PREVIEW_PAGE" in ux.text
    shown = re.findall(r"!\[.*\]\((.*)\)", m.read(report["report_file"]))
    assert [(m.root / "reviews" / path).exists() for path in shown] == [True] * 4
    edit(m, SHOP, BAD_CLICK, GOOD_CLICK)
    m.round("REV-001: fixed")
    message = m.let_go()
    assert (
        "1 fixed and proven" in message
        and "Browser: 1 page seen, 2 new or changed problems." in message
    )


def test_with_no_browser_the_code_review_goes_on_and_the_remedy_is_told(quick):
    m = quick
    m.settings(preview={"command": "npm run dev", "url": "http://localhost:5173"})
    m.start("--trust")
    m.write({"index.html": "<p>Hello</p>\n"})
    m.round()
    message = m.let_go()
    assert "Passed" in message and "init --browser" in message
    assert not m.report()["pages"]["seen"]


@pytest.mark.parametrize(
    ("options", "name"),
    [((), "index.html"), (("--trust",), "api.py")],
    ids=["unaccepted", "no page"],
)
def test_no_browser_starts_unless_it_is_accepted_and_an_interface_file_changed(
    quick, options, name
):
    quick.settings(preview={"command": "npm run dev", "url": "http://localhost:5173"})
    quick.start(*options)
    quick.write({name: "new\n"})
    assert "[browser]" not in quick.round() and quick.report()["pages"] is None
