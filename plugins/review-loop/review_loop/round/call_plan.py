"""The calls that the open review round needs, each with its prompt."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Mapping, Sequence

from ..change import Site, file_diffs, guidance, view
from ..core import agenda, checks, globs, jobs, ledger, triage
from ..core.answers import Claim
from ..core.jobs import Job, Traits
from ..core.ledger import Finding
from ..core.loop import Loop
from ..core.observations import Call, Dismissal, TestChange
from ..core.records import NamedTuple, digest
from ..core.settings import Reviewer
from ..core.trees import Skipped
from ..core.vocabulary import (
    CHANGE_LENS,
    REFUTE,
    REREVIEW,
    SECOND_LOOK,
    SECURITY_LENS,
    UX_LENS,
    Depth,
    Executor,
    RoundKind,
)
from ..secrets.masking import mask_command
from ..settings import lenses
from . import prompts


class PlannedCall(NamedTuple):
    call: Call  # It has no answer yet, and its key is a digest of the question alone.
    prompt: Callable[[str], str]  # This takes the folder in which the reviewer finds the code.
    required: bool = True
    sees_pages: bool = False
    may_reuse: bool = True  # An answer from another loop will do.
    known_ids: Collection[str] = ()  # The answer may rule on these findings and criteria.
    images: tuple[str, ...] = ()


class CallPlan:
    def __init__(
        self,
        site: Site,
        loop: Loop,
        hidden: Sequence[Skipped] = (),
        dismissed: Sequence[Dismissal] = (),
        script_guide: str = "",
    ) -> None:
        """A stop, which has to be quick, gives only the site and the loop."""
        self._site = site
        self._loop = loop
        self._round = round = loop.rounds[-1]
        self.change = file_diffs.since(site, loop, round.since, round.snapshot)
        rules = guidance.rules(site.git, loop)
        pasted = [diff.path for diff in self.change.diffs]
        self._nextjs = guidance.in_nextjs_apps(site.git, round.snapshot.tree, pasted)
        self.skipped = tuple({each.path: each for each in (*self.change.skipped, *hidden)}.values())
        self.dismissed = dismissed
        self._opening = prompts.reviewing(loop) + script_guide + prompts.request(loop, rules)
        self._lenses = lenses.with_built_in(loop.setup.lenses)
        earlier = [call.files for call in reversed(loop.seen(Call))]
        self._parts = jobs.split(self.change.diffs, earlier)
        self._previewed = self._files_for_the_browser()
        self._jobs: list[Job] = []
        self.first = self._first()

    def _call(self, lens: str, reviewer: Reviewer, *question: object) -> Call:
        """Two calls with the same reviewer and question ask the same thing."""
        round = self._round
        return Call(
            key=digest(*question),
            lens=lens,
            label=lens,
            reviewer=reviewer,
            about=round.snapshot.key,
            tree=round.snapshot.tree,
            round=round.number,
            serial=len(self._loop.rounds),
        )

    def _planned(self, call: Call, body: str, required: bool, sees_pages: bool) -> PlannedCall:
        def prompt(folder: str) -> str:
            setting = prompts.setting(self._loop, folder, self.skipped, self._check_commands())
            return self._opening + setting + body

        return PlannedCall(call, prompt, required, sees_pages)

    def _check_commands(self) -> dict[str, str]:
        commands = {}
        for standing in checks.standings(self._loop):
            check = standing.check
            command = self._site.commands.get(check.command)
            if command and not check.inert and check.executor is not Executor.BROWSER:
                folder = "" if check.context == "." else f"cd {check.context} && "
                commands[check.id] = folder + mask_command(command, os.environ)
        return commands

    def _files_for_the_browser(self) -> frozenset[str]:
        for check in self._loop.setup.checks:
            if check.executor is Executor.BROWSER and not check.inert:
                return frozenset(p for p in self._loop.now.files if globs.matches(p, check.paths))
        return frozenset()

    def _first(self) -> list[PlannedCall]:
        loop = self._loop
        unread = {each.path for each in self.skipped if not each.why.was_read}
        if not self.change.diffs and unread.issuperset(loop.now.files):
            # No call could make this a pass, so one is made only to rule on findings.
            return [self._rereview("")] if agenda.to_judge(loop) else []

        triaged = set(triage.kinds(self.change.paths, loop.settings.always_when))
        if self._round.kind is RoundKind.REREVIEW and self._fits_one_rereview(triaged):
            return [self._rereview(self._parts[0].text)]
        if not self.change.paths:
            return [self._rereview("")]
        is_large = jobs.is_large(self.change.diffs)
        traits = Traits(is_large, frozenset(triaged), self._nextjs, self._previewed)
        self._jobs = jobs.for_parts(self._parts, self._lenses, traits, loop.settings)
        planned = [self._for_job(job) for job in self._jobs]
        if agenda.has_news_to_judge(loop):
            planned.insert(0, self._rereview(None))
        return planned

    def _fits_one_rereview(self, triaged: set[str]) -> bool:
        """A fix that is large, or newly trips the security triage, gets a first review."""
        if len(self._parts) > 1:
            return False
        if not triaged:
            return True
        before = view.edits(self._site, self._loop, self._loop.scope.base, self._round.since)
        return triaged.issubset(entry.path for entry in before)

    def _for_job(self, job: Job) -> PlannedCall:
        loop = self._loop
        is_everything = len(self._parts) == 1 and self._round.since.tree == loop.scope.base.tree
        is_only_call = loop.settings.depth is Depth.QUICK
        shows_interface = not self._previewed.isdisjoint(job.part.files)
        sees_pages = shows_interface and (job.name == UX_LENS or is_only_call)
        # With nothing to paste, or with pages to see, the diff does not tell two trees apart.
        tree = self._round.snapshot.key if sees_pages or not job.part.text else ""
        question = [self._opening, job.part.text, tree, job.lenses]
        body = prompts.known(loop, self.dismissed) + prompts.review(job, is_everything)
        if job.name != CHANGE_LENS:
            on_this_part = [each.lenses[0] for each in self._jobs if each.part == job.part]
            others = [lens for lens in dict.fromkeys(on_this_part) if lens.name != job.name]
            body += prompts.other_lenses(others)
            question.append([lens.name for lens in others])
        call = self._call(job.name, job.reviewer, *question)
        call = call._replace(label=job.label, files=job.part.files)
        return self._planned(call, body, job.required, sees_pages)

    def _about_findings(self, lens: str, reviewer: Reviewer, *question: object) -> Call:
        """A call that speaks of this loop's findings serves no other loop or round."""
        place = (self._loop.id, self._round.number, self._round.snapshot.key)
        return self._call(lens, reviewer, self._opening, *place, lens, *question)

    def _rereview(self, diff: str | None) -> PlannedCall:
        call = self._about_findings(REREVIEW, self._loop.settings.reviewer, self._round.reply, diff)
        body = prompts.rereview(self._loop, diff, self.dismissed)
        return self._planned(call, body, required=True, sees_pages=bool(self._previewed))

    def security_for(self, asking: Call) -> list[PlannedCall]:
        """Returns the security call that this call of the change lens has asked for."""
        lens = next(lens for lens in self._lenses if lens.name == SECURITY_LENS)
        suffix = asking.label.partition(" ")[2].replace("(second)", "")
        label = f"{SECURITY_LENS} {suffix}".strip()
        reviewer = self._loop.settings.reviewer
        parts = [part for part in self._parts if part.files == asking.files]
        return [self._for_job(Job((lens,), part, label, reviewer)) for part in parts]

    def merge(self, claims: Mapping[str, Claim]) -> PlannedCall:
        """This call has no diff, task or rules, so that it is small and quick."""
        diff_size = max(len(part.text) for part in self._parts)
        listed = prompts.to_merge(claims, diff_size)
        call = self._call(ledger.MERGE, self._loop.settings.reviewer, listed)
        return PlannedCall(call, lambda folder: prompts.merge(listed, folder), required=False)

    def second_look(
        self,
        findings: Sequence[Finding],
        tests: Sequence[TestChange],
        excused: Sequence[checks.CheckStanding],
    ) -> PlannedCall:
        files = {finding.claim.file for finding in findings} | {each.file for each in tests}
        if excused:
            files.update(self._loop.now.files)
        ids = [finding.id for finding in findings]
        call = self._about_findings(SECOND_LOOK, self._loop.settings.reviewer, ids, tests)
        body = prompts.second_look(findings, tests, self._diff_of(files))
        body += "".join(map(prompts.old_failures, excused))
        return self._planned(call, body, required=False, sees_pages=False)

    def refutation(self, findings: Sequence[Finding]) -> PlannedCall:
        reviewer = self._loop.settings.second_reviewer or self._loop.settings.reviewer
        call = self._about_findings(REFUTE, reviewer, [finding.id for finding in findings])
        body = prompts.refute(findings, self._diff_of({each.claim.file for each in findings}))
        return self._planned(call, body, required=False, sees_pages=False)

    def _diff_of(self, files: set[str | None]) -> str:
        diff = "".join(each.text for each in self.change.diffs if each.path in files)
        return diff if len(diff) <= jobs.PART_SIZE else ""
