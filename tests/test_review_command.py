import json
import signal

import pytest

from support.answers import BUGGY, FIXED, answer, finding
from support.gate import Gate
from support.machine import NPM, STATE, wait_until
from support.model import shell
from support.promises import belongings
from support.screen import Screen


@pytest.fixture
def m(quick):
    return quick


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("scope", "files"),
    [
        ([], ["loose", "staged"]),
        (["--staged"], ["staged"]),
        (["--commit", "HEAD~1"], ["first"]),
        (["--commit", "main~1"], ["shop.py"]),
        (["--base", "main"], ["first", "loose", "second", "staged"]),
        (["--base", "main", "--commit", "HEAD"], ["first", "second"]),
    ],
)
def test_each_scope_chooses_its_change_and_touches_nothing(m, scope, files):
    m.git("branch", "feature")
    m.commit({"only_on_main": "a\n"})
    m.git("checkout", "-q", "feature")
    m.commit({"first": "a\n"})
    m.commit({"second": "b\n"})
    m.write({"staged": "c\n", "loose": "d\n"})
    m.git("add", "staged")
    before = belongings(m.root)
    assert m.json("review", *scope, "--task", "THE INTENT", code=0)["files"] == files
    assert "THE INTENT" in m.prompts[0]
    assert belongings(m.root) == before and not m.has(".claude") and not m.has("reviews")


@pytest.mark.codex
def test_the_reviewer_sees_the_tree_under_review_and_checks_run_on_it(m):
    m.write({"shop.py": BUGGY})
    m.git("add", "-A")
    m.write({"shop.py": FIXED})
    m.reviewer(
        lambda r: shell("cat '" + r.prompt.split("read-only: ")[1].split("\n")[0] + "/shop.py'")
    )
    report = m.json("review", "--staged", "--check", "! grep max shop.py", code=0)
    assert BUGGY in m.model.codex_requests[-1].news
    assert (report["verdict"], report["verification"]) == ("passed", "verified")


def test_running_it_again_is_a_rereview_with_the_same_ids_or_costs_nothing(m):
    m.git("checkout", "-qb", "feature")
    m.commit({"shop.py": BUGGY})
    m.reviewer(answer(finding()), answer(rule={"REV-001": "resolved"}))
    first = m.json("review", "--base", "main", code=1)
    assert m.json("review", "--base", "main", code=1)["findings"] == first["findings"]
    m.commit({"shop.py": FIXED})
    second = m.json("review", "--base", "main", code=0)
    assert (second["id"], second["findings"][0]["status"]) == (first["id"], "resolved")
    assert m.lenses == ["change", "rereview"]


def test_it_disturbs_no_live_loop(m):
    m.to_first_block()
    state = m.read(STATE)
    m.cli("review")
    assert m.read(STATE) == state and "reminder 1" in m.blocked()


def test_no_change_is_exit_0_and_usage_errors_are_exit_2(m):
    assert m.json("review", code=0)["verdict"] == "nothing_to_review" and not m.prompts
    assert "review-loop review --base" in m.cli("review").stdout
    assert "Give one" in m.refused("review", "--staged", "--base", "main")
    assert "knows no commit" in m.refused("review", "--base=--output=x")
    assert "--post needs --pr" in m.refused("review", "--post")
    assert "review-loop review" in m.refused("reveiw")
    assert "Examples:" in m.cli("--help").stdout and "Examples:" in m.cli("review", "-h").stdout


@pytest.mark.codex
def test_with_no_reviewer_the_checks_and_triage_still_run(m):
    m.use("codex", None)
    m.write({".env": "A=1\n"})
    report = m.json("review", "--check", "true", code=3)
    assert (report["verdict"], report["checks"][0]["result"]) == ("not_reviewed", "pass")
    assert (
        report["triage"] == [{"file": ".env", "kind": "keys"}] and "npm install" in report["reason"]
    )


def test_its_own_output_files_are_no_part_of_the_change(m):
    m.write({"shop.py": BUGGY})
    m.run("bash", "-c", '"$0" review --format json > out.json 2> progress.txt', m.program)
    assert json.loads(m.read("out.json"))["files"] == ["shop.py"]
    assert "[change] started" in m.read("progress.txt") and "\x1b" not in m.read("progress.txt")


@pytest.mark.parametrize("no_colour", ["", "1"])
def test_a_terminal_shows_live_progress_code_and_colour(m, no_colour):
    gate = Gate(answer(finding()))
    m.reviewer(gate)
    m.write({"shop.py": BUGGY})
    with Screen(
        m, "env", f"NO_COLOR={no_colour}", "sh", "-c", '"$0" review; sleep 60', m.program
    ) as screen:
        screen.wait_for("running: change 1s")
        gate.open()
        screen.wait_for("Next: fix what blocks")
        assert "running:" not in screen.text()
        assert "shop.py:6" in screen.text() and "5 def mean(prices):" in screen.text()
        assert ("\x1b[31m" in screen.text("-e")) == (not no_colour)


def test_ctrl_c_leaves_no_process_or_scratch_behind(m):
    gate = Gate()
    m.reviewer(gate)
    m.write({"shop.py": BUGGY})
    review = m.spawn(m.program, "review", "--check", "sleep 600")
    gate.reached()
    review.send_signal(signal.SIGINT)
    assert review.wait() == 130
    wait_until(lambda: not m.processes())
    assert not list((m.top / "tmp").glob("review-loop-*"))
    assert m.json("review", code=0)["rounds"] == 1


def test_sarif_is_valid_and_its_fingerprints_survive_moved_lines(m):
    claims = [
        finding(problem="Use {0} or [a](1)."),
        finding(title="No docs", file=None, severity="low"),
    ]
    m.reviewer(answer(*claims), answer(finding(title="Reworded")))
    m.write({"shop.py": BUGGY})
    m.write(
        {
            m.top / "out.sarif": m.cli(
                "review", "--check", "false", "--format", "sarif", code=1
            ).stdout
        }
    )
    validator = next(NPM.glob("@microsoft/sarif-multitool-*/Sarif.Multitool"))
    checked = m.run(
        validator,
        "validate",
        m.top / "out.sarif",
        env={"DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1"},
    ).stdout
    assert "1 files scanned" in checked and ": error " not in checked, checked
    m.write({"shop.py": "\n" * 10 + BUGGY})
    m.git("add", "-A")
    moved = json.loads(m.cli("review", "--staged", "--format", "sarif", code=1).stdout)
    before, after = (
        log["runs"][0]["results"][0] for log in (json.loads(m.read(m.top / "out.sarif")), moved)
    )
    assert before["partialFingerprints"] == after["partialFingerprints"]
    assert after["locations"][0]["physicalLocation"]["region"] == {"startLine": 16}


@pytest.mark.codex
def test_doctor_finds_no_fault_on_a_sound_machine(installed):
    states = {row["name"]: row["state"] for row in installed.json("doctor", code=0)}
    assert [states[name] for name in ("python", "git", "jq", "reviewer", "sandbox", "install")] == [
        "ok"
    ] * 6


@pytest.mark.codex
def test_doctor_gives_a_remedy_for_each_fault(m):
    for program in ("codex", "jq", "git"):
        m.use(program, None)
    m.write({".review-loop.json": '{"round": 1}'})
    told = m.cli("doctor", code=1).stdout
    remedies = (
        "npm install -g @openai/codex",
        "does without it",
        "Install git",
        '"rounds"',
        "claude plugin install",
    )
    assert all(remedy in told for remedy in remedies)


def test_from_a_subfolder_a_place_opens_from_there_and_json_keeps_the_roots_path(m):
    m.write({"shop.py": BUGGY, "sub/new.py": "new = 1\n"})
    m.reviewer(answer(finding()))
    assert "  ../shop.py:6 " in m.cli("review", cwd="sub", code=1).stdout
    assert m.json("show", cwd="sub")["findings"][0]["file"] == "shop.py"
