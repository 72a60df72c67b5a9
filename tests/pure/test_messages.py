"""The catalogues and the code agree, so that no rare path can fail for want of its words."""

import ast
import re
from string import Formatter

import pytest

from review_loop.core import vocabulary as words
from review_loop.text import HOST_WORDS, catalogue
from support.machine import PLUGIN

TREES = [ast.parse(path.read_text()) for path in (PLUGIN / "review_loop").rglob("*.py")]
NODES = [node for tree in TREES for node in ast.walk(tree)]
MESSAGES = catalogue("messages")


def test_each_use_names_an_entry_and_gives_all_its_values():
    sources = {"say": MESSAGES, "Refusal": MESSAGES, "section": catalogue("prompts")}
    calls = [n for n in NODES if isinstance(n, ast.Call) and getattr(n.func, "id", "") in sources]
    literal = [call for call in calls if isinstance(call.args[0], ast.Constant)]
    assert len(literal) > 200
    for call in literal:
        wanted = {
            name
            for _, name, _, _ in Formatter().parse(sources[call.func.id][call.args[0].value])
            if name
        }
        given = {keyword.arg for keyword in call.keywords}
        assert None in given or wanted <= {*given, *HOST_WORDS}, call.args[0].value


@pytest.mark.parametrize("name", ["messages", "prompts"])
def test_each_entry_is_used(name):
    texts = {n.value for n in NODES if isinstance(n, ast.Constant) and isinstance(n.value, str)}
    families = tuple(text for text in texts if re.fullmatch(r"[a-z-]+-", text))
    families += tuple(f"{host}-" for host in (*words.HostName, "by-hand", "terminal", "skill"))
    assert [
        key for key in catalogue(name) if key not in texts and not key.startswith(families)
    ] == []


@pytest.mark.parametrize(
    ("family", "kind"),
    [
        ("cause", words.Cause),
        ("why", words.SkipReason),
        ("verdict", words.Verdict),
        ("evidence", words.Evidence),
        ("overruled", words.Overruled),
        ("inert", words.Inert),
        ("checks", words.Executor),
        ("fate", words.Status),
        ("introduced", words.IntroducedBy),
        ("test", words.TestChangeKind),
        ("tests", words.TestChangeKind),
        ("install", words.Program),
        ("login", words.Program),
    ],
)
def test_each_value_has_its_words(family, kind):
    assert [value for value in kind if f"{family}-{value}" not in MESSAGES] == []
