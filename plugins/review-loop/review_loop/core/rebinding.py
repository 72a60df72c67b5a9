"""A loop's checks after a resume: they can grow and tighten, and never shrink or loosen."""

from collections.abc import Sequence

from .checks import IDENTITY, identity
from .records import NamedTuple
from .settings import Check
from .vocabulary import Inert


class Conflict(NamedTuple):
    frozen: Check
    today: Check
    fields: tuple[str, ...]


def rebind(frozen: Sequence[Check], today: Sequence[Check]) -> tuple[list[Check], list[Conflict]]:
    """Only fingerprints are stored, so a check runs again only if today's settings give it."""
    by_id = {check.id: check for check in today}
    runnable = {identity(check) for check in today if not check.inert}
    checks = []
    conflicts = []
    for check in frozen:
        todays = by_id.get(check.id)
        if identity(check) in runnable:
            inert = None
        elif todays and identity(todays) == identity(check):
            inert = todays.inert
        else:
            inert = Inert.UNBOUND
        if todays:
            if fields := _differences(check, todays):
                conflicts.append(Conflict(check, todays, fields))
            check = check._replace(
                required=check.required or todays.required,
                must_pass=check.must_pass or todays.must_pass,
                timeout=todays.timeout,
            )
        checks.append(check._replace(inert=inert))

    known_ids = {check.id for check in frozen}
    known_identities = {identity(check) for check in frozen}
    for check in today:
        if check.id not in known_ids and identity(check) not in known_identities:
            checks.append(check)
    return checks, conflicts


def _differences(frozen: Check, today: Check) -> tuple[str, ...]:
    fields = [field for field in IDENTITY if getattr(frozen, field) != getattr(today, field)]
    if frozen.required and not today.required:
        fields.append("required")
    if frozen.must_pass and not today.must_pass:
        fields.append("must_pass")
    if today.paths and today.paths != frozen.paths:
        fields.append("paths")
    return tuple(fields)
