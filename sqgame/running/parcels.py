"""Sending users' objects to workers, wherever they were defined."""

import functools
import io
import pickle
import sys
from collections.abc import Callable
from typing import Any

import cloudpickle

from ..errors import BadInput

CACHED_FUNCTION = type(functools.cache(len))


class Parcel:
    """An object that pickles by value where it must, and is unpacked only when it is needed."""

    def __init__(self, contents: Any = None, packed: bytes | None = None) -> None:
        self._packed = packed
        if packed is None:
            self.contents = contents

    @functools.cached_property
    def contents(self) -> Any:
        assert self._packed is not None
        return pickle.loads(self._packed)

    def sealed(self) -> "Parcel":
        """The contents as they are now, whatever happens to them later."""
        return Parcel(packed=self._packed or _pack(self.contents))

    def __reduce__(self) -> tuple[Any, ...]:
        return Parcel, (None, self.sealed()._packed)


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, obj: Any) -> Any:
        # A cached function pickles by name, which no worker can look up in a script or a notebook.
        if isinstance(obj, CACHED_FUNCTION) and is_unimportable(obj):
            return _cached, (obj.__wrapped__, obj.cache_parameters())
        return super().reducer_override(obj)


def is_unimportable(definition: Any) -> bool:
    """Whether a class or a function exists only in this process."""
    module = definition.__module__
    return module == "__main__" or module not in sys.modules or "<" in definition.__qualname__


def _cached(function: Callable[..., Any], parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)


def _pack(contents: Any) -> bytes:
    buffer = io.BytesIO()
    try:
        _Pickler(buffer).dump(contents)
    except Exception as error:
        name = getattr(contents, "__name__", type(contents).__name__)
        raise BadInput(
            f"{name} cannot be sent to a worker process: {error}. Create such objects inside the"
            " agent's methods, or give the agent as file.py:Class."
        ) from None
    return buffer.getvalue()
