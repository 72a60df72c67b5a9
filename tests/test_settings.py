import json

import jsonschema
import pytest

from support.answers import BUGGY
from support.machine import PLUGIN, STATE

PLAIN = '{\n  "rounds": 5,\n  "exclude": ["a//b", "/*c*/", "é,]"]\n}\n'


@pytest.mark.sweep
@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + PLAIN,
        PLAIN.replace("\n", "\r\n"),
        PLAIN.replace("5", "5.0"),
        PLAIN.encode("utf-16"),
        PLAIN.encode("utf-16-be"),
        PLAIN.replace("  ", "\xa0\xa0"),
        '// ours\n{"rounds": 5, /* five, "really" */ "exclude": ["a//b", "/*c*/", "é,]",], // x\n}',
    ],
    ids=[
        "bom",
        "crlf",
        "5.0",
        "utf-16",
        "utf-16 with no bom",
        "no-break spaces",
        "comments and commas",
    ],
)
def test_settings_as_people_save_them(quick, saved):
    quick.write({".review-loop.json": saved})
    assert "5 rounds" in quick.start()
    quick.write({"é,]": "a\n"})
    quick.round()
    assert quick.report()["skipped"] == [{"file": "é,]", "reason": "excluded by the settings"}]


@pytest.mark.parametrize(
    ("saved", "words"),
    [
        ('{"round": 2}', 'at round: unknown key; the nearest right name is "rounds"'),
        (
            '{"checks": [{"id": "a", "comand": "x"}]}',
            'at checks[0].comand: unknown key; the nearest right name is "command"',
        ),
        ('{"rounds": "2"}', "at rounds: expected integer, found string"),
        ('{"rounds": true}', "found boolean"),
        ('{"checks": [{"id": "a"}]}', '"command" is missing'),
        ('{"rounds": 1, "rounds": 2}', "twice"),
        ("{\n// x\n“rounds”: 2}", "line 3 column 1"),
        ("[]", "expected object"),
        (b'{"model": "caf\xe9"}', "Save it as UTF-8"),
        ('{"reviews_dir": "../out"}', "inside the project"),
        ('{"services": [{"command": "x"}]}', '"port" is missing'),
        ('{"services": [{"command": "x", "port": 1}, {"command": "y", "port": 1}]}', "this port"),
        ('{"checks": [{"id": "a", "command": "x", "report": "../r.xml"}]}', "inside the project"),
        ('{"reviewer": "command"}', "cannot name a reviewer program"),
        ('{"profiles": {"x": {"command": "evil"}}}', "cannot name a reviewer program"),
    ],
)
def test_bad_settings_are_refused_at_the_start_with_file_and_place(quick, saved, words):
    quick.write({".review-loop.json": saved})
    refusal = quick.refused("start", "task")
    assert words in refusal and ".review-loop.json" in refusal and not quick.has(STATE)


def test_settings_broken_in_mid_loop_change_nothing(quick):
    quick.settings(rounds=2)
    quick.start()
    quick.write({".review-loop.json": "{broken", "shop.py": BUGGY})
    assert "round 1 of 2" in quick.blocked()
    assert "Passed" in quick.runner()


def test_a_flag_beats_a_variable_beats_the_project_beats_the_person(quick):
    quick.own_settings(rounds=4)
    assert "4 rounds" in quick.start()
    quick.settings(rounds=5)
    assert "5 rounds" in quick.start()
    quick.env["REVIEW_LOOP_ROUNDS"] = "6"
    assert "6 rounds" in quick.start()
    assert "7 rounds" in quick.start("--rounds", "7")
    assert "REVIEW_LOOP_DEPTH" in quick.refused("review", env={"REVIEW_LOOP_DEPTH": "shallow"})


def test_reviews_dir_moves_the_report_and_keeps_it_out_of_git_status(quick):
    quick.settings(reviews_dir="docs/[old] reviews/")
    quick.first_round()
    assert "Report: docs/[old] reviews/review-" in quick.let_go()
    assert quick.git("status", "--porcelain") == "M shop.py"


@pytest.mark.parametrize("name", ["settings", "answer", "report"])
def test_the_published_schemas_are_valid(name):
    schema = json.loads((PLUGIN / f"review_loop/data/schemas/{name}.schema.json").read_text())
    jsonschema.Draft202012Validator.check_schema(schema)
    assert schema["title"] == f"review-loop {name}"


def test_init_accepts_uncommitted_settings_that_have_no_checks(quick):
    quick.write({".review-loop.json": '{"exclude": ["shop.py"]}', "shop.py": BUGGY})
    assert "review-loop init" in quick.json("review")["notes"][0]
    quick.cli("init")
    assert quick.json("review")["skipped"][0]["file"] == "shop.py"
