"""One loop's record and private folder. While the loop is live, this is the truth of it."""

from __future__ import annotations

import json
import os
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property
from importlib import import_module

from ...change import Site
from ...core.loop import Loop
from ...core.observations import Observation
from ...core.records import digest
from ...core.trees import Snapshot
from ...core.vocabulary import LOG
from ...git import Git, changes, objects
from ...git.project import Project
from ...store import stored
from ...store.state_file import checked_id
from ...system import files
from ...text import Refusal, catalogue


class Store:
    def __init__(self, project: Project, id: str, will_fetch: bool = False) -> None:
        self.project = project
        self.id = checked_id(id)
        self._will_fetch = will_fetch

    def path(self, *names: str) -> str:
        return self.project.store("live", self.id, *names)

    @property
    def runner_lock(self) -> str:
        """Whoever works the round holds this lock."""
        return self.path("runner.lock")

    def is_running(self) -> bool:
        return files.is_locked(self.runner_lock)

    @cached_property
    def git(self) -> Git:
        return objects.private_git(self.project, self.id, self._will_fetch)

    @cached_property
    def commands(self) -> dict[str, str]:
        """The keys are fingerprints. A command can hold a secret, so it goes with the loop."""
        saved = json.loads(files.read(self.path("commands.json")) or b"{}")
        return {name: text for name, text in saved.items() if digest(text) == name}

    def save_commands(self) -> None:
        files.write(self.path("commands.json"), json.dumps(self.commands), 0o600)

    @property
    def site(self) -> Site:
        return Site(self.project, self.git, self.commands)

    def load(self) -> Loop | None:
        return stored.load(files.read(self.path("loop.json")) or b"")

    def save(self, loop: Loop) -> Loop:
        files.write(self.path("loop.json"), stored.dump(loop), 0o600)
        return loop

    def snapshot(self, loop: Loop, *needed_next: str) -> Snapshot:
        """Returns the working tree. While git works on it, these modules of ours are imported.

        Imports are most of a short command's time. Two threads that import can deadlock, so the
        snapshot itself must import nothing.
        """
        site = self.site

        def get_ready() -> None:
            with suppress(Refusal):
                site.git.read(loop.scope.base.tree, 0)  # This starts the process that reads files.
                changes.entries(site.git, loop.scope.base, loop.now.snapshot)
            for name in ("loop.stop.rebasing", *needed_next):
                import_module(f"review_loop.{name}")
            catalogue("messages")

        loading = threading.Thread(target=get_ready)
        loading.start()
        try:
            now = site.working_tree(loop)
            changes.entries(site.git, loop.scope.base, now)  # Each such answer is remembered.
            return now
        finally:
            loading.join()

    def refreshed(self, loop: Loop, now: Snapshot | None = None) -> Loop:
        """The loop with the tree as it is now, and its base carried over whatever git has done."""
        return self.followed(loop, now)[0]

    def followed(self, loop: Loop, now: Snapshot | None = None) -> tuple[Loop, bool]:
        """Refreshes it, and returns whether the change can still be told from others' work."""
        from ...change import view
        from ..stop import rebasing

        moved = rebasing.followed(self.site, loop)
        loop = moved or loop
        if loop.session.automatic:
            from ..always_on import authorship

            now = now or self.site.working_tree(loop)
            loop = authorship.without_restored(self, loop, now)
        return view.refreshed(self.site, loop, now), moved is not None

    # What a round needs.

    def current(self) -> Loop:
        loop = self.load()
        if loop is None or loop.ending:
            raise Refusal("loop-over")
        return loop

    def apply(self, transition: Callable[[Loop], Loop]) -> Loop:
        """A runner records everything through this, so a late answer cannot revive a loop."""
        from ... import secrets

        with self.project.lock():
            return self.save(secrets.known(self.project).masked_loop(transition(self.current())))

    def observe(self, observations: Iterable[Observation]) -> Loop:
        from ...core import transitions

        if seen := list(observations):
            return self.apply(lambda loop: transitions.observe(loop, seen))
        return self.current()

    def enter(self, transition: Callable[[Loop], Loop]) -> Loop:
        """`apply`, for a transition that gives new findings ids, which worktrees must not share."""
        from ...core import transitions
        from . import memory

        with files.locked(self.project.store("locks", "ids")):
            taken = memory.ids_taken(self.project, self.id)
            return self.apply(lambda loop: transition(transitions.note_ids_taken(loop, taken)))

    def log(self, event: str, **fields: object) -> None:
        """Only where a loop has been: `review` alone leaves nothing in the person's tree."""
        if os.path.exists(self.project.path(LOG)):
            self.project.log(event, id=self.id, **fields)

    def keep_prompt(self, text: str) -> None:
        from ..run import prompt_file

        if self.current().has_author:
            prompt_file.write(self, text)
