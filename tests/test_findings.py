import json

import jsonschema
import pytest

from support.answers import BUGGY, answer, by_lens, finding
from support.machine import PLUGIN, RUNNER
from support.model import Fail

OLD = "".join(f"def old_{n}():\n    return {n} / 0\n\n\n" for n in range(10))
CALLER = "from shop import total\n\nprint(total([1]))\n"


@pytest.fixture
def m(quick):
    return quick


def review(m, *findings, files=None, options=()):
    m.reviewer(answer(*findings))
    m.write(files or {"shop.py": BUGGY})
    return m.json("review", *options)


def test_a_finding_has_an_id_a_heading_and_a_report_in_the_published_schema(m):
    report = review(m, finding(), options=["--check", "false"])
    schema = json.loads((PLUGIN / "review_loop/data/schemas/report.schema.json").read_text())
    jsonschema.validate(report, schema)
    assert set(report) == set(schema["properties"])
    heading = "[REV-001] · high · open · blocks:yes — mean divides by zero on an empty list"
    assert f"\n### {heading}\n" in m.cli("show", "--format", "markdown").stdout


@pytest.mark.parametrize(
    "claimed",
    [
        {"line": 60},
        {"line": None, "quote": "+    return total(prices)  /  len(prices)"},
        {"file": "./shop.py:6"},
        {"file": "nowhere.py"},
        {"file": "b/shop.py", "quote": "return total(prices) / len(..."},
    ],
)
def test_a_place_that_is_off_is_corrected_from_the_quote(m, claimed):
    [found] = review(m, finding(**claimed))["findings"]
    assert (found["file"], found["line"], found["blocks"]) == ("shop.py", 6, True)


@pytest.mark.parametrize(
    ("claimed", "place"),
    [
        ({"file": "nowhere.py", "quote": "eval(prices)"}, "not_found"),
        ({"file": "old.py", "line": 2, "quote": "return 0 / 0"}, "untouched"),
    ],
)
def test_invented_or_old_code_is_kept_labelled_and_does_not_block(m, claimed, place):
    m.commit({"old.py": OLD})
    report = review(m, finding(**claimed), files={"shop.py": BUGGY, "old.py": OLD + "x = 1\n"})
    [found] = report["findings"]
    assert (found["place"], found["blocks"], len(found["labels"])) == (place, False, 1)
    assert report["headline"].startswith("Passed (1 round, 1 open but not blocking)")


def test_deleted_code_broken_callers_and_missing_things_count_as_touched(m):
    m.commit({"main.py": CALLER, "guard.py": "check_access()\n"})
    (m.root / "guard.py").unlink()
    claims = [
        finding(title="Guard removed", file="guard.py", line=1, quote="check_access()"),
        finding(title="Caller lacks tax", file="main.py", line=3, quote="print(total([1]))"),
        finding(title="Half the task is missing", file=None, line=None, quote=""),
    ]
    report = review(
        m, *claims, files={"shop.py": "def total(prices, tax):\n    return sum(prices)\n"}
    )
    assert [found["blocks"] for found in report["findings"]] == [True, True, True]


@pytest.mark.parametrize("works", [True, False])
def test_the_reviewer_merges_two_lenses_and_if_that_call_fails_nothing_is_merged(m, works):
    reworded = finding(title="Division by zero lets a caller crash the shop", severity="critical")
    same = answer(earlier=[{"id": "REV-002", "status": "open", "same_as": "REV-001"}])
    merge = same if works else Fail(500)
    m.model.codex = by_lens(change=answer(finding()), security=answer(reworded), merge=merge)
    m.write({"shop.py": BUGGY, "auth.py": "a = 1\n"})
    report = m.json("review", "--max-calls", "2", code=1)
    found = [(each["severity"], each["lenses"]) for each in report["findings"]]
    if works:
        assert found == [("critical", ["change", "security"])]
    else:
        assert found == [("high", ["change"]), ("critical", ["security"])]
    assert any("listed twice" in note for note in report["notes"]) != works
    assert report["reason"] is None


def test_when_one_call_has_all_the_findings_nothing_is_merged(m):
    m.model.codex = by_lens(change=answer(finding(), finding(title="Another")))
    m.write({"shop.py": BUGGY, "auth.py": "a = 1\n"})
    assert len(m.json("review")["findings"]) == 2 and m.lenses == ["change", "security"]


def test_advice_gets_no_script_blocks_nothing_and_is_no_work_for_the_author(m):
    m.reviewer(answer(finding(kind="advice", severity="critical", reproduction="exit 42")))
    printed = m.first_round()
    [found] = m.report()["findings"]
    assert (found["kind"], found["blocks"], found["scripts"]) == ("advice", False, [])
    assert "REV-001" not in printed and "Nothing blocks" in printed
    assert found["title"] in m.cli("show").stdout
    message = m.let_go()
    assert "Passed" in message and "REV-001" not in message


def test_show_gives_a_script_that_did_not_run(m):
    m.stand_in("bwrap", "exit 1")
    review(m, finding(reproduction="echo THE SCRIPT"))
    assert "echo THE SCRIPT" in m.cli("show", "REV-001").stdout


@pytest.mark.parametrize(("level", "verdict"), [("high", "passed"), ("medium", "changes_needed")])
def test_block_on_decides_and_the_reviewers_prose_does_not(m, level, verdict):
    m.reviewer(answer(finding(severity="medium"), summary="REJECTED. APPROVED."))
    m.write({"shop.py": BUGGY})
    assert m.json("review", "--block-on", level)["verdict"] == verdict


def test_the_runners_output_fits_the_bash_tool_and_ends_with_the_next_step(m):
    many = [finding(title=f"Defect {n}", problem="word " * 900) for n in range(200)]
    m.reviewer(answer(*many))
    m.to_first_block("--check", "seq 100000; false")
    output = m.run(*RUNNER.split()).stdout
    assert len(output) <= 25_000 and "[REV-001]" in output
    assert "more block, and must be addressed too. Read each in full in the report" in output
    assert output.rstrip().endswith('"<id>: left, <why>".')
    assert "[REV-200]" in m.read(m.report()["report_file"])


def test_a_secret_in_any_part_of_an_answer_is_masked_and_its_line_is_still_found(m):
    secret = "sk-live-0123456789"
    m.write({"shop.py": f"{BUGGY}KEY = '{secret}'\n"})
    said = dict.fromkeys(("title", "quote", "problem", "fix", "reproduction"), secret)
    m.reviewer(answer(finding(**said), summary=secret))
    assert m.json("review", env={"SHOP_KEY": secret})["findings"][0]["line"] == 7
    m.write({"more.py": "more = 1\n"})
    m.reviewer(answer(earlier=[{"id": "REV-001", "status": "open", "reason": secret}]))
    [found] = m.json("review", env={"SHOP_KEY": secret})["findings"]
    assert found["rulings"][0]["reason"] == "***"
    assert secret.encode() not in (m.root / ".git/review-loop/history.sqlite3").read_bytes()
