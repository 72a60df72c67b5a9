"""The stored loop, as a round needs it. `loop/record` provides it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Protocol

from ..core.loop import Loop
from ..core.observations import Observation


class Record(Protocol):
    def current(self) -> Loop: ...

    def apply(self, transition: Callable[[Loop], Loop]) -> Loop: ...

    def observe(self, observations: Iterable[Observation]) -> Loop: ...

    def enter(self, transition: Callable[[Loop], Loop]) -> Loop: ...

    def log(self, event: str, **fields: object) -> None: ...

    def keep_prompt(self, text: str) -> None: ...
