"""The page review of a real Next.js app, in real Chromium."""

import os
import signal
from urllib.request import urlopen

import pytest

from support import pages
from support.pages import MORE, edit

pytestmark = pytest.mark.heavy

SHOP, ABOUT = pages.HOME_PAGE["next"], "app/about/page.jsx"
MISMATCH = '<p>{typeof window === "undefined" ? "Closed" : "Open"}</p>'


@pytest.fixture
def preview(m):
    return pages.set_up_app(m, "next")


def test_planted_problems_are_reported_beside_those_that_are_gone(m, preview):
    edit(m, SHOP, MORE, MISMATCH + pages.UNLABELLED_BUTTON + pages.WIDE_BANNER)

    found = pages.compare(m, preview)

    # React draws the page again after the mismatch, and then spells the old button's style anew.
    # The reviewer gets it as both new and gone, and can see that it is one button.
    exception, overflow, old_button, button = found.new
    assert "(button-name)" in old_button and ["(button-name)" in x for x in found.gone] == [True]
    assert "Hydration failed" in exception and "+ Open - Closed" in exception
    assert '(button-name): <button id="close"' in button and 'id="banner"' in overflow
    assert (found.crashes, found.unseen) == ([], [])


def test_a_clean_change_reports_nothing_beside_the_persons_own_server(m, preview):
    edit(m, SHOP, MORE, MISMATCH + MORE)
    m.commit({})
    server = pages.start_own_server(m, preview)
    try:
        assert urlopen(preview["url"]).status == 200
        edit(m, SHOP, MISMATCH, f"<h2>Hours</h2><section>{MISMATCH}</section>")
        m.write({"app/(info)/help/page.jsx": m.read(ABOUT).replace("About", "Help")})

        found = pages.compare(m, preview)

        assert (found.seen, found.new, found.crashes) == (["/", "/help"], [], [])
        assert urlopen(preview["url"]).status == 200
    finally:
        os.killpg(server.pid, signal.SIGKILL)


def test_an_exception_on_either_side_is_a_crash_and_a_removed_page_is_not(m, preview):
    m.commit({"app/old/page.jsx": m.read(ABOUT)})
    m.git("rm", "-q", "app/old/page.jsx")
    edit(m, ABOUT, "  return (", '  throw new Error("no shop");\n  return (')
    edit(m, SHOP, "  return (", "  useEffect(() => null.price, []);\n  return (")
    edit(m, SHOP, "{ useState }", "{ useEffect, useState }")

    found = pages.compare(m, preview, "/about", "/old")

    home, about = found.crashes
    assert "uncaught exception" in home and "server error" in about and "no shop" in about
    assert found.new == []
    assert "/old loaded before the change, and now answers 404" in found.unseen[0]


def test_a_build_error_is_a_crash(m, preview):
    edit(m, SHOP, "</h1>", "</h2>")
    (crash,) = pages.compare(m, preview).crashes
    assert "does not build" in crash and "app/page.jsx" in crash


def test_a_script_about_a_click_exits_42_and_after_the_fix_0(m, preview):
    edit(m, SHOP, pages.GOOD_CLICK, pages.BAD_CLICK)
    assert pages.run_script(m, preview, pages.CLICK_SCRIPT)[0] == 42
    edit(m, SHOP, pages.BAD_CLICK, pages.GOOD_CLICK)
    assert pages.run_script(m, preview, pages.CLICK_SCRIPT)[0] == 0
