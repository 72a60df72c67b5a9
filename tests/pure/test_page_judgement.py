"""What counts as new, what as a crash, and what as not seen."""

import pytest

from review_loop.browser import drives_page
from review_loop.browser.comparing import Comparison
from review_loop.browser.visiting import AppRun, PageView, Visit
from review_loop.settings.parsing import is_loopback

REFUSED = "Error: connect ECONNREFUSED"
BUTTON, THROWN = ("accessibility", "<button>"), ("exception", "Bad")
SCRIPT = {"blocked": ("maps.js",), "blocked_scripts": ("maps.js",)}


def visit(*problems, page="/", output="", ended_app=False, **fields):
    fields = {"address": page, "problems": problems, **fields}
    return Visit(page, (PageView(375, **fields), PageView(1280, **fields)), output, ended_app)


def app(*visits):
    return AppRun(started=True, visits=visits)


def compared(start, now, lacks_migration=False):
    found = Comparison("URL", lacks_migration)
    found.compare([each.page for each in now.visits] or ["/"], start, now)
    return found


def details(sentences):
    return [sentence.partition(" px: ")[2] for sentence in sentences]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("At /a.js?t=1:4:2", "At /a.js?t=9:7:1"),
        ("No /assets/index-BxKaLmNo.js", "No /assets/index-C_3fw-zQ.js"),
        ("Class css-1a2b3c is bad", "Class css-zz9y8x is bad"),
    ],
)
def test_numbers_and_hashes_make_no_problem_new(before, after):
    found = compared(app(visit(("console", before))), app(visit(("console", after))))
    assert (found.new, found.gone, len(found.unchanged)) == ([], [], 1)


def test_problems_are_given_before_and_after_and_never_paired_by_likeness():
    old, edited = (("accessibility", f'<button class="{name}">') for name in ("menu", "more"))
    found = compared(app(visit(old, BUTTON)), app(visit(edited, BUTTON, BUTTON)))
    assert details(found.new) == [edited[1], "<button>"]
    assert (details(found.gone), details(found.unchanged)) == ([old[1]], ["<button>"])


def test_only_an_overflow_belongs_to_its_width():
    both = (BUTTON, ("overflow", "<p>"))
    before = Visit("/", (PageView(375, "/", problems=both), PageView(1280, "/")))
    [problem] = compared(app(before), app(visit(*both))).new
    assert problem.startswith("/ at 1280 px: The page scrolls sideways")


def test_a_new_page_is_not_blamed_for_the_layouts_old_fault():
    start = app(visit(BUTTON), visit(page="/new", status=404))
    found = compared(start, app(visit(BUTTON, ("accessibility", "own"), page="/new")))
    assert details(found.new) == ["own"]


@pytest.mark.parametrize(
    ("before", "after", "said"),
    [
        (visit(), visit(status=500), "server error"),
        (visit(), visit(build_error="Syntax"), "does not build"),
        (visit(), visit(THROWN, blank=True), "leaves it blank"),
        (visit(), visit(failure="reset", ended_app=True), "the server exits"),
        (visit(**SCRIPT), visit(THROWN, blank=True, **SCRIPT), "leaves it blank"),
        (visit(address="/login"), visit(status=500), "server error"),
    ],
)
def test_a_page_that_worked_and_now_crashes_blocks(before, after, said):
    [crash] = compared(app(before), app(after)).crashes
    assert said in crash


@pytest.mark.parametrize(
    ("before", "after", "said"),
    [
        (visit(), visit(blank=True), "is now blank"),
        (visit(status=404), visit(status=500), "did not load before the change, and now gives"),
        (visit(), visit(status=404), "loaded before the change, and now answers 404"),
        (visit(status=404), visit(status=404), "/ answers 404"),
        (visit(), visit(failure="timeout"), "did not load (timeout)"),
        (visit(), visit(status=500, output=REFUSED), "cannot reach"),
        (visit(), visit(THROWN, blank=True, **SCRIPT), "cannot reach (maps.js)"),
        (visit(), visit(blank=True, blocked=("api",)), "stays blank"),
        (visit(), visit(status=401), "a sign-in page at /."),
        (visit(), visit(address="/#/login"), "a sign-in page at /#/login"),
        (visit(), visit(address="/an?next=/", asks_for_password=True), "a sign-in page at /an."),
        (visit(), visit(asks_for_password=True), "a sign-in page at /."),
        (visit(), visit(address="http://localhost:1/", failure="blocked"), "leads out of the app"),
    ],
)
def test_any_other_page_that_does_not_load_neither_blocks_nor_passes(before, after, said):
    found = compared(app(before), app(after))
    assert (found.crashes, found.is_whole) == ([], False)
    assert said in " ".join(found.new + found.unseen)


def test_a_page_that_loads_is_named_for_what_it_shows():
    now = app(visit(address="/en/authors"), visit(page="/login", asks_for_password=True))
    found = compared(now, now)
    assert (found.seen, found.is_whole) == (["/en/authors", "/login"], True)


def test_a_migration_that_nothing_applied_is_no_crash():
    found = compared(app(visit()), app(visit(status=500)), lacks_migration=True)
    assert (found.crashes, found.is_whole) == ([], False)
    assert '"prepare"' in found.unseen[0]


@pytest.mark.parametrize(
    ("start", "now", "blocks"),
    [
        (app(), AppRun(exited=True, output="SyntaxError"), True),
        (app(), AppRun(exited=True, output=REFUSED), False),
        (app(), AppRun(output="Building"), False),
        (AppRun(exited=True), AppRun(exited=True, output="vite: not found"), False),
    ],
)
def test_an_app_blocks_only_when_it_started_before_and_now_fails(start, now, blocks):
    found = compared(start, now)
    [said] = found.crashes if blocks else found.unseen
    assert now.output in said and found.seen == []


def test_a_flood_of_problems_is_cut_to_size():
    found = compared(app(visit()), app(visit(*[("accessibility", "x\n" * 9000)] * 40)))
    assert [len(problem) < 700 for problem in found.new] == [True] * 6
    assert found.new[-1] == "/ has 35 more of this kind."


def test_only_a_plain_loopback_url_is_a_previews():
    good = ["http://localhost:3000", "https://127.0.0.1/app/", "http://[::1]:80"]
    bad = ["localhost:3000", "http://localhost.invalid", "http://localhost:1@a.invalid"]
    bad += ["http://localhost:99999", "http://localhost/?a", "http://localhost\n"]
    assert list(filter(is_loopback, good + bad)) == good


def test_a_script_drives_the_page_if_it_names_a_variable_of_ours():
    assert drives_page('curl "$PREVIEW_URL/cart"')
    assert drives_page("node -e 'require(process.env.PREVIEW_PAGE)'")
    assert not drives_page("VERCEL_PREVIEW_URL=x node test.js")
