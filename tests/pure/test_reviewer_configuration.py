"""Reading other programs' settings, and what OpenCode is given of the person's."""

import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from review_loop.reviewers import jsonc
from review_loop.reviewers.opencode_setup import configuration_for
from review_loop.text import Refusal


@pytest.fixture
def home(tmp_path, monkeypatch):
    for name in list(os.environ):
        if name.startswith(("OPENCODE_", "XDG_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / ".config/opencode").mkdir(parents=True)
    return tmp_path


@given(st.lists(st.text('/*"\\,]} \na')))
def test_comments_and_trailing_commas_go_and_strings_stay(texts):
    items = "".join(f"{json.dumps(text)}, // it's \"so\n" for text in texts)
    assert jsonc.parse('/* a\n"b */ {"texts": [' + items + "],}") == {"texts": texts}


@pytest.mark.parametrize("content", [b"{", b"[]", b"\xff", b"[" * 100_000])
def test_a_broken_file_can_be_passed_over(tmp_path, content):
    (tmp_path / "settings.json").write_bytes(content)
    assert jsonc.read_leniently(str(tmp_path / "settings.json")) == {}


def test_opencodes_sources_are_merged_in_its_order(home, monkeypatch):
    def layer(name, **more):
        return json.dumps({"provider": {"p": {"options": {name: 1, "last": name}}}, **more})

    (home / ".config/opencode/opencode.json").write_text(layer("usual", model="p/a", mcp={"x": {}}))
    (home / "named.json").write_text(layer("named", model="p/b"))
    monkeypatch.setenv("OPENCODE_CONFIG", str(home / "named.json"))
    monkeypatch.setenv("OPENCODE_CONFIG_CONTENT", layer("inline", share="auto", plugin=["x"]))
    made = configuration_for("/project")
    options = made["provider"]["p"]["options"]
    assert options == {"usual": 1, "named": 1, "inline": 1, "last": "inline"}
    assert (made["model"], made["share"]) == ("p/b", "disabled")
    assert "mcp" not in made and "plugin" not in made


def test_opencodes_placeholders_keep_their_meaning(home, monkeypatch):
    monkeypatch.setenv("WAIT", "30")
    options = '{"a": {env:WAIT}, "b": "{file:key}", "c": "{file:~/key}", "d": "{env:FROM_A_LOGIN}"}'
    (home / ".config/opencode/opencode.jsonc").write_text('{"provider": ' + options + "}")
    assert configuration_for("/project")["provider"] == {
        "a": 30,
        "b": f"{{file:{home}/.config/opencode/key}}",
        "c": "{file:~/key}",
        "d": "{env:FROM_A_LOGIN}",
    }


def test_the_model_of_opencodes_default_agent_comes_first(home):
    config = {"model": "p/general", "agent": {"build": {"model": "p/for-building"}}}
    (home / ".config/opencode/opencode.json").write_text(json.dumps(config))
    assert configuration_for("/project")["model"] == "p/for-building"


def test_without_the_persons_providers_opencode_is_not_started(home):
    (home / ".config/opencode/opencode.json").write_text('{"provider": ')
    with pytest.raises(Refusal, match=r"opencode\.json cannot be read"):
        configuration_for("/project")
