"""The sqgame command."""

import sys

from ..errors import BadInput


def main() -> None:
    """Exit with 0 when the work was done, 1 when a fault was found, and 2 for bad input."""
    from .commands import app

    try:
        app(prog_name="sqgame")
    except BadInput as error:
        print(f"sqgame: {error}", file=sys.stderr)
        sys.exit(2)
