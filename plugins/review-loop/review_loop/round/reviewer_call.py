"""One call: from a prompt to a checked answer, or to the failure that took its place."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Sequence

from ..change import Site, Update
from ..core.answers import Answer, Claim, Failure, Usage
from ..core.loop import Loop
from ..core.observations import Call
from ..core.settings import Reviewer, Settings
from ..core.vocabulary import AGENT_SETTINGS, Cause
from ..git import trees
from ..reviewers import answers, driver
from ..reviewers.interface import Request, Response
from ..secrets.masking import MASK, Secrets
from ..text import Refusal, say, section
from ..text.safe import one_line
from ..workspace import workspaces
from .call_plan import PlannedCall

_FALL_BACK_ON = (
    Cause.QUOTA,
    Cause.OUTAGE,
    Cause.UNREACHABLE,
    Cause.NOT_INSTALLED,
    Cause.REFUSED,
    Cause.INVALID,
)
_SAME_FOR_EVERY_CALL = (Cause.QUOTA, Cause.LOGGED_OUT, Cause.UNREACHABLE)


def described(reviewer: Reviewer) -> str:
    asked = driver(reviewer.program).as_asked(reviewer)
    model = asked.model or say("default-model")
    return say("reviewer", program=asked.program, model=model, effort=asked.effort)


class Caller:
    def __init__(
        self,
        site: Site,
        settings: Settings,
        place: Request,
        secrets: Secrets,
        anchor: Callable[[Sequence[Claim]], list[Claim]],
    ) -> None:
        self._site = site
        self._settings = settings
        self._place = place
        self._secrets = secrets
        self._anchor = anchor
        self._down: dict[Reviewer, Failure] = {}

    def ask(self, planned: PlannedCall) -> list[Call]:
        """Returns the call, and after it the fallback's if it came to that."""
        label, reviewer = planned.call.label, planned.call.reviewer
        self._site.tell(Update.BEGIN, label, say("job-began"))
        calls = [self._ask(planned, reviewer)]
        failure, fallback = calls[0].failure, self._settings.fallback
        if failure and failure.cause in _FALL_BACK_ON and fallback not in (None, reviewer):
            assert fallback
            told = say("falling-back", cause=failure.cause, reviewer=described(fallback))
            self._site.tell(Update.NEWS, label, told)
            calls.append(self._ask(planned, fallback)._replace(is_fallback=True))
        self._site.tell(Update.END, label, _outcome(calls[-1]))
        return calls

    def _ask(self, planned: PlannedCall, reviewer: Reviewer) -> Call:
        """An answer that cannot be used is asked for once more."""
        program = driver(reviewer.program)
        call = planned.call._replace(reviewer=program.as_asked(reviewer))
        if failure := self._down.get(reviewer) or program.obstacle(self._place.folder):
            return call._replace(failure=failure)
        began = time.monotonic()
        problem = ""
        for _ in range(2):
            response = program.ask(self._request(planned, reviewer, problem))
            call = _charged(call, response, time.monotonic() - began)
            failure = response.failure
            if failure and failure.cause is Cause.INVALID:  # The program itself has checked it.
                problem = self._secrets.mask(failure.detail)
                continue
            if failure:
                if failure.cause in _SAME_FOR_EVERY_CALL:
                    self._down[reviewer] = failure
                break
            call, problem = self._with_answer(call, response.text, planned)
            if not problem:
                break
            failure = Failure(Cause.INVALID, one_line(problem), reviewer.program)
        return call._replace(failure=None if call.answer else self._secrets.masked(failure))

    def _with_answer(self, call: Call, text: str, planned: PlannedCall) -> tuple[Call, str]:
        """Returns the call, and what was wrong with its answer if that is worth a second try."""
        try:
            answer = answers.parse(text, planned.known_ids)
        except Refusal as error:
            return call, self._secrets.mask(str(error))
        claims = [each._replace(quote=self._secrets.unsealed(each.quote)) for each in answer.claims]
        answer = self._secrets.masked(answer._replace(claims=tuple(self._anchor(claims))))
        problem = " ".join(answer.rejected) if answer.lost_a_claim else ""
        return call._replace(answer=_with_earlier_claims(answer, call.answer)), problem

    def _sealed(self, prompt: str) -> str:
        prompt = self._secrets.sealed(prompt)
        return prompt + section("secrets-named") if MASK + "{" in prompt else prompt

    def _request(self, planned: PlannedCall, reviewer: Reviewer, problem: str) -> Request:
        def tell(text: str) -> None:
            self._site.tell(Update.NOTE, planned.call.label, self._secrets.mask(text))

        retry = ""
        if problem:
            tell(say("retrying", problem=problem))
            retry = section("retry", problem=problem)
        return self._place._replace(
            reviewer=reviewer,
            prompt=lambda folder: self._sealed(planned.prompt(folder)) + retry,
            timeout=self._settings.timeout,
            command=self._site.commands.get(reviewer.command, ""),
            tell=tell,
            images=planned.images,
        )


def _charged(call: Call, response: Response, seconds: float) -> Call:
    old, new = call.usage, response.usage
    usage = Usage(
        model=new.model,
        input=old.input + new.input,
        cached=old.cached + new.cached,
        output=old.output + new.output,
        seconds=seconds,
    )
    return call._replace(usage=usage, confinement=response.confinement)


def _with_earlier_claims(answer: Answer, earlier: Answer | None) -> Answer:
    """A retry takes back none of the findings of the answer before it."""
    if earlier is None:
        return answer
    titles = {claim.title for claim in answer.claims}
    kept = [claim for claim in earlier.claims if claim.title not in titles]
    return answer._replace(claims=(*answer.claims, *kept))


def _outcome(call: Call) -> str:
    if call.answer is None:
        return say("call-failed", cause=call.failure and call.failure.cause)
    return say("call-answered", count=len(call.answer.claims), seconds=round(call.usage.seconds))


def place_for_reviewers(site: Site, loop: Loop, private: str) -> Request:
    """`private` is an empty folder of ours, which lasts as long as the round."""
    root, wanted = site.project.root, loop.now.snapshot.tree
    scratch = os.path.join(private, "scratch")
    os.mkdir(scratch)
    settings = _settings_at_start(site, loop)
    if not loop.scope.target:
        return Request(root, scratch, workspaces.shown(site, wanted, live=wanted), settings)

    folder = os.path.join(private, "tree")
    trees.check_out(site.git, wanted, folder)
    # A workspace writes out only what differs from the live folder, and the rest shows through.
    # With the change's files counted as differing, an edit meanwhile cannot reach the reviewer.
    tree = workspaces.shown(site, wanted, site.working_tree(loop).tree)
    live = trees.with_files(site.git, tree.live, [(path, "", "") for path in loop.now.files])
    return Request(folder, scratch, tree._replace(live=live), settings)


def _settings_at_start(site: Site, loop: Loop) -> dict[str, bytes]:
    """A change may not lift a rule that protects a file, or add one that blinds its reviewer."""
    found = {}
    for path in loop.now.files:
        if path.partition("/")[0] in AGENT_SETTINGS and path.endswith(".json"):
            found[path] = site.git.read(f"{loop.start.rules_tree}:{path}") or b""
    return found
