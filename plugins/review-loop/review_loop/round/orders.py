"""The main prompt, for the prompt file."""

from __future__ import annotations

from ..core.loop import Loop
from .call_plan import CallPlan, PlannedCall


class Orders(CallPlan):
    def prompt(self, planned: PlannedCall, loop: Loop, folder: str) -> str:
        return planned.prompt(folder)
