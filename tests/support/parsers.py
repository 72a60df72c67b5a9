"""Each parser that we wrote, as a function of text, with a sample that it accepts."""

import json
import os
import re

from review_loop.change import shown
from review_loop.checks.outcome import Traces, judge
from review_loop.git import changes
from review_loop.hosts import claude_code
from review_loop.report import markdown
from review_loop.reviewers import answers
from review_loop.secrets import key_files
from review_loop.settings import layers, lenses, options, parsing
from review_loop.shell import outbound
from review_loop.store import state_file
from review_loop.text import criteria, replies
from review_loop.text import safe as text

from .answers import answer_data, finding

_PATCH = """diff --git a/a b b/a b
--- a/a b\t
+++ b/a b\t
@@ -1 +1 @@
-diff --git a/x b/x
+b
diff --git "a/\\303\\251\\n" b/new
rename from "\\303\\251\\n"
rename to new
"""
_CHECK = '{"id": "a", "command": "b \\" c", "profile": {"A": "b"}}'

PARSERS = {
    "state": (
        state_file.parse,
        "---\nactive: true # on\nphase: 'task'\nreview_id: 20260101-000000-abcdef\n---\nTask",
    ),
    "settings": (
        lambda raw: layers.resolve([parsing.parse(os.fsencode(raw), "file", False)], {}),
        f'/* a */ {{"rounds": 2, // b\n "profiles": {{"p": {{}}}}, "fallback": "p",'
        f' "checks": [{_CHECK},],}}',
    ),
    "answers": (
        lambda raw: answers.parse(raw, ["REV-001"]),
        "```json\n"
        + json.dumps(answer_data(finding(), rule={"REV-001": "open"}, criteria={"AC-1": "met"}))
        + "\n```",
    ),
    "diffs": (
        lambda raw: [
            (shown.gap(d), shown.abridged(d)) for d in changes.parse_patch([os.fsencode(raw)])
        ],
        _PATCH,
    ),
    "replies": (
        lambda raw: (replies.parse(raw, ["test"]), replies.ends_in_question(raw)),
        "- **REV-001** and AC-2: fixed.\n1. `test`: flaky\nWAITING: you",
    ),
    "criteria": (criteria.parse, "# Acceptance criteria:\n1. [ ] **AC-1** one\n\t- two\n```\n"),
    "test output": (
        lambda raw: judge(Traces("pytest", 1, raw)),
        "== 1 failed, 3 passed in 0.1s ==\nok  \ta\t0.1s\n3 examples, 0 failures, 1 pending",
    ),
    "options": (
        lambda raw: options.parse_slash(raw, options.START).layer,
        """--rounds=2 --check "a b" --model 'c' task""",
    ),
    "lenses": (
        lambda raw: lenses.parse("x.md", raw),
        "---\nwhen: large\npaths: [a, 'b']\n  - c\n---\nText",
    ),
    "prompts": (
        claude_code._read_prompt,
        '<ide_selection>a</ide_selection><pasted_content id="1">/review-loop b',
    ),
    "key files": (
        lambda raw: key_files.secrets_in(".env", raw),
        "export A_B='c' # d\n-----BEGIN RSA PRIVATE KEY-----\nMIIEvQIBADANBgkqhkiG9w0BAQ==\n",
    ),
    "pushes": (outbound.parse, "cd a && git -C b push -u origin 'c:d'; gh pr create"),
    "markdown": (
        lambda raw: markdown.escape(text.clean(raw)),
        "a `b` @c https://d.e/ \x1b[1m\x1b]0;x\x07",
    ),
}


def pieces_of(sample):
    return re.findall(r"\w+|[\s\S]", sample)
