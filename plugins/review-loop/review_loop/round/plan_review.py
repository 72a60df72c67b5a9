"""Reviews the latest plan against the task and the repository. It is one call."""

from __future__ import annotations

from collections.abc import Sequence

from ..change import Site, change_secrets, guidance
from ..core import ledger, plans
from ..core.answers import Anchor, Claim
from ..core.loop import Loop
from ..core.observations import Call, Plan
from ..core.records import digest
from ..core.vocabulary import PLAN_REVIEW, Status
from ..reviewers.interface import Request
from ..text import section
from ..workspace.scratch import scratch
from . import prompts
from .call_plan import PlannedCall
from .calls import make
from .reviewer_call import Caller


def calls(site: Site, loop: Loop) -> list[Call]:
    plan = loop.seen(Plan)[-1]
    rules = guidance.rules(site.git, loop)
    opening = section("plan-reviewing", block_on=loop.settings.block_on)
    opening += prompts.request(loop, rules)
    about_plans = [finding for finding in ledger.findings(loop) if finding.is_about_plan]
    still_open = [finding for finding in about_plans if finding.status is Status.OPEN]

    reviewer, tree = loop.settings.reviewer, loop.now.snapshot.tree
    key = digest(opening, plan.about, tree)
    planned = PlannedCall(
        Call(key, PLAN_REVIEW, PLAN_REVIEW, reviewer, plan.about, tree, len(loop.seen(Plan))),
        prompt=lambda folder: opening + prompts.plan(plan.text, folder, still_open),
        may_reuse=not about_plans,
    )
    with scratch(site.project.root) as private:
        place = Request(site.project.root, private.folder)
        caller = Caller(site, loop.settings, place, change_secrets.of(site, loop), _about_the_plan)
        return list(make(site, loop, caller, [planned]))


def _about_the_plan(claims: Sequence[Claim]) -> list[Claim]:
    """Whatever code it cites, a claim is about the plan, and there is nothing yet to run."""
    placed = []
    for claim in claims:
        anchor = Anchor(code=plans.key_of(claim.title))
        placed.append(claim._replace(anchor=anchor, script=None))
    return placed
