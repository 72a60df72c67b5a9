"""The layers of settings (person, project, variables, flags) made one.

A command can hold a secret, so it goes into `commands`, and only its fingerprint into the result.
"""

from __future__ import annotations

import json
import posixpath
from collections.abc import Sequence

from ..core.paths import INTERFACE
from ..core.records import decode, digest
from ..core.settings import Check, Reviewer, Settings
from ..core.vocabulary import DEFAULT_PROGRAM, Executor, Level, Program, Source, Timing
from ..text import Refusal
from ..text.safe import one_line
from .parsing import PREVIEW_ID, Layer

Commands = dict[str, str]  # Fingerprint to the text that it stands for.

_OF_REVIEWER = ("model", "effort", "command")
_SPARE_REVIEWERS = ("fallback", "second_reviewer")


def _fingerprint(text: str, commands: Commands) -> str:
    commands[digest(text)] = text
    return digest(text)


def resolve(
    layers: Sequence[Layer], commands: Commands, default: Program = DEFAULT_PROGRAM
) -> Settings:
    """Later layers win."""
    merged: Layer = {}
    profiles: Layer = {}
    for layer in layers:
        merged.update(layer)
        profiles.update(layer.get("profiles", {}))

    chosen: Layer = {"reviewer": default}
    for layer in layers:
        if "reviewer" in layer:
            named = _profile(layer["reviewer"], profiles, default)
            if named["reviewer"] != chosen["reviewer"]:
                chosen.pop("model", None)  # A model is one program's.
            chosen.update(named)
        chosen.update({key: layer[key] for key in _OF_REVIEWER if key in layer})

    reviewers = {"reviewer": _reviewer(chosen, merged, commands)}
    for key in _SPARE_REVIEWERS:
        if key in merged:
            reviewers[key] = _reviewer(_profile(merged[key], profiles, default), merged, commands)
    plain = {key: value for key, value in merged.items() if key not in reviewers}
    settings = decode(Settings, {**plain, **merged.get("security", {})})
    return settings._replace(
        reviews_dir=posixpath.normpath(settings.reviews_dir),
        reviewer=reviewers["reviewer"],
        fallback=reviewers.get("fallback"),
        second_reviewer=reviewers.get("second_reviewer"),
    )


def _profile(name: str, profiles: Layer, default: Program) -> Layer:
    is_program = name in list(Program)
    profile = {"reviewer": name if is_program else default, **profiles.get(name, {})}
    if not (is_program or name in profiles) or profile["reviewer"] not in list(Program):
        unknown = profile["reviewer"] if name in profiles else name
        known = ", ".join([*Program, *profiles])
        raise Refusal("unknown-reviewer", name=one_line(unknown, 40), known=known)
    return profile


def _reviewer(chosen: Layer, merged: Layer, commands: Commands) -> Reviewer:
    reviewer = Reviewer(
        Program(chosen["reviewer"]),
        chosen.get("model", ""),
        chosen.get("effort", Reviewer().effort),
    )
    if reviewer.program is not Program.COMMAND:
        return reviewer
    command = chosen.get("command", merged.get("command"))
    if command is None:
        raise Refusal("no-command")
    return reviewer._replace(command=_fingerprint(command, commands))


def provisions(layer: Layer, commands: Commands) -> str:
    """Returns the fingerprint of the layer's `prepare` and `services`, or "" if it has neither."""
    given = {key: layer[key] for key in ("prepare", "services") if layer.get(key)}
    return _fingerprint(json.dumps(given, sort_keys=True), commands) if given else ""


def checks(layer: Layer, source: Source, commands: Commands) -> list[Check]:
    found = [_check(entry, source, commands) for entry in layer.get("checks", ())]
    if "preview" in layer:
        found.append(_preview(layer["preview"], source, commands))
    return found


def _check(entry: Layer, source: Source, commands: Commands) -> Check:
    command = _fingerprint(entry.get("command", ""), commands)
    profile = ""
    if entry.get("profile"):
        profile = _fingerprint(json.dumps(entry["profile"], sort_keys=True), commands)
    return Check(
        id=entry.get("id", f"check-{command[:6]}"),
        command=command,
        executor=Executor(entry.get("executor", Executor.RUNNER)),
        profile=profile,
        context=posixpath.normpath(entry.get("context", ".")),
        level=Level(entry.get("level", Level.TEST)),
        required=not entry.get("optional", False),
        must_pass=entry.get("must_pass", False),
        paths=tuple(entry.get("paths", ())),
        when=Timing(entry.get("when", Timing.ALWAYS)),
        timeout=entry.get("timeout", Check("", "").timeout),
        source=source,
        reason=entry.get("reason", ""),
        report=entry.get("report", ""),
    )


def _preview(entry: Layer, source: Source, commands: Commands) -> Check:
    """It is accepted, frozen, disputed and dismissed as any check is."""
    profile = {"url": entry["url"], "pages": entry.get("pages", ["/"])}
    if "login" in entry:
        profile["login"] = entry["login"]
    as_check = {
        "id": PREVIEW_ID,
        "command": entry["command"],
        "executor": Executor.BROWSER,
        "profile": profile,
        "context": entry.get("context", "."),
        "level": Level.STATIC,
        "must_pass": True,
        "paths": entry.get("paths", INTERFACE),
    }
    return _check(as_check, source, commands)
