"""Runs a command on any tree of the project, and throws away what it writes."""

from .choice import choose, run
from .terms import Backend, Choice, Command, NoResult, Provisions, Service
from .tree import Tree

__all__ = [
    "Backend",
    "Choice",
    "Command",
    "NoResult",
    "Provisions",
    "Service",
    "Tree",
    "choose",
    "run",
]
