"""Keeping this machine's folders out of the rows, which people publish."""

import os
import re

from ..reporting import text

# Ample for a traceback, and far below the field size at which CSV readers give up.
MESSAGE_LENGTH = 10_000

_FRAME = re.compile(r'(?<=File ")/[^"\n]*/(?=[^/"\n]+/[^/"\n]+", line )')


def portable(path: str) -> str:
    """`path` from the working folder or else from the home folder, if it lies in one."""
    for folder, short in _shorthands().items():
        if path.startswith(folder):
            return short + path.removeprefix(folder)
    return path


def publishable(message: str) -> str:
    """A match's message with short paths, no control characters, and a bounded length."""
    for folder, short in _shorthands().items():
        message = re.sub(rf"(?<![\w./-]){re.escape(folder)}", short, message)
    lines = text.shortened(_FRAME.sub("", message), MESSAGE_LENGTH).splitlines()
    return "\n".join(map(text.printable, lines))


def _shorthands() -> dict[str, str]:
    """Folders with their short names, the deeper first."""
    folders = {os.path.expanduser("~"): "~/", os.getcwd(): "./"}
    return {f"{folder}/": folders[folder] for folder in sorted(folders, key=len, reverse=True)}
