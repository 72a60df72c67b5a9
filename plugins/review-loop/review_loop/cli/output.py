"""A result in the form that `--format` asks for. Each form is imported only when it is."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Sequence

from .. import report
from ..core.loop import Loop
from ..core.vocabulary import Place
from ..report import terminal
from ..report.blocks import Block
from ..system.files import width_of
from ..text import Refusal
from ..text.safe import clean
from . import Printed

ROWS_OF_A_RUN = 6  # The runner prints its own next steps under the report of a live loop.


def of_data(data: object, blocks: Sequence[Block], form: str, code: int = 0) -> Printed:
    if form == "sarif":
        raise Refusal("option-choices", name="format", allowed="text, markdown, json")
    if form == "json":
        # The same value, spelt so that a CI runner finds no command of its own in the log.
        return Printed(json.dumps(data, indent=2).replace("##[", "#\\u0023["), code)
    if form == "markdown":
        from ..report import markdown

        return Printed(markdown.render(blocks), code)
    colour = terminal.wants_colour(sys.stdout.isatty(), os.environ)
    return Printed(terminal.render(blocks, colour, width_of(sys.stdout)), code, is_clean=True)


def of_loop(loop: Loop, form: str, code: int = 0, **more: object) -> Printed:
    """Its report, which as text is the short one. JSON also gets the fields in `more`."""
    if form == "json":
        return of_data({**more, **report.build(loop)}, (), form, code)
    if form == "sarif":
        from ..report import sarif
        from ..store.release import version

        return of_data(sarif.render(report.build(loop), version()), (), "json", code)
    if form == "markdown":
        from ..report import document

        return of_data(None, document.for_a_page(report.build(loop)), form, code)
    return Printed(_for_a_terminal(loop, is_whole=False), code, is_clean=True)


def whole_report(loop: Loop, form: str) -> Printed:
    if form in ("json", "sarif", "markdown"):
        return of_loop(loop, form)
    return Printed(_for_a_terminal(loop, is_whole=True), is_clean=True)


def _for_a_terminal(loop: Loop, is_whole: bool) -> str:
    from ..report import document, next_steps, screen

    data = report.build(loop)
    for finding in data["findings"]:  # So that an editor can open `file:line` from this folder.
        if finding["file"] and finding["place"] is not Place.NOT_FOUND:
            finding["file"] = os.path.relpath(os.path.join(loop.root, finding["file"]))
            for place in finding["places"]:
                place["file"] = os.path.relpath(os.path.join(loop.root, place["file"]))
    colour, width = terminal.wants_colour(sys.stdout.isatty(), os.environ), width_of(sys.stdout)
    body = terminal.render([document.title(data), *document.body(data, is_whole)], colour, width)

    rows = os.get_terminal_size(sys.stdout.fileno()).lines if width else 0
    rows = (rows or 24) - 1  # The shell's prompt takes one.
    if loop.has_author and not loop.ending:
        rows -= ROWS_OF_A_RUN
    steps = [clean(step) for step in next_steps.for_person(loop)]
    return f"{body}\n\n{screen.last(data, steps, colour, width, rows)}"
