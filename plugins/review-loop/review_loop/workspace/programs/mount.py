"""Mounts overlays for a bubblewrap older than 0.11, which cannot, and then runs a command.

Usage, in a mount namespace of its own: mount.py VIEWS [FOLDER BUILT LAYER]... -- COMMAND...
The nth overlay, from 0, appears at VIEWS/n/view. It shows BUILT, if given, over FOLDER. Its writes
go to LAYER/upper, if LAYER is given, and otherwise to memory.
"""

from __future__ import annotations

import ctypes
import os
import signal
import sys

_ESCAPES = str.maketrans({"\\": "\\\\", ",": "\\,", ":": "\\:"})
_NO_SUID_OR_DEVICES = 2 | 4  # MS_NOSUID | MS_NODEV
_CLEAR_AMBIENT_CAPABILITIES = (47, 4, 0, 0, 0)  # PR_CAP_AMBIENT, PR_CAP_AMBIENT_CLEAR_ALL


def main(views: str, arguments: list[str]) -> None:
    libc = ctypes.CDLL(None, use_errno=True)
    end = arguments.index("--")
    for at in range(0, end, 3):
        _mount(libc, os.path.join(views, str(at // 3)), *arguments[at : at + 3])
    # bubblewrap refuses to start for an ordinary user who has capabilities.
    libc.prctl(*map(ctypes.c_ulong, _CLEAR_AMBIENT_CAPABILITIES))
    # Python ignores these, and the command would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    os.execv(arguments[end + 1], arguments[end + 1 :])


def _mount(libc: ctypes.CDLL, place: str, folder: str, built: str, layer: str) -> None:
    for name in ("upper", "work", "view"):
        os.makedirs(os.path.join(place, name))
    os.chdir(layer or place)
    lower = ":".join(path.translate(_ESCAPES) for path in (built, folder) if path)
    options = os.fsencode(f"lowerdir={lower},upperdir=upper,workdir=work,userxattr")
    view = os.fsencode(os.path.join(place, "view"))
    if libc.mount(b"overlay", view, b"overlay", ctypes.c_ulong(_NO_SUID_OR_DEVICES), options):
        sys.exit(f"overlay: {folder}: {os.strerror(ctypes.get_errno())}")


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
