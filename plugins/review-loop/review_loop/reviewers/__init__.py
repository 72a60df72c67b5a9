"""Reviewers: each is a module that is named for its `Program` and satisfies `Driver`."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, cast

from ..core.vocabulary import Program

if TYPE_CHECKING:
    from .interface import Driver


def driver(program: Program) -> Driver:
    """Imported on demand, because imports are most of a hook's time."""
    return cast("Driver", import_module(f"{__name__}.{program.value}"))
