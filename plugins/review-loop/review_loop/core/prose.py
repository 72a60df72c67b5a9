"""The files for which, alone, always-on opens no review."""

from __future__ import annotations

from . import triage
from .globs import matches
from .settings import Settings

DEFAULT = (
    "*.{md,markdown,rst,adoc}",
    "{README,CHANGELOG,CHANGES,NEWS,LICENSE,COPYING,NOTICE,AUTHORS}{,.txt}",
)
# Triage names the files of the agents that we work with. These instruct others, or a model.
_INSTRUCTIONS = (
    "{agent,gemini,qwen,conventions,warp,crush}.md",
    "agents.*.md",
    "*{instructions,prompt,chatmode,agent}.md",
    "*.mdc",
    "{prompts,agents,skills,commands,rules}/",
    ".{windsurf,clinerules,roo,kiro,continue,gemini,junie,amazonq}*",
)


def is_skipped(path: str, settings: Settings, rules: str) -> bool:
    """`rules` is the text of the project's rules files, which import others as `@path`."""
    if settings.skip is None:
        is_listed = matches(path.rpartition("/")[2], DEFAULT)
    else:
        is_listed = matches(path, settings.skip)
    if not is_listed:
        return False
    if matches(path.lower(), _INSTRUCTIONS) or triage.kinds([path], settings.always_when):
        return False
    return not any(f"@{start}{path}" in rules for start in ("", "./", "../"))
