"""The error that users see for input that cannot be played."""

import difflib
from collections.abc import Iterable


class BadInput(ValueError):
    """Input that cannot be played. The message names the cause and the remedy."""


def unknown_name(kind: str, name: str, choices: Iterable[str]) -> BadInput:
    """The error for a name that is none of `choices`, pointing at the nearest."""
    known = sorted(choices)
    nearest = difflib.get_close_matches(name.lower(), known, n=1, cutoff=0)
    hint = f" Did you mean '{nearest[0]}'? Choose from: {', '.join(known)}." if known else ""
    return BadInput(f"Unknown {kind} '{name}'.{hint}")
