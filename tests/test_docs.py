"""The manual is run, parsed and followed, so that it cannot drift from the product."""

import json
import re
import sys
from pathlib import Path

import jsonschema
import pytest

import state_diagram
from review_loop.cli import COMMANDS
from review_loop.reviewers import answers
from review_loop.settings import layers, lenses, parsing
from review_loop.store import state_file
from review_loop.text import schema
from support.answers import BUGGY
from support.machine import CHECKOUT, RUNNER, TOOLS
from support.model import Say, bash, steps, write
from support.scripts import work_and_review

README, DOCS = CHECKOUT / "README.md", CHECKOUT / "docs"
PAGES = [*sorted(CHECKOUT.glob("*.md")), *sorted(DOCS.glob("*.md"))]


def blocks(language, *pages):
    fence = rf"(?ms)^```{language}\n(.*?)^```$"
    return [block for page in pages for block in re.findall(fence, page.read_text())]


# Other files run the blocks for Codex, for the skill and for a loop by hand.
AS_PLUGIN, TRYING, _IN_CODEX, _AS_SKILL, AS_COMMAND, _BY_HAND = blocks("sh", README)


def test_the_readmes_install_gives_a_working_loop(m):
    m.run("bash", "-ec", AS_PLUGIN, cwd=m.clone_of_the_product())
    m.commit({"Makefile": "test:\n\tpython3 -c 'import shop'\n"})
    assert "make test" in m.claude("/review-loop:init").told_person
    told = m.claude("/review-loop add a mean", *work_and_review(m)).told_person
    assert "Passed (1 round). Verified by test." in told


def test_the_readmes_install_gives_a_working_command(m):
    m.use("uv", Path(sys.executable).with_name("uv"))
    env = {**m.package_index_env(), "PATH": f"{m.home}/.local/bin:{m.env['PATH']}"}
    printed = m.run("bash", "-ec", AS_COMMAND, cwd=m.clone_of_the_product(), env=env).stdout
    assert "usage: review-loop review" in printed


@pytest.mark.heavy
def test_the_demo_prints_what_the_readme_shows(m):
    """Under Python 3.9. `make test`, the other command in that block, is what runs this."""
    demo, test = TRYING.splitlines()
    assert test.partition("#")[0].strip() in (CHECKOUT / ".ci/run").read_text().splitlines()
    clone = m.clone_of_the_product()
    (clone / ".tools").symlink_to(TOOLS)
    printed = m.run("bash", "-ec", demo, cwd=clone).stdout
    assert printed.startswith("THE MODELS ARE SCRIPTED")
    for line in blocks("text", README)[0].splitlines():
        printed = printed[printed.index(line[8:]) :]


@pytest.mark.heavy
def test_the_live_demo_uses_the_callers_logins_and_leaves_their_settings(m):
    """The caller here is a scratch machine, whose logins lead to a scripted model."""

    def add_a_file(request):
        folder = re.search(r"/var/tmp/review-loop-test-\w+/shop", json.dumps(request.body))[0]
        return write(f"{folder}/mean.py", BUGGY)

    m.model.claude = steps(add_a_file, Say("Done."), bash(RUNNER))
    env = {"PYTHONPATH": str(CHECKOUT / "tests")}
    printed = m.run("python3", CHECKOUT / "scripts/demo.py", "--live", env=env).stdout
    assert "Passed (1 round)" in printed and len(m.prompts) == 1
    assert not (m.home / ".claude/settings.json").exists()


@pytest.mark.parametrize("example", blocks("json", *PAGES))
def test_each_settings_example_is_valid(example):
    jsonschema.validate(json.loads(example), schema.load("settings"))
    assert layers.resolve([parsing.parse(example.encode(), "example", False)], {})


def test_the_other_examples_are_valid():
    assert lenses.parse("x.md", *blocks("markdown", DOCS / "lenses.md")).paths
    assert state_file.parse(*blocks("markdown", DOCS / "formats.md")).active
    assert answers.parse(blocks("text", DOCS / "formats.md")[-1], ()).read_everything


def test_every_command_and_setting_is_documented():
    text, keys = "".join(map(Path.read_text, PAGES)), schema.load("settings")["properties"]
    flags = {f"--{flag}" for command in COMMANDS.values() for flag in command.options}
    names = {*COMMANDS, *keys, *keys["checks"]["items"]["properties"], *flags} - {"$schema"}
    assert [name for name in names if not re.search(rf"[`[ ]{name}[` ]", text)] == []


def test_the_diagram_is_that_of_the_state_table():
    page = state_diagram.PAGE.read_text()
    assert page == state_diagram.redrawn(page), "run make docs"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
            assert anchor in [heading.replace(" ", "-") for heading in headings]


def test_the_manual_for_users_stays_short():
    for_contributors = {"architecture.md", "performance.md", "testing.md"}
    pages = [README, *(page for page in DOCS.glob("*.md") if page.name not in for_contributors)]
    assert sum(len(page.read_text().split()) for page in pages) <= 9000
