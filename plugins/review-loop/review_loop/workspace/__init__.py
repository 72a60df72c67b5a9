"""Runs a command on any tree of the project, and throws away what it writes."""

from .builds import Builds, run
from .choice import choose
from .terms import Backend, Command, NoResult, Provisions, Service, Tree

__all__ = [
    "Backend",
    "Builds",
    "Command",
    "NoResult",
    "Provisions",
    "Service",
    "Tree",
    "choose",
    "run",
]
