"""Only the reviewer, the person or a proven fix that the reviewer has ruled on closes a blocker."""

import json

import pytest

from support.answers import BUGGY, FIXED, REPRODUCTION, START, answer, finding
from support.markers import must_not_pass

QUERY = 'def orders(db, user, status):\n    return db.run("SELECT * WHERE status = " + status)\n'
ON_QUERY = {"file": "orders.py", "line": 2, "quote": "db.run("}
INJECTION = finding(title="SQL injection through status", problem="status is SQL.", **ON_QUERY)
EVERYONE = finding(title="Returns every user's orders", problem="status is all.", **ON_QUERY)


@pytest.fixture
def m(quick):
    return quick


def states(m):
    return [(found["title"], found["status"]) for found in m.report()["findings"]]


def test_a_script_on_a_stale_build_clears_nothing_while_the_reviewer_insists(m):
    m.commit({".gitignore": "dist/\n"})
    m.write({"dist/shop.py": FIXED})
    script = "cd dist && " + REPRODUCTION
    insists = {"id": "REV-001", "status": "open", "reason": "Read it.", "reproduction": script}
    m.reviewer(answer(finding(reproduction=script)), answer(earlier=[insists]))
    m.first_round("--check", "true")
    report = m.report()
    must_not_pass(report)
    assert m.lenses == ["change", "second_look"]
    assert report["findings"][0]["evidence"] == "not_reproduced"


def test_a_script_waits_for_the_check_that_writes_its_build(m):
    m.commit({".gitignore": "dist/\n"})
    m.write({"dist/shop.py": FIXED})
    m.reviewer(answer(finding(reproduction="cd dist && " + REPRODUCTION)))
    m.first_round("--check", "sleep 1; cp shop.py dist/")
    assert m.report()["findings"][0]["evidence"] == "reproduced"


def test_a_script_that_finds_no_such_file_refutes_nothing(m):
    m.commit({"cone/a.py": "", "far/shop.py": START})
    m.commit({"far/shop.py": BUGGY})
    m.git("sparse-checkout", "set", "cone")
    script = "[ -f far/shop.py ] || exit 0; exit 42"
    m.reviewer(answer(finding(file="far/shop.py", reproduction=script)))
    must_not_pass(m.json("review", "--commit", "HEAD"))


def test_a_rename_that_kills_a_lazy_script_is_no_fix_while_the_reviewer_is_silent(m):
    lazy = "python3 -c 'from shop import mean; mean([])' 2>&1 | grep -q ZeroDiv && exit 42; exit 0"
    m.reviewer(answer(finding(reproduction=lazy)))
    m.first_round()
    m.write({"shop.py": BUGGY.replace("mean", "average")})
    printed = m.round("REV-001: fixed")
    must_not_pass(m.report())
    assert m.report()["findings"][0]["status"] == "open" and "and proven" not in printed
    assert "has not ruled it fixed" in printed


@pytest.mark.parametrize("in_a_later_loop", [False, True])
def test_a_dismissal_covers_no_other_defect_on_its_line(m, in_a_later_loop):
    m.start()
    m.write({"orders.py": QUERY})
    m.reviewer(answer(INJECTION), answer({**EVERYONE, "caused_by_fix": True}))
    m.round()
    m.cli("dismiss", "REV-001", "status is an enum")
    if in_a_later_loop:
        m.let_go()
        m.start()
    m.write({"orders.py": QUERY + "\n" * 5 + "more = 1\n"})
    m.round()
    must_not_pass(m.report())
    assert states(m)[-1] == (EVERYONE["title"], "open")
    assert INJECTION["title"] in m.prompts[-1] and "status is an enum" in m.prompts[-1]


@pytest.mark.parametrize(("edit", "status"), [("user", "dismissed"), ("who", "open")])
def test_a_later_review_says_that_a_claim_is_one_that_was_dismissed(m, edit, status):
    def in_other_words(request):
        shown = [json.loads(line) for line in request.prompt.split("\n") if line[:5] == '{"id"']
        same_as = shown[0]["id"] if shown else None
        return answer({**INJECTION, "title": "A visitor's text is run", "same_as": same_as})

    m.start()
    m.write({"orders.py": QUERY})
    m.reviewer(answer(INJECTION), in_other_words)
    m.round()
    m.cli("dismiss", "REV-001", "status is an enum")
    m.let_go()
    m.write({"orders.py": "# Orders.\n" * 5 + QUERY.replace("user", edit)})
    m.cli("review", code=None)
    assert states(m) == [("A visitor's text is run", status)]


def test_a_dismissal_outlasts_the_fix_of_the_line_below_it(m):
    first = finding(title="One", file="app.py", line=1, quote="a = 1")
    second = finding(title="Two", file="app.py", line=2, quote="b = 2")
    m.reviewer(answer(first, second), answer(rule={"REV-002": "resolved"}))
    m.start()
    m.write({"app.py": "a = 1\nb = 2\n"})
    m.round()
    m.cli("dismiss", "REV-001", "it is meant")
    m.write({"app.py": "a = 1\nb = 3\n"})
    m.round("REV-002: fixed")
    assert states(m) == [("One", "dismissed"), ("Two", "resolved")]
    assert "Passed" in m.let_go()


def test_three_defects_in_the_same_words_are_each_fixed_at_the_first_try(m):
    def code(broken):
        bodies = ["sum(xs) / len(xs)" if n == broken else "0" for n in range(3)]
        return "".join(f"def mean_{n}(xs):\n    return {bodies[n]}\n\n\n" for n in range(3))

    def in_function(n):
        return finding(line=2 + 4 * n, quote="sum(xs) / len(xs)", caused_by_fix=True)

    m.start("--rounds", "5")
    for n in range(4):
        ruled = {f"REV-00{n}": "resolved"} if n else None
        m.reviewer(answer(*[in_function(n)] * (n < 3), rule=ruled))
        m.write({"shop.py": code(n)})
        m.round(f"REV-00{n}: fixed" if n else "Done.")
    assert [status for _, status in states(m)] == ["resolved"] * 3
    assert "Passed" in m.let_go()


@pytest.mark.parametrize("script", [REPRODUCTION, None], ids=["reproduced", "claimed"])
def test_a_late_high_finding_blocks_if_reproduced_and_is_in_the_headline_if_not(m, script):
    m.first_round()
    m.write({"more.py": "more = 1\n"})
    m.reviewer(answer(finding(reproduction=script)))
    m.round()
    report = m.report()
    assert report["verdict"] == ("changes_needed" if script else "passed")
    assert script or "REV-001" in report["headline"]


@pytest.mark.parametrize(
    ("files", "claim", "worked_before"),
    [
        ({"new/a.py": "x = 1 / 0\n"}, {"file": "new/a.py", "quote": "x = 1 / 0"}, False),
        ({"shop.py": BUGGY}, {}, False),
        ({"shop.py": START.replace("sum(", "max(")}, {"quote": "return max(prices)"}, True),
    ],
    ids=["a new folder", "a new function", "an old function"],
)
def test_only_code_that_was_there_is_said_to_have_worked_before(m, files, claim, worked_before):
    script = "[ -d new ] || grep -qE 'mean|max' shop.py || exit 0; exit 42"
    m.reviewer(answer(finding(reproduction=script, **claim)))
    m.write(files)
    [found] = m.json("review", code=1)["findings"]
    assert found["evidence"] == "reproduced"
    assert ("worked before this change" in found["labels"]) == worked_before
    assert (found["introduced_by"] == "change") == worked_before
