"""Four lenses give 50 findings of one large change. Each reader gets every defect, and once."""

import json

import pytest

from support import large_review
from support.answers import lens_of
from support.in_process import InProcessMachine
from support.large_review import ADVICE, DEFECTS, FILES
from support.machine import CHECKOUT, OLDEST_PYTHON
from support.screen import Screen

BLOCKERS = [defect for defect in DEFECTS if defect.severity in ("critical", "high")]


@pytest.fixture(scope="module")
def reviewed():
    """A loop after its first round, and what the runner printed for the author."""
    m = InProcessMachine(OLDEST_PYTHON)
    m.without_codex()
    m.model.codex = large_review.reviewer()
    m.start("--check", "seq 5000; echo the tests fail; false")
    m.write(FILES)
    yield m, m.round()
    m.close()


def titles(found):
    return {found["title"], *(wording.partition(": ")[0] for wording in found["also"])}


def test_the_fixture_is_what_it_says():
    assert sum(map(len, large_review.claims_by_lens().values())) == 50 and len(BLOCKERS) == 12
    assert sum(text.count("\n") for text in FILES.values()) >= 2000


def test_each_defect_is_one_finding_with_every_wording_place_and_script(reviewed):
    m, _ = reviewed
    assert m.lenses == ["change", "design", "merge", "security", "ux"]
    defects = [found for found in m.report()["findings"] if found["kind"] == "defect"]
    assert len(defects) == len(DEFECTS)
    for defect in DEFECTS:
        [found] = [each for each in defects if titles(each) == {c[-1] for c in defect.claims}]
        places = {(place["file"], place["line"]) for place in found["places"]}
        assert places == {(file, line) for _, file, line, _ in defect.claims}
        assert (found["severity"], found["blocks"]) == (defect.severity, defect in BLOCKERS)
        assert [each["exit_code"] for each in found["scripts"]] == [42] * bool(defect.fails)


def test_the_merge_call_has_no_diff(reviewed):
    m, _ = reviewed
    [merge] = [each.prompt for each in m.model.codex_requests if lens_of(each) == "merge"]
    assert "tax_in_region" not in merge and "SQL injection through status" in merge


def test_the_author_gets_every_blocker_whole_then_a_line_for_the_rest_then_the_log(reviewed):
    _, printed = reviewed
    assert len(printed) <= 25_000
    blockers, _, rest = printed.partition("These do not block.")
    for defect in BLOCKERS:
        assert defect.problem in blockers and f"Suggested fix: {defect.fix}" in blockers
    assert blockers.count("· blocks —") == 12 and "the tests fail" not in blockers
    lines, _, log = rest.partition("fails, and blocks")
    assert lines.count("[REV-") == 4 and "Suggested fix" not in rest and "the tests fail" in log
    assert not any(title in printed for *_, title in ADVICE) and "3 pieces of advice" in printed


def test_the_report_holds_the_advice_and_no_view_that_is_posted_does(reviewed):
    m, _ = reviewed
    page = m.read(m.report()["report_file"])
    advice = page.partition("## Advice")[2]
    assert all(title in advice for *_, title in ADVICE)
    results = json.loads(m.cli("show", "--format", "sarif").stdout)["runs"][0]["results"]
    assert len([each for each in results if each["ruleId"] != "check"]) == len(DEFECTS)


def test_an_id_that_was_merged_away_still_leads_to_its_finding(reviewed):
    m, _ = reviewed
    shown = {found["id"] for found in m.report()["findings"]}
    gone = next(id for n in range(1, 51) if (id := f"REV-{n:03}") not in shown)
    assert m.json("show", gone)["id"] in shown


def test_review_ends_on_one_screen_with_the_worst_first_the_verdict_and_the_next_step(quick):
    m = quick
    m.model.codex = large_review.reviewer()
    m.write(FILES)
    command = 'stty rows 24; "$0" review; echo PROMPT; sleep 60'
    with Screen(m, "sh", "-c", command, m.program, width=80) as screen:
        screen.wait_for("PROMPT")
        last = screen.text().split("\n")[-24:]
    index = [line for line in last if line.startswith("REV-")]
    worst_first = ["critical"] * 2 + ["high"] * 10 + ["medium"] * 3 + ["low"]
    assert [line.split()[1] for line in index] == worst_first, "\n".join(last)
    assert index[0].startswith("REV-001 critical reproduced orders.py:2 SQL injection")
    assert max(map(len, last)) <= 80 and last[last.index(index[12]) - 1] == "Not blocking:"
    ending = " ".join(last[last.index(index[-1]) :])
    assert "Changes needed" in ending and "/review-loop --continue --id" in ending

    shown = (CHECKOUT / "README.md").read_text()
    assert "\n".join(last[last.index("Blocking:") : -2]) in shown

    piped = m.cli("review", code=1).stdout
    assert len([line for line in piped.split("\n") if line.startswith("REV-")]) == len(DEFECTS)
    for noise in ("blocks:", "changes_needed", " tokens in", "Residual", m.report()["tree"][:12]):
        assert noise not in piped

    # The command that the screen gives does hand the findings to an agent.
    assert "stage resolve" in m.resume("--id", m.report()["id"])
