"""`make bench [ONLY=NAME]`: each figure beside its limit, as a Markdown table."""

from __future__ import annotations

import importlib
import sys
from pathlib import Path

from measure import Benchmark


def main(only: list[str]) -> int:
    known: dict[str, Benchmark] = {}
    for file in sorted(Path(__file__).parent.glob("[a-z]*.py")):
        for benchmark in getattr(importlib.import_module(file.stem), "ALL", ()):
            known[benchmark.__name__] = benchmark
    if not known.keys() >= set(only):
        raise SystemExit(f"ONLY takes: {' '.join(known)}")
    print("The models are scripted.\n\n| Figure | Measured | At most | From |\n|---|--:|--:|---|")
    missed = 0
    for name in only or known:
        for figure in known[name]():
            missed += figure.value > figure.most
            value = f"{figure.value:.3g}" + (" MISSED" if figure.value > figure.most else "")
            print(f"| {figure.name} | {value} | {figure.most} | {figure.detail} |", flush=True)
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
