"""Writes the settings as the project's formatter would, or its own checks would fail on them."""

from __future__ import annotations

import json
import os
import shlex

from ..core.vocabulary import SETTINGS
from ..settings.parsing import Layer
from ..workspace import Command
from .trials import Trials

SECONDS = 15

# A file that shows that the project has a formatter, and how that formats its standard input.
_FORMATTERS = {
    "biome.json": f"biome format --stdin-file-path={SETTINGS}",
    "biome.jsonc": f"biome format --stdin-file-path={SETTINGS}",
    "node_modules/.bin/biome": f"biome format --stdin-file-path={SETTINGS}",
    "node_modules/.bin/oxfmt": f"oxfmt --stdin-filepath={SETTINGS}",
    "node_modules/.bin/prettier": f"prettier --stdin-filepath={SETTINGS}",
    "dprint.json": f"dprint fmt --stdin {SETTINGS}",
    "deno.json": "deno fmt --ext json -",
}


def formatted(trials: Trials, layer: Layer) -> str:
    """A project may have two, of which one leaves JSON alone, so the text goes through each."""
    text = json.dumps(layer, indent=2) + "\n"
    project = trials.site.project
    found = [command for sign, command in _FORMATTERS.items() if os.path.exists(project.path(sign))]
    for formatter in reversed(dict.fromkeys(found)):
        script = f'PATH="$PWD/node_modules/.bin:$PATH"; printf %s {shlex.quote(text)} | {formatter}'
        output = trials.run(Command(f"{script} 2>/dev/null", SECONDS, trusted=True), {}).output
        if "".join(output.split()) == "".join(text.split()):
            text = output
    return text
