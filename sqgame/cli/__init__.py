"""The sqgame command."""

import errno
import io
import sys

from ..errors import BadInput, is_interrupt
from ..importing import collector_paused


def main() -> None:
    """Exit with 0 when the work was done, 1 when a fault was found, and 2 for bad input."""
    with collector_paused():  # Until a command has imported its work.
        _run()


def _run() -> None:
    from .commands import app

    # A console or a pipe that cannot hold τ and ε must still get the verdict.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="sqgame")
    except BadInput as error:
        print(f"sqgame: {error}", file=sys.stderr)
        sys.exit(2)
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EROFS):
            raise
        target = error.filename or "its output"
        print(f"sqgame: Cannot write {target}: {error.strerror}.", file=sys.stderr)
        sys.exit(2)
    except SystemError as error:
        if not is_interrupt(error):
            raise
        sys.exit(130)
