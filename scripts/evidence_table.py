"""`make evidence`: runs scripts and probes on small real projects, and writes the table.

Given the names of some projects, it only prints their rows.
"""

from __future__ import annotations

import re
import sys
from contextlib import closing

from support.machine import CHECKOUT, Machine
from support.sample_projects import PROJECTS, RIGHT, observe, reaches

PAGE = CHECKOUT / "docs/testing.md"
BEGIN, END = "<!-- make evidence: begin -->", "<!-- make evidence: end -->"
HEAD = [
    "| Project | Back end | Bug | Start | Fix | Bug again | Tested change | Untested change |",
    "|---|---|---|---|---|---|---|---|",
]
WRONG = " WRONG"


def rows_of(name: str) -> list[str]:
    project = PROJECTS[name]
    with closing(Machine()) as m:
        _, runs = observe(m, project, timeout=20 if project.needs_a_socket else 60)
        reports = {backend: reaches(m, project, backend) for backend in runs}
    rows = []
    for backend, found in runs.items():
        lacks_a_socket = backend == "copy" and project.needs_a_socket
        cells = [name, backend]
        for run, right in zip(found, RIGHT):
            cell = "timeout" if run.code is None else str(run.code)
            if run.code != right and not lacks_a_socket:
                print(f"{name}, {backend}: {cell}: {run.out[-1000:]}", file=sys.stderr)
                cell += WRONG
            cells.append(cell)
        for report, right_reach in zip(reports[backend], ("shown", "missed")):
            cell = report["reach"]
            if cell != right_reach and not (lacks_a_socket and cell == "unknown"):
                print(f"{name}, {backend}: {report['headline']}", file=sys.stderr)
                cell += WRONG
            cells.append(cell)
        rows.append(f"| {' | '.join(cells)} |")
    return rows


def main(only: list[str]) -> int:
    if not PROJECTS.keys() >= set(only):
        raise SystemExit(f"The projects are: {'; '.join(PROJECTS)}")
    lines = list(HEAD)
    print("\n".join(lines))
    for name in only or PROJECTS:
        rows = rows_of(name)
        print("\n".join(rows), flush=True)
        lines += rows
    table = "\n".join(lines)
    if not only:
        marked = f"{BEGIN}\n{table}\n{END}"
        page, count = re.subn(f"(?s){BEGIN}.*{END}", lambda _: marked, PAGE.read_text())
        if not count:
            raise SystemExit(f"{PAGE} has no place for the table. Add {BEGIN} and {END}.")
        PAGE.write_text(page)
    return int(WRONG in table)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
