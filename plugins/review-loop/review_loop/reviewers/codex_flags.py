"""The command line of a confined `codex exec`, with the person's own flags laid over it."""

from __future__ import annotations

import os
import shlex

from ..core.records import NamedTuple
from ..core.settings import Reviewer
from ..core.vocabulary import Confinement
from ..text import Refusal
from ..workspace.codex_sandbox import as_flags, table

VARIABLE = "REVIEW_LOOP_CODEX_FLAGS"
_LONG = {
    "-s": "--sandbox",
    "-m": "--model",
    "-C": "--cd",
    "-c": "--config",
    "-p": "--profile",
    "-o": "--output-last-message",
}
_BYPASS = {"--yolo", "--dangerously-bypass-approvals-and-sandbox"}
_LOOSENING = {"--add-dir", "--cd", "--full-auto", "--approve-for-me"}
_GUARDING_KEYS = ("sandbox", "approval", "permissions", "default_permissions", "mcp_servers")

# Each keeps something of the person's, or of the change under review, away from the reviewer.
_SETTINGS = (
    "approval_policy=never",
    "approvals_reviewer=user",  # Where `never` is not allowed, `exec` then refuses each request.
    "notify=[]",
    "project_doc_max_bytes=0",
)
# A release that does not know one of these has no such feature, and refuses the key by name.
SWITCHES = (
    "features.hooks=false",
    "features.shell_snapshot=false",  # In 0.140 the snapshot brings the API keys back.
    "features.plugins=false",
    "features.apps=false",
    "features.unbounded_connection_retries=false",
    "skills.include_instructions=false",
    "web_search=disabled",
)


class Flag(NamedTuple):
    name: str
    value: str = ""

    @property
    def words(self) -> list[str]:
        return [self.name, self.value] if self.value else [self.name]


def persons() -> list[Flag]:
    try:
        words = shlex.split(os.environ.get(VARIABLE, ""))
    except ValueError as error:
        raise Refusal("bad-codex-flags", error=error) from error
    flags: list[Flag] = []
    for word in words:
        if word.startswith("--"):
            flags.append(Flag(*word.split("=", 1)))
        elif word.startswith("-"):
            flags.append(Flag(_LONG.get(word[:2], word[:2]), word[2:].removeprefix("=")))
        elif flags and not flags[-1].value:
            flags[-1] = Flag(flags[-1].name, word)
        else:
            raise Refusal("bad-codex-flags", error=word)
    return flags


def _setting(flags: list[Flag], key: str) -> str:
    pairs = [flag.value.partition("=") for flag in flags if flag.name == "--config"]
    return {name.strip(): value.strip("\"' ") for name, _, value in pairs}.get(key, "")


def as_asked(reviewer: Reviewer) -> Reviewer:
    """Returns the model and effort that Codex will really be asked for."""
    flags = persons()
    return reviewer._replace(
        model=dict(flags).get("--model") or _setting(flags, "model") or reviewer.model,
        effort=_setting(flags, "model_reasoning_effort") or reviewer.effort,
    )


def confinement() -> Confinement:
    flags = persons()
    mode = dict(flags).get("--sandbox") or _setting(flags, "sandbox_mode")
    if _BYPASS & set(dict(flags)) or mode == "danger-full-access":
        return Confinement.NONE
    keys = [flag.value for flag in flags if flag.name == "--config"]
    loose = _LOOSENING & set(dict(flags)) or any(key.startswith(_GUARDING_KEYS) for key in keys)
    return Confinement.LOOSENED if loose or mode == "workspace-write" else Confinement.SANDBOX


def leaves_the_sandbox_to_us() -> bool:
    return confinement() is Confinement.SANDBOX and "--sandbox" not in dict(persons())


def config_flags() -> list[str]:
    """Returns the person's flags that decide which configuration loads."""
    words = []
    for flag in persons():
        if flag.name in ("--config", "--profile"):
            words += flag.words
    return words


def command_line(
    reviewer: Reviewer, flags: list[Flag], settings: list[str], folders: list[str]
) -> list[str]:
    """Of `flags`, those that the person gives too are left out: Codex refuses a repeated one."""
    ours = [
        *map(Flag, ("--json", "--ephemeral", "--ignore-rules", "--skip-git-repo-check")),
        Flag("--color", "never"),
        *flags,
    ]
    if reviewer.model:
        ours.append(Flag("--model", reviewer.model))
    own = persons()
    replaced = set(dict(own)) - {"--image"}
    if replaced & {*_BYPASS, "--full-auto", "--approve-for-me"}:
        replaced.add("--sandbox")
    words = []
    for flag in ours:
        if flag.name not in replaced:
            words += flag.words
    # Without an entry, Codex 0.140 adds the folder to the person's config.toml as trusted.
    untrusted = table(dict.fromkeys(folders, '{trust_level="untrusted"}'))
    effort = f"model_reasoning_effort={reviewer.effort}"
    words += as_flags([*_SETTINGS, *settings, effort, f"projects={untrusted}"])
    for flag in own:
        words += flag.words
    return [*words, "--", "-"]


def sandbox_mode() -> Flag:
    return Flag("--sandbox", _setting(persons(), "sandbox_mode") or "workspace-write")
