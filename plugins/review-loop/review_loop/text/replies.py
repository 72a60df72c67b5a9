"""The structure of the author's closing message: which ids it names, and whether it waits.

What a reply means is for the reviewer to say. The only words known here are those that the author
is asked to use.
"""

from __future__ import annotations

import re
from collections.abc import Iterable

from ..core.answers import Meaning
from ..core.observations import Reply
from ..core.vocabulary import Disposition, finding_id
from .safe import one_line

MAX_LINE = 2000
MAX_REPLY = 600

# No `\b`: in Japanese or Chinese, a letter follows an id with no space between.
_ID = r"(?i)(?<![a-z0-9])(REV|AC)[-‑–_ #]?([0-9]{1,6})(?![0-9])"
_DECORATION = " \t*_`>#|[](){}:：.,;-–—•+✅❌"
_KEYWORDS = {
    "fixed": Meaning(Disposition.VALID, claims_fix=True),
    "disputed": Meaning(Disposition.INCORRECT),
    "left": Meaning(Disposition.VALID),
    **{str(disposition): Meaning(disposition) for disposition in Disposition},
}


def parse(message: str, check_ids: Iterable[str] = ()) -> tuple[Reply, ...]:
    longest_first = sorted(check_ids, key=len, reverse=True)
    lines = [line[:MAX_LINE] for line in message.split("\n") if line.strip()]
    replies: dict[str, Reply] = {}
    for line, following in zip(lines, [*lines[1:], ""]):
        for item, words in _about_check(line, longest_first) or _about_ids(line):
            # An id may stand alone, as a heading, with the reply below it.
            text = one_line(words.strip(_DECORATION) or following.strip(_DECORATION), MAX_REPLY)
            reply = Reply(item, text, _meaning(text))
            if item not in replies or (reply.meaning and not replies[item].meaning):
                replies[item] = reply
    return tuple(replies.values())


def _about_check(line: str, check_ids: list[str]) -> list[tuple[str, str]]:
    """A check's id is often a common word, so it counts only as the subject of its line."""
    bare = re.sub(r"(?i)^(?:\d+[.)] +)?[*_`]*(?:check[: ]+)?[*_`]*", "", line.lstrip(_DECORATION))
    for id in check_ids:
        for text in (line.strip(), bare):
            rest = text[len(id) :]
            if text.startswith(id) and not re.match("[A-Za-z0-9]", rest):
                return [(id, rest)]
    return []


def _about_ids(line: str) -> list[tuple[str, str]]:
    found = list(re.finditer(_ID, line))
    if not found:
        return []
    ids = [_normal_id(match[1], int(match[2])) for match in found]
    before = [line[: found[0].start()]]
    before += [line[left.end() : right.start()] for left, right in zip(found, found[1:])]
    after = [*before[1:], line[found[-1].end() :]]
    if _meaning(before[0].strip(_DECORATION)):  # "Fixed REV-001, disputed REV-002"
        lead = ""
        pairs = []
        for id, words in zip(ids, before):
            if _meaning(words.strip(_DECORATION)):
                lead = words.strip(_DECORATION)
            pairs.append((id, lead + (after[-1] if id == ids[-1] else "")))
        return pairs
    # In "REV-001 and REV-002: fixed", the words after the last id are said of both.
    for index in reversed(range(len(ids) - 1)):
        words = after[index].strip(_DECORATION + "&/")
        if len(words) <= 3 and not after[index].lstrip("*_`] ").startswith(":"):
            after[index] = after[index + 1]
    return list(zip(ids, after))


def id_in(word: str) -> str:
    """Returns the id that this word is, punctuation aside. Empty for any other word."""
    found = re.fullmatch(_ID, word.strip(_DECORATION))
    return _normal_id(found[1], int(found[2])) if found else ""


def _normal_id(kind: str, number: int) -> str:
    if kind.upper() == "REV":
        return finding_id(number)
    return f"AC-{number}"


def _meaning(text: str) -> Meaning | None:
    first_word = re.match(r"[a-z_]*", text.lower())
    return _KEYWORDS.get(first_word[0]) if first_word else None


def starts_a_line_with(message: str, word: str) -> bool:
    """Such as "WAITING:", however it is dressed in Markdown."""
    if word.lower() not in message.lower():
        return False
    return bool(re.search(rf"(?im)^\W{{0,6}}{word}\W{{0,3}}(?::|$)", message))


def ends_in_question(message: str) -> bool:
    """A list of choices may follow the question."""
    for line in reversed(message.strip().split("\n")):
        line = line.strip().rstrip("*_`)\"'” ")
        if line.endswith(("?", "？", "؟")):
            return True
        is_choice = line[:2] in ("- ", "* ") or line[1:3] in (". ", ") ")
        if line and not is_choice:
            return False
    return False
