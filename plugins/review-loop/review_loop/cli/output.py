"""A result in the form that `--format` asks for."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Sequence

from ..formats import document, markdown, terminal
from ..formats.messages import Refusal
from ..formats.report import Report
from .main import Printed


def of_data(data: object, blocks: Sequence[document.Block], form: str, code: int = 0) -> Printed:
    if form == "sarif":
        raise Refusal("option-choices", name="format", allowed="text, markdown, json")
    if form == "json":
        return Printed(json.dumps(data, indent=2), code)
    if form == "markdown":
        return Printed(markdown.render(blocks), code)
    return Printed(
        terminal.render(blocks, terminal.wants_colour(sys.stdout.isatty(), os.environ)), code, True
    )


def of_report(report: Report, form: str, code: int = 0) -> Printed:
    if form != "sarif":
        return of_data(report, document.whole(report), form, code)
    from ..adapters.release import version
    from ..formats import sarif

    return of_data(sarif.render(report, version()), (), "json", code)
