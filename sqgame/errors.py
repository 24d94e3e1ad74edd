"""The error that users see for input that cannot be played, and telling Ctrl-C from a fault."""

import difflib
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager


class BadInput(ValueError):
    """Input that cannot be played. The message names the cause and the remedy."""


def did_you_mean(name: str, choices: Iterable[str]) -> str:
    """A question that points at the nearest of `choices`, or nothing if there are none."""
    by_spelling = {choice.lower(): choice for choice in choices}
    nearest = difflib.get_close_matches(name.lower(), sorted(by_spelling), n=1, cutoff=0)
    return f" Did you mean '{by_spelling[nearest[0]]}'?" if nearest else ""


def unknown_name(kind: str, name: str, choices: Iterable[str]) -> BadInput:
    """The error for a name that is none of `choices`."""
    known = sorted(choices)
    listed = f" Choose from: {', '.join(known)}." if known else ""
    return BadInput(f"Unknown {kind} '{name}'.{did_you_mean(name, known)}{listed}")


def check_keys(given: Iterable[str], known: Collection[str], kind: str) -> None:
    """Raise `unknown_name` for the first of `given` that is not `known`."""
    for key in given:
        if key not in known:
            raise unknown_name(kind, key, known)


def is_interrupt(error: BaseException | None) -> bool:
    """Whether Ctrl-C caused this. Inside compiled code it surfaces as a SystemError."""
    while isinstance(error, SystemError):
        error = error.__cause__
    return isinstance(error, KeyboardInterrupt)


@contextmanager
def writing_temporary(what: str) -> Iterator[None]:
    """Turn a failure to write a temporary file, as on a full disk, into BadInput."""
    try:
        yield
    except OSError as error:
        raise BadInput(
            f"Cannot write the temporary file for {what}: {error.strerror or error}."
            " Make room, or set TMPDIR to a folder that has some."
        ) from None


def refuse_newer_format(path: object, version: int, newest: int) -> None:
    """Raise BadInput for a file whose format is past the `newest` that this release reads."""
    if version > newest:
        raise BadInput(f"{path} has format {version}, from a newer sqgame. Upgrade to read it.")
