"""Holding a user's object so that only the process that plays it has to load it."""

import pickle
from functools import cached_property
from typing import Any

from ..errors import BadInput
from .shipping import dumps


class Parcel:
    """An object that is packed when it is sent, and unpacked when it is first needed."""

    def __init__(self, contents: Any = None, packed: bytes | None = None) -> None:
        self._packed = packed
        if packed is None:
            self.contents = contents

    @cached_property
    def contents(self) -> Any:
        assert self._packed is not None
        return pickle.loads(self._packed)

    def sealed(self) -> "Parcel":
        """The contents as they are now, whatever happens to them later."""
        return Parcel(packed=self._packed or _pack(self.contents))

    def __reduce__(self) -> tuple[Any, ...]:
        return Parcel, (None, self.sealed()._packed)


def _pack(contents: Any) -> bytes:
    try:
        return dumps(contents)
    except Exception as error:
        name = getattr(contents, "__name__", type(contents).__name__)
        raise BadInput(
            f"{name} cannot be sent to a worker process: {error}. Create such objects inside the"
            " agent's methods, or give the agent as file.py:Class."
        ) from None
