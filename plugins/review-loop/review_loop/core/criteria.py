"""Where each acceptance criterion stands on the tree in hand."""

from __future__ import annotations

from .loop import Criterion, Loop
from .observations import CriterionRuling, Dismissal
from .records import NamedTuple
from .vocabulary import CriterionState

# One part of a change that breaks a criterion outweighs another that meets it.
_WEIGHT = (CriterionState.UNVERIFIED, CriterionState.MET, CriterionState.UNMET)


class CriterionStanding(NamedTuple):
    id: str
    text: str
    state: CriterionState
    evidence: str
    dismissal: str
    is_replaced: bool = False  # The person's later words, which `dismissal` quotes, took it back.

    @property
    def is_unshown(self) -> bool:
        """Returns whether it keeps the change from being verified."""
        return self.state is not CriterionState.MET and not self.is_replaced

    @property
    def blocks(self) -> bool:
        return self.state is CriterionState.UNMET and not self.dismissal


def standings(loop: Loop) -> list[CriterionStanding]:
    return [_standing(loop, criterion) for criterion in loop.task.criteria]


def _standing(loop: Loop, criterion: Criterion) -> CriterionStanding:
    dismissals = {dismissal.item: dismissal.why for dismissal in loop.seen(Dismissal)}
    dismissal = dismissals.get(criterion.id, "")
    rulings = [each for each in loop.seen(CriterionRuling) if each.criterion == criterion.id]
    ruling = _in_force(rulings, loop.now.key)
    # Only the person can take a criterion back, so the reviewer's word needs theirs to rest on.
    if rulings and rulings[-1].is_replaced and _has_later_words(loop):
        why = dismissal or rulings[-1].evidence or criterion.text
        return CriterionStanding(
            criterion.id, criterion.text, CriterionState.UNVERIFIED, "", why, True
        )
    if ruling is None:
        return CriterionStanding(
            criterion.id, criterion.text, CriterionState.UNVERIFIED, "", dismissal
        )
    return CriterionStanding(criterion.id, criterion.text, ruling.state, ruling.evidence, dismissal)


def _has_later_words(loop: Loop) -> bool:
    return bool(loop.task.instructions) or loop.task.has_follow_up


def _in_force(rulings: list[CriterionRuling], key: str) -> CriterionRuling | None:
    """`met` belongs to its tree. `unmet` holds on a later one until a reviewer says otherwise."""
    here = _last_round_says([ruling for ruling in rulings if ruling.about == key])
    if here and here.state is not CriterionState.UNVERIFIED:
        return here
    decided = [ruling for ruling in rulings if ruling.state is not CriterionState.UNVERIFIED]
    earlier = _last_round_says(decided)
    if earlier and earlier.state is CriterionState.UNMET:
        return earlier
    return here


def _last_round_says(rulings: list[CriterionRuling]) -> CriterionRuling | None:
    if not rulings:
        return None
    last = rulings[-1]
    together = [each for each in rulings if (each.serial, each.about) == (last.serial, last.about)]
    return max(together, key=lambda ruling: _WEIGHT.index(ruling.state))
