"""Each limit, just under and just over, with our own memory and processor time capped."""

import json

import pytest

from support.answers import BUGGY, answer_data, finding

KB, MB = 1024, 1024 * 1024
either_side = pytest.mark.parametrize("over", [0, 1], ids=["under", "over"])

pytestmark = pytest.mark.heavy


@pytest.fixture
def m(m):
    """The reviewer is a command, since Codex itself would not start under the caps."""
    m.write({m.home / "answer": json.dumps(answer_data())})
    m.own_settings(
        reviewer="command", command="cat > /dev/null; cat ~/answer", depth="quick", max_calls=50
    )
    python = (m.bin / "python3").resolve()
    m.stand_in("python3", f'ulimit -d {300 * KB}; ulimit -t 60; exec {python} "$@"')
    return m


def outcome(m, over, *args, words, code=2, **how):
    done = m.cli(*args, code=code if over else 0, **how)
    assert (words in done.stdout + done.stderr) == bool(over)


@either_side
def test_the_task(m, over):
    outcome(m, over, "start", "-", stdin="x" * (256 * KB + over), words="limit of 256 KB")


@either_side
def test_a_settings_file(m, over):
    m.write({".review-loop.json": "{}".ljust(256 * KB + over)})
    outcome(m, over, "start", "task", words="limit of 256 KB")


@either_side
def test_nesting_in_settings(m, over):
    depth = 31 + over
    m.write({".review-loop.json": '{"exclude": ' + "[" * depth + "]" * depth + "}"})
    assert ("limit of 32" if over else "expected string") in m.refused("start", "task")


@either_side
@pytest.mark.parametrize("is_committed", [False, True], ids=["loose", "committed"])
def test_one_file(m, over, is_committed):
    (m.commit if is_committed else m.write)(
        {"big.txt": ("x" * 127 + "\n") * (5 * MB // 128) + "x" * over}
    )
    outcome(m, over, "review", *["--commit", "HEAD"] * is_committed, words="limit of 5 MB", code=3)


@pytest.mark.heavy
@either_side
def test_files_in_a_change(m, over):
    m.write({"yarn.lock": "not counted", **{f"d/{n}": "a\n" for n in range(5000 + over)}})
    outcome(m, over, "review", words="limit of 5,000 files")


@either_side
def test_lines_in_a_change(m, over):
    m.write({"yarn.lock": "not counted\n", "a.py": "a = 1\n" * (100_000 + over)})
    outcome(m, over, "review", words="limit of 100,000 changed lines")


def test_a_change_over_the_limit_ends_a_loop_as_not_reviewed(m):
    m.start()
    m.write({"a.py": "a = 1\n" * 100_001})
    assert "Not reviewed. The loop could not go on: the change is over the limit" in m.let_go()


@either_side
def test_the_size_of_an_answer(m, over):
    m.write({"shop.py": BUGGY, m.home / "answer": json.dumps(answer_data()).ljust(2 * MB + over)})
    outcome(m, over, "review", words="limit of 2 MB", code=3)


@either_side
def test_findings_in_an_answer(m, over):
    claims = [finding(title=f"Defect {n}", severity="low") for n in range(200 + over)]
    m.write({"shop.py": BUGGY, m.home / "answer": json.dumps(answer_data(*claims))})
    outcome(m, over, "review", words="more than 200", code=3)


@either_side
def test_rounds(m, over):
    outcome(m, over, "start", "--rounds", str(10 + over), "task", words="from 1 to 10")


@either_side
def test_calls_in_a_round(m, over):
    m.own_settings(reviewer="command", command="cat > /dev/null; cat ~/answer", depth="quick")
    m.write({f"{n}.txt": ("x" * 99 + "\n") * 1500 for n in range(8 + over)})
    outcome(m, over, "review", words="over --max-calls 8", code=3)


@pytest.mark.heavy
def test_a_check_that_prints_more_than_we_may_hold(m):
    m.write({"shop.py": BUGGY})
    report = m.json(
        "review", "--check", "head -c 400000000 /dev/zero | tr '\\0' x; echo; echo END; false"
    )
    assert report["checks"][0]["output"].endswith("END")
