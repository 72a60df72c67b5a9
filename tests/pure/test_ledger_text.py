"""A posted ledger keeps every blocker, and is read as any other input is."""

import base64
import copy
import json
import zlib

import pytest

from review_loop import report
from review_loop.change.change_secrets import Secrets
from review_loop.core import blocking, posted_ledger, transitions
from review_loop.core.answers import ScriptText
from review_loop.core.observations import ANY_CONTENT, ByProduct, Script
from review_loop.core.records import encode
from review_loop.github import ledger_text
from support.story import Story, claim, ruling, tree

FIRST, SECOND, BASE = "a" * 40, "b" * 40, "c" * 40


@pytest.fixture
def loop():
    """Its blocker stands only because a script overrules the reviewer."""
    story = Story(criteria=1)
    story.loop = story.loop._replace(scope=story.loop.scope._replace(base=tree(BASE)))
    story.edit(FIRST).review(claim(script="check"), claim("Other"), criteria={"AC-1": "unmet"})
    story.dismiss("REV-002")
    story.edit(SECOND).review(ruling("REV-001", "resolved"))
    story.script("check", **{FIRST: 42, SECOND: 42})
    assert story.blockers == ["REV-001", "AC-1"]
    return story.loop


def posted(loop):
    return posted_ledger.of(loop, "address", SECOND, "question")


def packed(data):
    return "1:" + base64.b64encode(zlib.compress(data)).decode()


def load(data):
    return ledger_text.load(packed(json.dumps(data).encode()))


@pytest.mark.parametrize(
    "form", [lambda whole: whole, lambda whole: posted_ledger.abridged(whole, 1)]
)
def test_what_blocked_still_blocks(loop, form):
    read = ledger_text.load(ledger_text.dump(form(posted(loop))))
    assert blocking.ids(transitions.take_up_posted(loop, read)) == ["REV-001", "AC-1"]


def test_no_script_from_a_comment_is_given_a_secret(loop):
    wants_one = Script("REV-001", ScriptText("echo ***{TOKEN}", ("TOKEN",)), tree(FIRST))
    carried = posted(transitions.observe(loop, [wants_one])).observations[-1]
    assert Secrets({"TOKEN": "a-long-secret"}).as_written(carried.source) is None
    forged = posted(loop)._replace(observations=(*posted(loop).observations, wants_one))
    assert load(encode(forged)) is None


def test_it_cannot_excuse_a_file_or_give_git_an_option(loop):
    sound = posted(loop)
    excuse = ByProduct("app.py", ANY_CONTENT)
    assert load(encode(sound)) == sound
    assert load(encode(sound._replace(observations=(*sound.observations, excuse)))) is None
    assert load(encode(sound._replace(head="--output=x"))) is None


@pytest.mark.parametrize(
    "text",
    ["", "2:AAAA", "1:é", "1:AAAA", packed(b"\xff"), packed(b"[" * 100_000), packed(b" " * 10**7)],
    ids=range(7),
)
def test_other_text_is_no_ledger(text):
    assert ledger_text.load(text) is None


def places(value, path=()):
    if isinstance(value, (dict, list)):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield (*path, key)
            yield from places(value[key], (*path, key))


def test_any_one_wrong_value_is_refused_or_still_gives_a_report(loop):
    sound, refused = encode(posted(loop)), 0
    for *above, last in places(sound):
        for wrong in (None, "no", -1, 10**30, [], {}):
            data = holder = copy.deepcopy(sound)
            for key in above:
                holder = holder[key]
            holder[last] = wrong
            if read := load(data):
                assert report.build(transitions.take_up_posted(loop, read))["headline"]
            else:
                refused += 1
    assert refused > 500
