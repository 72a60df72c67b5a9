"""What the runs of a finding's scripts show."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from .observations import Hearing, Script, ScriptRun
from .records import digest
from .trees import Snapshot
from .vocabulary import Evidence, IntroducedBy

DEFECT_PRESENT = 42
DEFECT_ABSENT = 0

Runs = dict[str, dict[str, ScriptRun]]  # The keys are a script's name, and then a tree's key.


def name_of(script: Script) -> str:
    return digest(script.source.text)[:20]


def index(runs: Iterable[ScriptRun]) -> Runs:
    indexed: Runs = {}
    for run in runs:
        indexed.setdefault(run.script, {})[run.about] = run
    return indexed


class Scripts:
    """The scripts of one finding, with their runs on every tree."""

    def __init__(
        self, scripts: Sequence[Script], runs: Runs, hearings: Sequence[Hearing], base: Snapshot
    ) -> None:
        self._all = scripts
        self._runs = runs
        self._hearings = hearings
        self._base = base
        self.counting = self._those_that_count()

    def run(self, script: Script, key: str) -> ScriptRun | None:
        return self._runs.get(name_of(script), {}).get(key)

    def latest_run(self, script: Script, key: str) -> ScriptRun | None:
        """Its run on this tree, or else on the tree that it was written for."""
        return self.run(script, key) or self.run(script, script.raised_on.key)

    def _exit(self, script: Script, key: str) -> int | None:
        run = self.run(script, key)
        return run.exit_code if run else None

    def _has_reproduced(self, script: Script) -> bool:
        for key, run in self._runs.get(name_of(script), {}).items():
            if run.exit_code == DEFECT_PRESENT and key != self._base.key:
                return True
        return False

    def _those_that_count(self) -> list[Script]:
        counting: list[Script] = []
        for script in self._all:
            if script.fixed_on:
                # A replacement has to tell the old tree from the new one. Otherwise `exit 0`
                # would clear any finding.
                fixed = script.fixed_on.key
                if self._exit(script, script.raised_on.key) != DEFECT_PRESENT:
                    continue
                if self._exit(script, fixed) != DEFECT_ABSENT:
                    continue
                counting = [old for old in counting if self._exit(old, fixed) != DEFECT_PRESENT]
            elif script.is_second_try:
                counting = [old for old in counting if self._has_reproduced(old)]
            counting.append(script)
        return counting

    def reproduce_on(self, key: str) -> bool:
        return any(self._exit(script, key) == DEFECT_PRESENT for script in self.counting)

    def prove_fix_on(self, key: str) -> bool:
        return self.evidence_on(key) is Evidence.FIX_PROVEN

    def have_reproduced(self) -> bool:
        return any(self._has_reproduced(script) for script in self.counting)

    def evidence_on(self, key: str) -> Evidence:
        if self.reproduce_on(key):
            return Evidence.REPRODUCED
        reproducing = [script for script in self.counting if self._has_reproduced(script)]
        if reproducing:
            if all(self._exit(script, key) == DEFECT_ABSENT for script in reproducing):
                return Evidence.FIX_PROVEN
            return Evidence.REPRODUCED
        # On any later tree, exit 0 could not tell a false alarm from a fix.
        exits = {self._exit(script, script.raised_on.key) for script in self.counting}
        if exits == {DEFECT_ABSENT}:
            return Evidence.NOT_REPRODUCED
        return Evidence.CLAIMED

    def introduced_by(self, before_fixes: Snapshot | None) -> IntroducedBy | None:
        reproducing = [script for script in self.counting if self._has_reproduced(script)]
        for script in reproducing:
            if before_fixes and self._exit(script, before_fixes.key) == DEFECT_ABSENT:
                return IntroducedBy.FIXES
        for script in reproducing:
            if self._exit(script, self._base.key) == DEFECT_ABSENT:
                return IntroducedBy.CHANGE
        return None

    def best_on(self, key: str) -> tuple[Script | None, ScriptRun | None]:
        """Returns the script that says most about this tree, with its latest run."""
        if not self.counting:
            return None, None
        script = max(
            self.counting,
            key=lambda each: (self._exit(each, key) == DEFECT_PRESENT, self._has_reproduced(each)),
        )
        return script, self.latest_run(script, key)

    def not_shown_yet(self) -> list[Script]:
        """The scripts that ran, never showed the defect, and have not gone back to the reviewer."""
        if self.have_reproduced():
            return []
        shown: set[str] = set()
        for hearing in self._hearings:
            shown.update(hearing.scripts)
        waiting = []
        for script in self.counting:
            run = self.run(script, script.raised_on.key)
            has_run = run and (run.seconds or not run.no_result)  # A timeout counts.
            if has_run and not (script.is_second_try or name_of(script) in shown):
                waiting.append(script)
        return waiting

    def were_shown_on(self, key: str) -> bool:
        """Returns whether the reviewer has had its second look at them on this tree."""
        return any(hearing.about == key for hearing in self._hearings)

    def owed(self, now: Snapshot, before_fixes: Snapshot | None) -> list[tuple[Script, Snapshot]]:
        """The runs still to make. Older trees are worth one only once the defect has shown."""
        wanted = []
        for script in self._all:
            trees = [script.raised_on, script.fixed_on]
            if script in self.counting:
                trees.append(now)
                if self._has_reproduced(script):
                    trees += [self._base, before_fixes]
            for tree in trees:
                if tree and not self.run(script, tree.key):
                    wanted.append((script, tree))
        return wanted
