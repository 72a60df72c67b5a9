"""The keys of an answer that a reviewer may leave out."""

import json

import pytest

from review_loop.core import records
from review_loop.core.answers import Answer, Kind, MainLine
from review_loop.reviewers import answers
from review_loop.text import schema
from support.answers import answer_data, finding, main_line


def parsed(*findings, **fields):
    return answers.parse(json.dumps(answer_data(*findings, **fields)), ["REV-001", "REV-002"])


def test_a_finding_with_no_kind_is_a_defect():
    answer = parsed(finding(), finding(kind=None), finding(kind="Advice"))
    assert [claim.kind for claim in answer.claims] == [Kind.DEFECT, Kind.DEFECT, Kind.ADVICE]


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, None),
        ({"main_lines": None}, None),
        ({"main_lines": []}, ()),
        ({"main_lines": [main_line("a.py", 2, "go()")]}, (MainLine("a.py", 2, "go()"),)),
        ({"main_lines": [{"file": "a.py"}]}, None),
        ({"main_lines": [main_line(), "a.py:3"]}, None),
    ],
)
def test_naming_no_main_line_differs_from_not_saying(fields, expected):
    answer = parsed(**fields)
    assert answer.main_lines == expected
    assert records.decode(Answer, records.encode(answer)) == answer


@pytest.mark.parametrize("silence", [None, "nothing"])
def test_a_ruling_may_name_another_finding_and_say_nothing_of_a_reply(silence):
    ruling = {"id": "REV-002", "status": "open", "same_as": "REV-001", "reply_means": silence}
    (judged,) = parsed(earlier=[ruling]).judgements
    assert (judged.same_as, judged.reply_means) == ("REV-001", None)


def test_no_enum_is_nullable_since_anthropics_strict_mode_refuses_that():
    def enums(rule):
        if "enum" in rule:
            yield rule
        for inner in [*rule.get("properties", {}).values(), *filter(None, [rule.get("items")])]:
            yield from enums(inner)

    found = list(enums(schema.load("answer")))
    assert found
    assert all(rule["type"] == "string" and None not in rule["enum"] for rule in found)
