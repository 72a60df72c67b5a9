"""Each parser: the right value for real input, and a value or a clear refusal for any input."""

from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from review_loop.core import globs
from review_loop.core.vocabulary import Phase
from review_loop.git import changes
from review_loop.settings import lenses, options
from review_loop.store import state_file
from review_loop.text import Refusal, criteria, replies
from review_loop.text import safe as text
from support.parsers import PARSERS, pieces_of


@pytest.mark.parametrize("name", PARSERS)
@given(data=st.data())
def test_any_input_gives_a_value_or_a_refusal(name, data):
    parse, sample = PARSERS[name]
    noise = st.text(max_size=8) | st.sampled_from(
        ["\udcff", "\0", "9" * 5000, "null", "-1", "[]", "{}"]
    )
    pieces = pieces_of(sample)
    for _ in range(data.draw(st.integers(1, 4))):
        at = data.draw(st.integers(0, len(pieces)))
        pieces[at : at + data.draw(st.integers(0, 3))] = [
            data.draw(noise | st.sampled_from(pieces_of(sample)))
        ]
    try:
        parse("".join(pieces))
    except Refusal as refusal:
        assert 10 < len(str(refusal)) < 1000


@pytest.mark.parametrize("name", PARSERS)
def test_a_long_run_of_any_one_piece_is_got_through(name):
    """A parser that backtracks would never finish this. `make bench` measures the growth."""
    parse, sample = PARSERS[name]
    assert parse(sample)
    for piece in set(pieces_of(sample)):
        with suppress(Refusal):
            parse(sample[: sample.index(piece)] + piece * (100_000 // len(piece)))


@given(st.text())
def test_the_state_keeps_any_task(task):
    fields = {"active": "true", "phase": "task", "review_id": "20260101-000000-abcdef"}
    parsed = state_file.parse(state_file.join(fields, task))
    assert (parsed.task, parsed.phase) == (task, Phase.TASK)


@given(st.text())
def test_cleaned_text_has_no_control_character(raw):
    for safe in (text.clean(raw), text.visible(raw).replace("\r\n", "")):
        assert not any((c < " " and c not in "\n\t") or "\x7f" <= c <= "\x9f" for c in safe)


@given(st.integers(1, 50))
def test_a_patch_reads_the_same_in_chunks_of_any_size(size):
    patch = PARSERS["diffs"][1].encode()
    parsed = list(changes.parse_patch(patch[at : at + size] for at in range(0, len(patch), size)))
    assert [(d.old_path, d.path, d.lines) for d in parsed] == [("a b", "a b", 2), ("é\n", "new", 0)]


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("REV-002: disputed, because it is fixed upstream", [("REV-002", "incorrect", False)]),
        ("| `REV-1` | Fixed | guard |", [("REV-001", "valid", True)]),
        ("1. **[rev-003]** — fixed in a.py", [("REV-003", "valid", True)]),
        (
            "REV-001 and REV-002: fixed",
            [("REV-001", "valid", True), ("REV-002", "valid", True)],
        ),
        (
            "Fixed REV-001, disputed REV-002.",
            [("REV-001", "valid", True), ("REV-002", "incorrect", False)],
        ),
        (
            "REV-001: fixed; REV-002: disputed",
            [("REV-001", "valid", True), ("REV-002", "incorrect", False)],
        ),
        ("REV-004: left, out of scope", [("REV-004", "valid", False)]),
        ("REV-004 was not fixed: out of scope", [("REV-004", None, None)]),
        ("### REV-005\nFixed with a lock.", [("REV-005", "valid", True)]),
        ("AC-2は対象外です", [("AC-2", None, None)]),
        ("- check `test`: flaky", [("test", None, None)]),
        ("I ran the test suite, and PREV-1.", []),
    ],
)
def test_replies_are_found_by_id_and_only_our_own_words_have_a_meaning(message, expected):
    found = replies.parse(message, ["test"])
    assert [(reply.item, *(reply.meaning or (None, None))) for reply in found] == expected


@pytest.mark.parametrize(
    ("message", "is_waiting", "is_question"),
    [
        ("**WAITING:** may I?", True, True),
        ("Fixed the waiting room.", False, False),
        ("どちらにしますか？\n1. ゼロ\n2. エラー", False, True),
        ("Why? Because it was empty. That is mended.", False, False),
    ],
)
def test_waiting_for_the_person_is_recognised(message, is_waiting, is_question):
    assert replies.starts_a_line_with(message, "WAITING") == is_waiting
    assert replies.ends_in_question(message) == is_question


@pytest.mark.parametrize(
    "task",
    [
        "Do it\n## Acceptance criteria\n- one\n- two\n## Notes\n- no",
        "**Acceptance Criteria:**\r\n\r\n1. one\r\n2) two\r\n\r\nThanks.\r\n- no",
        "\ufeffAcceptance criteria\n---\n* [x] one\n* [ ] two",
        "Add it, with these acceptance criteria:\n\t•\xa0one\n\t•\xa0two",
        "\x1b[1mAcceptance criteria\x1b[0m\r\x1b[32m1. one\x1b[0m\r2. two",
        "Definition of done:\nAll of these.\nAC-1: one\nAC-2: two",
        "```\n# Acceptance criteria\n- no\n```\n### Acceptance criteria (v2)\n[ ] one\n[ ] two",
    ],
)
def test_criteria_as_people_write_them(task):
    assert [(c.id, c.text) for c in criteria.parse(task)] == [("AC-1", "one"), ("AC-2", "two")]


def test_a_wrapped_or_nested_criterion_is_one_and_a_plain_list_is_none():
    [criterion] = criteria.parse("Acceptance criteria:\n- one\n  more\n  - detail")
    assert criterion.text == "one more - detail" and not criteria.parse("Steps:\n- one\n- two")


def test_after_a_slash_command_quotes_group_and_the_task_is_exact():
    given = options.parse_slash(
        """--check "make a" --check='b $c' --model “x y” -- --it's  "so" """, options.START
    )
    assert (given.checks, given.get("model")) == (("make a", "b $c"), "x y")
    assert given.words == ("""--it's  "so" """,)


@pytest.mark.parametrize(
    ("patterns", "matched"),
    [
        (["*.py"], ["a.py", "src/b.py", "src/deep/c.py"]),
        (["/*.py"], ["a.py"]),
        (["src"], ["src/b.py", "src/deep/c.py"]),
        (["src/**/c.*", "{x,y}.md"], ["src/deep/c.py", "x.md"]),
        (["*.py", "!deep/"], ["a.py", "src/b.py"]),
    ],
)
def test_globs(patterns, matched):
    paths = ["a.py", "src/b.py", "src/deep/c.py", "x.md"]
    assert [path for path in paths if globs.matches(path, patterns)] == matched


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_lens_reads_the_same_with_any_line_ends(newline):
    lens = lenses.parse("x.md", newline.join(["---", "when: large", "paths: *.py", "---", "Text"]))
    assert (lens.when, lens.paths, lens.text) == ("large", ("*.py",), "Text")
