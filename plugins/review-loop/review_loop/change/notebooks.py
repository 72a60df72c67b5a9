"""A Jupyter notebook's diff, with each cell's outputs in one line. No source is left out."""

from __future__ import annotations

import difflib
import json
from typing import Any

from ..core.trees import FileDiff
from ..git import changes
from ..text import say

MAX_OUTPUT = 300  # Characters of a text or an error that are worth a reviewer's while.


def summarised(diff: FileDiff, before: bytes, after: bytes) -> FileDiff | None:
    """Returns None if either side is no notebook: then the plain diff stands."""
    try:
        old, new = _lines(before), _lines(after)
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
        return None
    changed = list(difflib.unified_diff(old, new, lineterm=""))[2:]
    hunks = "".join(line + "\n" for line in changed)
    header = changes.header_and_hunks(diff.text)[0] + say("bulk-notebook") + "\n"
    return diff._replace(text=header + hunks, lines=changes.changed_lines(hunks))


def _lines(data: bytes) -> list[str]:
    if not data:
        return []
    notebook = json.loads(data)
    notebook.get("metadata", {}).pop("widgets", None)  # The saved state of outputs.
    for cell in notebook["cells"]:
        cell.pop("execution_count", None)
        if cell.get("outputs"):
            cell["outputs"] = [_output(output) for output in cell["outputs"]]
        if cell.get("attachments"):
            cell["attachments"] = sorted(cell["attachments"])
    # As Jupyter writes it, so that a quoted line of source is found in the file.
    return json.dumps(notebook, indent=1, ensure_ascii=False).split("\n")


def _output(output: dict[str, Any]) -> str:
    data = output.get("data", {})
    text = output.get("text") or data.get("text/plain") or output.get("evalue") or ""
    kinds = ", ".join(data) or output.get("ename") or output.get("output_type")
    return f"{kinds}: {''.join(text)[:MAX_OUTPUT]}"
