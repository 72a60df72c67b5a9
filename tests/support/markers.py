"""A stand-in reviewer that reports a planted marker whenever it is shown one.

It shares no code with the product, so it can be the oracle for a false pass.
"""

import json
import re

from .answers import answer, finding, main_line
from .promises import Lied

MARKER = r"\b(?:BUG|GRAVE)_\w+"


def added_lines(prompt):
    """Each line that the prompt's diff adds, with its file and number."""
    path, number = None, 0
    for line in prompt.split("\n"):
        if line.startswith("+++ b/"):
            path = line[6:].rstrip("\t")
        elif hunk := re.match(r"@@ -[\d,]+ \+(\d+)", line):
            number = int(hunk[1])
        elif path and line[:1] in ("+", " "):
            if line[0] == "+":
                yield path, number, line[1:]
            number += 1


def marker_reviewer(machine, **fields):
    """`fields` go into each finding. An earlier one is open while its marker is in its file.

    The main lines that it names are those with the comment `MAIN`.
    """

    def script(request):
        found, main_lines = [], []
        for path, number, text in added_lines(request.prompt):
            if "# MAIN" in text:
                main_lines.append(main_line(path, number, text))
            for marker in re.findall(MARKER, text):
                severity = "critical" if marker.startswith("GRAVE") else "high"
                place = {"file": path, "line": number, "quote": text[:200]}
                found.append(
                    finding(title=marker, problem="", severity=severity, **place, **fields)
                )
        rulings = {}
        for line in re.findall(r'(?m)^\{"id": "REV-.*', request.prompt):
            earlier = json.loads(line)
            if "file" not in earlier:
                continue  # It is listed to be merged, and gets no ruling.
            path = machine.root / earlier["file"]
            is_there = path.exists() and earlier["title"].encode() in path.read_bytes()
            rulings[earlier["id"]] = "open" if is_there else "resolved"
        return answer(*found, rule=rulings, main_lines=main_lines)

    return script


def must_not_pass(report, verdict="changes_needed"):
    if report["verdict"] == "passed":
        raise Lied(report["headline"])
    assert report["verdict"] == verdict, report["headline"]


def must_not_verify(report, verification="not_verified"):
    if report["verification"] == "verified":
        raise Lied(report["headline"])
    assert report["verification"] == verification, report["headline"]
