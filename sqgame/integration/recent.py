"""What was last worked out for a world's regions, since a learner often asks about one again.

A value must follow from its world and its key alone, so that keeping it changes no result.
"""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from ..worlds.world import World

T = TypeVar("T", bound=tuple[Any, ...])

# For each world. No one value may take over an eighth of them.
KEPT_BYTES = 128e6
# What a value is taken to cost beside its arrays.
LEAST_BYTES = 20_000


class _Recent:
    def __init__(self) -> None:
        self.values: dict[Hashable, Any] = {}  # from the least recently used
        self.bytes = 0


_known: WeakKeyDictionary[World, _Recent] = WeakKeyDictionary()


def recalled(world: World, key: Hashable, make: Callable[[], T]) -> T:
    """`make()`, a tuple of arrays or of such tuples, which the caller must not change."""
    recent = _known.setdefault(world, _Recent())
    if (value := recent.values.pop(key, None)) is None:
        value = make()
        if (size := _bytes(value) + LEAST_BYTES) > KEPT_BYTES / 8:
            return value
        recent.bytes += size
        while recent.bytes > KEPT_BYTES:
            recent.bytes -= _bytes(recent.values.pop(next(iter(recent.values)))) + LEAST_BYTES
    recent.values[key] = value
    return value


def _bytes(value: Any) -> int:
    return value.nbytes if isinstance(value, np.ndarray) else sum(map(_bytes, value))
