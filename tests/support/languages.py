"""Puts a language's real toolchain on a scratch machine."""

import shutil
import subprocess
from pathlib import Path

from .machine import TOOLS

INSTALLED = TOOLS / "workspaces"


def use_language(m, language):
    if language == "typescript":
        m.use("tsc", INSTALLED / "typescript/node_modules/typescript/bin/tsc")
    elif language == "go":
        m.use("go", shutil.which("go") or INSTALLED / "go/bin/go")
        m.env["CGO_ENABLED"] = "0"
    elif language == "ruby":
        m.use("ruby", shutil.which("ruby") or INSTALLED / "ruby/bin/ruby")
    elif language == "java":
        for name in ("java", "javac"):
            m.use(name, shutil.which(name) or INSTALLED / "javac/bin" / name)
    elif language == "rust":
        rustc = shutil.which("rustc") or INSTALLED / "cargo/bin/rustc"
        # rustup's stand-ins look for their toolchain in the real HOME.
        toolchain = subprocess.check_output([rustc, "--print", "sysroot"], text=True).strip()
        m.use("rustc", Path(toolchain, "bin/rustc"))
