"""The entry point. It keeps to syntax that any Python reads, so that an old one can say so."""

import gc
import os
import sys


def _run():  # type: () -> int
    is_hook = sys.argv[1:2] == ["hook"]
    if sys.version_info < (3, 9):  # noqa: UP036
        sys.stderr.write(
            "review-loop: Python 3.9 or newer is needed. "
            "Install it, or name one in REVIEW_LOOP_PYTHON.\n"
        )
        return 64 if is_hook else 2  # The hook scripts know 64 and 65.
    if os.name != "posix":  # Locks, process groups and the hooks all need it.
        sys.stderr.write("review-loop does not run on Windows itself. Use it inside WSL 2.\n")
        return 65 if is_hook else 2
    if not __package__:
        sys.path.insert(0, os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
    if is_hook:
        from review_loop.hooks import main as hook

        return hook(sys.argv[2:])
    if sys.argv[1:2] == ["worker"]:
        from review_loop.loop.run.worker import main as worker

        return worker(sys.argv[2:])
    from review_loop.cli import main as cli

    return cli(sys.argv[1:])


def main():  # type: () -> None
    """Collecting garbage during imports, and teardown, would each take a tenth of a hook's time."""
    gc.set_threshold(100000)
    try:
        code = _run()
    except (ImportError, OSError):
        if os.path.exists(__file__):
            raise
        # Modules and messages are read when they are needed, and by then ours were gone.
        sys.stderr.write("review-loop was updated or removed while it ran. Run this again.\n")
        code = 3
    sys.stderr.flush()
    os._exit(code)  # Whoever prints to stdout flushes it.


if __name__ == "__main__":
    main()
