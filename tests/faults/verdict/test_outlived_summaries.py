"""What was seen of one tree says nothing of another."""

import pytest

from support.answers import BUGGY, FIXED, REPRODUCTION, answer, by_lens, finding
from support.machine import RUNNER, wait_until
from support.markers import must_not_pass, must_not_verify
from support.model import Fail

BAD = "a = 1\nb = 2  # BUG_one\n"
GOOD = "a = 1\nb = 3\n"
PADDING = "// padding\n" * 10


def reviewed(m, files, message="Done."):
    m.write(files)
    m.round(message, code=None)
    return m.report()


@pytest.mark.sweep
@pytest.mark.parametrize("options", [["--from", "review"], ["--depth", "deep"], []])
def test_going_back_to_a_rejected_tree_brings_its_blocker_back(m, options):
    m.start()
    reviewed(m, {"app.py": BAD})
    assert reviewed(m, {"app.py": GOOD})["verdict"] == "passed"
    m.let_go()
    m.resume(*options)
    must_not_pass(reviewed(m, {"app.py": BAD}))


def test_an_unread_file_is_not_cleared_by_reading_a_later_edit(m):
    text = f"// \0\n{PADDING}// BUG_one\n{PADDING}"
    m.start()
    must_not_pass(reviewed(m, {"app.js": text, "ok.py": GOOD}), "not_reviewed")
    must_not_pass(reviewed(m, {"app.js": text + "more()\n"}), "not_reviewed")
    must_not_pass(reviewed(m, {"app.js": text.replace("\0", "")}))


@pytest.mark.sweep
@pytest.mark.parametrize(("text", "verdict"), [(GOOD, "passed"), (BAD, "changes_needed")])
def test_a_utf16_file_is_read_once_it_is_saved_as_utf8(m, text, verdict):
    m.start()
    must_not_pass(reviewed(m, {"app.py": text.encode("utf-16")}), "not_reviewed")
    assert reviewed(m, {"app.py": text})["verdict"] == verdict


def test_a_criterion_that_was_met_is_asked_about_again(m):
    m.reviewer(answer(criteria={"AC-1": "met"}))
    m.start("--check", "true", task="Do it.\n\nAcceptance criteria:\n- b is 3")
    assert reviewed(m, {"app.py": GOOD})["verification"] == "verified"
    report = reviewed(m, {"app.py": "b = 4\n"})
    must_not_verify(report)
    assert report["criteria"][0]["state"] == "unverified" and "AC-1: b is 3" in m.prompts[1]


def test_an_edit_before_a_cancel_is_not_verified(m):
    m.first_round("--check", "true")
    m.write({"shop.py": FIXED})
    must_not_verify(m.json("cancel"))


@pytest.mark.sweep
@pytest.mark.parametrize("line", ["b = 9  # GRAVE_one", "b = 9  # BUG_one"])
def test_a_dismissal_ends_when_its_line_is_rewritten(m, line):
    m.start()
    reviewed(m, {"app.py": BAD})
    m.cli("dismiss", "REV-001", "fine")
    must_not_pass(reviewed(m, {"app.py": f"a = 1\n{line}\n"}))


def test_a_dismissal_never_covers_a_graver_claim_on_the_same_code(m):
    m.reviewer(answer(finding()), answer(finding(severity="critical")))
    m.first_round()
    m.cli("dismiss", "REV-001", "fine")
    must_not_pass(reviewed(m, {"more.py": GOOD}))


def test_a_dismissal_does_not_cover_a_like_defect_elsewhere_in_the_file(m):
    def injection(name):
        return finding(
            title=f"SQL injection in get_{name}",
            caused_by_fix=True,
            file="db.py",
            quote=f"run(f'{name} {{id}}')",
        )

    text = f"run(f'user {{id}}')\n{PADDING}run(f'order {{id}}')\n"
    m.reviewer(answer(injection("user")), answer(injection("order")), answer(injection("order")))
    m.start()
    reviewed(m, {"db.py": text})
    m.cli("dismiss", "REV-001", "that id is a number")
    must_not_pass(reviewed(m, {"db.py": text + "# more\n"}))
    must_not_pass(m.json("review"))


def test_a_dismissal_between_two_loops_holds_until_its_code_changes(m):
    m.write({"app.py": BAD})
    m.start("--rounds", "1", task="")
    m.round()
    m.let_go()
    m.cli("dismiss", "REV-001", "fine")
    m.write({"app.py": PADDING + "\n" * 5 + BAD})
    for padding in ("", "\n" * 5):
        m.write({"app.py": BAD, "more.py": GOOD + padding})
        m.start(task="")
        m.round()
        assert "1 dismissed" in m.let_go()
    m.write({"app.py": BAD.replace("2", "3")})
    must_not_pass(m.json("review"))


def test_every_lenss_script_is_heard_and_any_42_blocks(m):
    m.model.codex = by_lens(
        change=answer(finding(reproduction="exit 0")),
        design=answer(finding(reproduction=REPRODUCTION)),
    )
    m.write({"shop.py": BUGGY})
    report = m.json("review", "--depth", "deep")
    must_not_pass(report)
    assert [each["evidence"] for each in report["findings"]] == ["reproduced"]


def test_a_script_runs_on_the_reviewed_tree_whatever_is_edited_meanwhile(m):
    def edit_and_answer(_):
        m.write({"shop.py": FIXED})
        return answer(finding(reproduction=REPRODUCTION))

    m.reviewer(edit_and_answer)
    m.first_round()
    m.write({"shop.py": BUGGY})
    must_not_pass(m.report())
    assert m.report()["findings"][0]["evidence"] == "reproduced"


def test_a_tree_that_was_mended_only_while_its_check_ran_is_not_verified(m):
    def meet(name):
        return f"touch ~/{name}; until [ -e ~/{name}-done ]; do sleep 0.05; done"

    m.to_first_block("--check", f"{meet('one')}; grep -q max shop.py && {{ {meet('two')}; }}")
    runner = m.spawn(*RUNNER.split())
    for name, text in (("one", FIXED), ("two", BUGGY)):
        wait_until((m.home / name).exists)
        m.write({"shop.py": text, m.home / f"{name}-done": ""})
    runner.communicate()
    must_not_verify(m.report(), "failed")


def test_an_optional_lens_that_fails_is_named_and_fails_nothing_else(m):
    m.model.codex = by_lens(design=Fail(500))
    m.first_round("--depth", "deep")
    assert m.report()["verdict"] == "passed"
    assert "design" in m.report()["skipped"][0]["reason"]
