"""Which release of review-loop this is."""

from __future__ import annotations

import json
import os
from contextlib import suppress
from functools import cache

from ..core.vocabulary import MANIFEST
from ..git import Git
from ..system import files
from ..text import PACKAGE

PLUGIN = os.path.dirname(PACKAGE)
PROGRAM = f"{PLUGIN}/bin/review-loop"


def version() -> str:
    """It stands in the plugin's manifest alone. A wheel carries a copy of that file."""
    manifest = files.read(f"{PACKAGE}/data/plugin.json") or files.read(f"{PLUGIN}/{MANIFEST}")
    return str(json.loads(manifest or b"{}").get("version", "unknown"))


@cache
def commit() -> str:
    """Reads the checkout, or the installer's record. It is empty where neither tells."""
    checkout = os.path.dirname(os.path.dirname(PLUGIN))
    if os.path.exists(f"{checkout}/.git") and PLUGIN.endswith("/plugins/review-loop"):
        return Git(checkout).resolve("HEAD")
    with suppress(ValueError, LookupError, TypeError, OSError):
        if record := files.read(f"{PLUGIN}/review_loop-{version()}.dist-info/direct_url.json"):
            return str(json.loads(record)["vcs_info"]["commit_id"])
        if record := files.read(PLUGIN.rpartition("/cache/")[0] + "/installed_plugins.json"):
            for installs in json.loads(record)["plugins"].values():
                for install in installs:
                    if install["installPath"] == PLUGIN:
                        return str(install["gitCommitSha"])
    return ""
