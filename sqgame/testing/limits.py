"""The limits on drawn games, for an agent that is meant for only some."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from ..errors import BadInput, unknown_name
from ..keys import MODELS
from ..loading.settings import settings_from

KEYS = ("d", "ambient", "model", "tau", "eps")


@dataclass(frozen=True)
class Limits:
    """The choices for each key, simplest first. An empty `tau` or `eps` is left to the search."""

    d: tuple[int, ...] = (1, 2)
    ambient: tuple[int, ...] = (3, 2, *range(4, 17))
    model: tuple[str, ...] = MODELS
    tau: tuple[float, ...] = ()
    eps: tuple[float, ...] = ()


def limits_from(given: dict[str, Any]) -> Limits:
    """Each limit is one value, a collection of values to choose from, or None."""
    choices: dict[str, Any] = {}
    for key, value in given.items():
        if key not in KEYS:
            raise unknown_name("limit", key, KEYS)
        if value is not None:
            several = isinstance(value, Iterable) and not isinstance(value, str)
            choices[key] = tuple(_checked(key, one) for one in (value if several else [value]))
    limits = Limits(**{key: values for key, values in choices.items() if values})
    dimensions = tuple(d for d in limits.d if d < max(limits.ambient))
    if not dimensions:
        d = min(limits.d)
        raise BadInput(
            f"A closed shape with d = {d} needs an ambient dimension of {d + 1} or more."
        )
    return replace(limits, d=dimensions)


def _checked(key: str, value: Any) -> Any:
    if key != "d":
        return getattr(settings_from("circle", {key: value}), key)
    if value not in (1, 2, 3):
        raise BadInput(f"d cannot be {value!r}. It must be 1, 2 or 3.")
    return int(value)
