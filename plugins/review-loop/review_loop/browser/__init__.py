"""Sees the app's pages in a browser, on the starting tree and on the new one."""

from .preview import EXTRA_SECONDS, Preview, drives_page, script_guide, with_app
from .review import PageChange, briefing, review
from .tools import install, obstacle

__all__ = [
    "EXTRA_SECONDS",
    "PageChange",
    "Preview",
    "briefing",
    "drives_page",
    "install",
    "obstacle",
    "review",
    "script_guide",
    "with_app",
]
