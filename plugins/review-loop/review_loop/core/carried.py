"""The findings that a loop took over from earlier loops, and how much each of them counts."""

from __future__ import annotations

import re
from collections.abc import Iterable

from .answers import Claim
from .loop import Loop, Task
from .observations import Carried, Sighting
from .records import digest
from .vocabulary import Place, finding_id


def of(loop: Loop, id: str) -> Carried | None:
    """Returns None for the loop's own findings, and for one that it found again in its change."""
    marks = [mark for mark in loop.seen(Carried) if mark.finding == id]
    if not marks:
        return None
    for each in loop.seen(Sighting):
        if each.finding == id and each.serial and each.claim.anchor.place is Place.TOUCHED:
            return None
    return marks[-1]


def is_only_named(loop: Loop, id: str, file: str | None) -> bool:
    """Returns whether the verdict only names it. It then costs no call and no script run."""
    mark = of(loop, id)
    if mark is None or mark.is_asked_for:
        return False
    return mark.is_merged or not (file in loop.now.files or loop.session.ship)


def for_author(loop: Loop, blockers: Iterable[str]) -> list[str]:
    """Returns the blockers that the author is to fix. An earlier one is the person's to ask for."""
    return [id for id in blockers if (mark := of(loop, id)) is None or mark.is_asked_for]


def id_named(name: str) -> str:
    """Returns the finding's id that a person means by `rev-2` or `2`. Empty for any other name."""
    digits = name.lower().removeprefix("rev").removeprefix("-")
    is_number = digits.isascii() and digits.isdigit() and len(digits) < 10
    return finding_id(int(digits)) if is_number else ""


def named_in(task: Task) -> list[str]:
    """Returns the ids that the person's own words hold."""
    words = " ".join([task.text, *task.instructions])
    if "rev-" not in words.lower():
        return []
    return [finding_id(int(digits)) for digits in re.findall(r"(?i)rev-(\d{1,6})", words)]


def origin(loop: Loop, id: str) -> str:
    """Names a finding in every loop that holds it."""
    for mark in loop.seen(Carried):
        if mark.finding == id:
            return mark.origin
    first = next(each for each in loop.seen(Sighting) if each.finding == id)
    return digest(first.about, first.claim.file, first.claim.line, first.claim.title)[:20]


def number_of(id: str) -> int:
    return int(id.rpartition("-")[2])


def highest_number(loop: Loop) -> int:
    """A new finding gets the number after this one."""
    return max([loop.ids_taken, *(number_of(each.finding) for each in loop.seen(Sighting))])


def next_id(loop: Loop) -> str:
    return finding_id(highest_number(loop) + 1)


def id_of_dismissed(claim: Claim) -> str:
    """Returns the id under which a reviewer is shown what the person dismissed in an earlier loop.

    It comes from the claim, since the id of that time may now be another finding's.
    """
    summed = digest(claim.file, claim.title, claim.problem, claim.anchor.code)
    return finding_id(100_000 + int(summed, 16) % 900_000)
