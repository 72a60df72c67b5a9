"""A page behind a login, whose change needs a migration, in real Chromium."""

import shutil

import pytest

from support import pages
from support.answers import answer, by_lens, finding

pytestmark = pytest.mark.heavy
TEMPLATE = "templates/account.html"
WRONG, RIGHT = "<p>-{points} points</p>", "<p>{points} points</p>"
MIGRATION = {"migrations/2.sql": "ALTER TABLE users ADD points DEFAULT 7;"}
PREVIEW = {"command": "python3 manage.py serve", "url": "http://127.0.0.1:4517"}
SIGNED_IN = {**PREVIEW, "pages": ["/account"], "login": "python3 manage.py login"}
SCRIPT = """node - <<'JS'
require(process.env.PREVIEW_PAGE)("/account", async (page) => {
  return (await page.getByText("points").innerText()) === "7 points" ? 0 : 42;
});
JS
"""


def set_up(m, **settings):
    pages.give_browser(m)
    shutil.copytree(pages.APPS / "accounts", m.root, dirs_exist_ok=True)
    m.write({".gitignore": "dev.db\n"})
    m.run("python3", "manage.py", "migrate")
    m.settings(**settings)
    m.cli("init")


def page(line):
    return {TEMPLATE: f"<h1>{{name}}</h1>\n{line}\n"}


def preview_of(report):
    [check] = report["checks"]
    return check["result"]


def test_a_signed_in_page_with_a_migration_is_seen_and_its_fix_is_proven(m):
    set_up(m, prepare="python3 manage.py migrate", preview=SIGNED_IN)
    database = m.read("dev.db")
    wrong = finding(title="Points are negative", file=TEMPLATE, quote=WRONG, reproduction=SCRIPT)
    m.model.codex = by_lens(ux=answer(wrong), rereview=answer(rule={"REV-001": "resolved"}))
    m.start()
    m.write({**MIGRATION, **page(WRONG)})
    m.round()

    report = m.report()
    assert (report["pages"]["seen"], report["pages"]["unseen"]) == (["/account"], [])
    assert preview_of(report) == "pass"
    [ux] = [request for request in m.model.codex_requests if "# Your lens: ux" in request.text]
    assert ux.text.count("data:image/png;base64,") == 4 and "test user signed in" in ux.text
    m.write(page(RIGHT))
    m.round("REV-001: fixed")
    assert "1 fixed and proven" in m.let_go()
    assert m.read("dev.db") == database


def test_with_no_login_the_form_is_named_for_what_it_is_and_the_preview_does_not_pass(quick):
    set_up(quick, preview={**PREVIEW, "pages": ["/account"]})
    quick.write(page("<p>Welcome</p>"))
    report = quick.json("review")
    assert preview_of(report) == "unverified"
    shown = {picture["page"] for picture in report["pages"]["pictures"]}
    assert shown == set(report["pages"]["seen"]) == {"a sign-in page at /enter"}
    assert "Not seen: /account" in report["pages"]["unseen"][0]


def test_a_page_that_now_crashes_blocks_and_has_one_account(quick):
    set_up(quick, preview=SIGNED_IN)
    quick.write(page(RIGHT))
    shown = quick.cli("review", code=1).stdout
    assert "no problem there" not in shown
    report = quick.report()
    assert (preview_of(report), report["verdict"]) == ("fail", "changes_needed")
    [problem] = report["pages"]["problems"]
    assert "no such column" in problem and "no such column" in "".join(quick.prompts)
