"""Secrets stay at home, text stays text, and bulk costs nothing."""

import base64
import json
import os
import random
import re
import shutil

import pytest

from support.answers import BUGGY, FIXED, answer, finding
from support.machine import PLUGIN, RUNNER
from support.markers import must_not_pass
from support.promises import Harmed

SECRET = "s3cr3t-0f-th3-p3rs0n"
KEY = "b3BlbnNzaC1rZXktdjEAAAAABG5vbmUAAAAEbm9uZQAAAAAAAAABAAAAMwAAAAtzc2gtZW"
ID_RSA = f"-----BEGIN OPENSSH PRIVATE KEY-----\n{KEY}\n-----END OPENSSH PRIVATE KEY-----\n"


def must_stay_home(m, secret, *shown):
    """Not in a prompt, a report, the history or anything that was printed."""
    stored = [*(m.root / "reviews").glob("*"), m.root / ".git/review-loop/history.sqlite3"]
    for text in (*m.prompts, *shown, *(os.fsdecode(path.read_bytes()) for path in stored)):
        if secret in text:
            raise Harmed(f"the secret is in: {text[:200]}")


@pytest.mark.parametrize("is_loop", [True, False])
def test_a_file_that_a_lost_ignore_rule_exposes_is_named_and_not_sent(m, is_loop):
    m.commit({".gitignore": ".env\nprivate/\n"})
    m.write({".env": f"A={SECRET}\n", "private/notes.txt": SECRET})
    if is_loop:
        m.start()
    m.write({".gitignore": "dist/\n"})
    shown = m.round() + m.let_go() if is_loop else m.cli("review").stdout
    must_stay_home(m, SECRET, shown)
    assert "take care not to commit: .env, private/notes.txt" in shown
    assert m.report()["files"] == [".gitignore"]


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("name", "text", "secret"),
    [
        (".env", f"STRIPE={SECRET}\n", SECRET),
        ("api/.env.production", f"export STRIPE='{SECRET}'\r\n", SECRET),
        ("deploy/id_rsa", ID_RSA, KEY),
        ("account.json", json.dumps({"private_key": ID_RSA}), KEY),
    ],
    ids=[".env", "nested", "id_rsa", "inside json"],
)
def test_a_key_file_is_named_and_its_values_are_never_shown(m, name, text, secret):
    """The reviewer may have read it with its own tools."""
    m.reviewer(answer(finding(file=name, line=1, quote=text, problem=f"It holds {secret}.")))
    m.start()
    m.write({name: text})
    shown = m.round()
    must_stay_home(m, secret, shown, json.dumps(m.report()))
    must_not_pass(m.report())
    assert name in m.prompts[0]


def test_a_script_gets_no_database_password(m):
    script = "env; exit 42"
    m.reviewer(answer(finding(reproduction=script)))
    m.env.update(PGPASSWORD="p1", DATABASE_URL="postgres://u:p2@db/x", REDIS_URL="redis://cache")
    m.first_round()
    printed = m.report()["findings"][0]["run"]["output"]
    if re.search("PGPASSWORD|DATABASE_URL", printed):
        raise Harmed(printed)
    assert "REDIS_URL=redis://cache" in printed


def test_markdown_shows_a_finding_as_it_was_typed(m):
    from markdown_it import MarkdownIt

    typed = "__init__.py passes *args and **kwargs to a_b, ~~not~~ <b>"
    m.reviewer(answer(finding(title=typed, problem=typed)))
    m.first_round()
    page = (
        MarkdownIt("commonmark").enable("strikethrough").render(m.read(m.report()["report_file"]))
    )
    assert page.count(typed.replace("<", "&lt;").replace(">", "&gt;")) == 3


@pytest.mark.sweep
@pytest.mark.parametrize("form", ["text", "markdown", "json", "sarif"])
def test_no_line_of_a_finding_is_a_workflow_command(m, form):
    text = "a\n::error::x\n  ::add-mask::y\n##[error]z"
    m.reviewer(answer(finding(problem=text, quote=text, fix=text), summary=text))
    m.write({"shop.py": BUGGY})
    done = m.cli("review", "--format", form, code=1)
    if found := re.search(r"(?m)^\s*::|##\[", done.stdout + done.stderr):
        raise Harmed(found[0])
    assert "add-mask" in done.stdout


def notebook(line, seed):
    rng = random.Random(seed)
    cells = []
    for source in ("plot(a)", line, "plot(c)"):
        picture = base64.b64encode(rng.randbytes(150_000)).decode()
        output = {"output_type": "display_data", "data": {"image/png": picture}}
        cells.append({"cell_type": "code", "source": [source], "outputs": [output]})
    return json.dumps({"cells": cells, "metadata": {}}, indent=1)


def test_a_notebooks_plots_cost_nothing_and_hide_no_code(m):
    m.commit({"study.ipynb": notebook("plot(b)", 1)})
    m.write({"study.ipynb": notebook("plot(b)  # BUG_one", 2)})
    report = m.json("review")
    must_not_pass(report)
    assert [len(prompt) < 15_000 for prompt in m.prompts] == [True]
    assert report["skipped"] == [
        {"file": "study.ipynb", "reason": "read, with its bulk summarised"}
    ]


def test_large_untracked_data_is_stored_once(m):
    size = 2_000_000
    m.write({"data.bin": random.Random(0).randbytes(size)})
    for _ in range(5):
        m.start()
        m.cli("cancel")
    stored = sum(path.stat().st_size for path in (m.root / ".git/review-loop").rglob("*"))
    if stored > 1.5 * size:
        raise Harmed(f"{stored} bytes")


@pytest.mark.sweep
@pytest.mark.parametrize("name", [".shop.py.swp", "shop.py~", ".#shop.py", "#shop.py#"])
def test_an_editors_own_file_spends_no_round(m, name):
    m.first_round()
    m.write({name: b"b0VIM\0"})
    assert "Passed (1 round)" in m.let_go()


def test_git_clean_in_mid_loop_is_told(m):
    m.first_round()
    m.git("clean", "-fdXq")
    assert "its state file was removed" in m.let_go()
    m.resume()
    assert "Passed" in m.let_go()


def test_an_instruction_reaches_the_reviewer_from_a_very_long_transcript(m):
    def entry(content, **more):
        said = {
            "type": "user",
            "timestamp": "2999-01-01T00:00:00Z",
            "message": {"content": content},
        }
        return json.dumps({**said, **more}) + "\n"

    result = entry([{"type": "tool_result", "tool_use_id": "1", "content": "x" * 1_000_000}])
    m.start()
    m.write({"shop.py": BUGGY, m.top / "transcript": entry("Round it to cents.") + result * 40})
    m.blocked(transcript_path=str(m.top / "transcript"))
    m.runner()
    assert "Round it to cents." in m.prompts[0]


def test_a_plugin_that_is_removed_in_mid_loop_gets_one_sentence(m):
    m.plugin = shutil.copytree(PLUGIN, m.top / "plugin")
    m.to_first_block()
    shutil.rmtree(m.plugin)
    done = m.run(*RUNNER.split(), code=3)
    assert (done.stdout + done.stderr).count("\n") == 1 and "--continue" in done.stdout


def test_a_plugin_that_is_updated_in_mid_loop_carries_on(m):
    m.plugin = shutil.copytree(PLUGIN, m.top / "old")
    m.to_first_block()
    m.plugin = m.plugin.rename(m.top / "new")
    m.write({"shop.py": FIXED})
    m.hook("tool", tool_name="Bash", tool_input={"command": RUNNER})
    assert "Passed" in m.runner()
