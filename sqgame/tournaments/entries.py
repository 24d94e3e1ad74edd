"""Checking the lists and tables that a tournament's description is made of."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from ..errors import BadInput, unknown_name


def as_list(value: Any, key: str) -> list[Any]:
    """The entries of a list that must not be empty. A lone entry stands for a list of one."""
    if isinstance(value, np.ndarray):
        value = value.tolist()
    many = isinstance(value, Iterable) and not isinstance(value, str | os.PathLike | Mapping)
    entries = list(value) if many else [value]
    if not entries:
        raise BadInput(f"{key} is empty. List at least one, or leave it out.")
    return entries


def as_table(value: Any, known: Sequence[str], kind: str) -> dict[str, Any]:
    """A table whose keys, in lower case, are all `known`."""
    if not isinstance(value, Mapping):
        raise BadInput(f"Expected a table of keys and values, not {value!r}.")
    table = {str(key).lower(): entry for key, entry in value.items()}
    if len(table) < len(value):
        raise BadInput(f"{value!r} gives a key twice, in different letter case. Keep one.")
    for key in table:
        if key not in known:
            raise unknown_name(kind, key, known)
    return table


def label_of(table: Mapping[str, Any]) -> str | None:
    label = table.get("label")
    if label is not None and not (isinstance(label, str) and label.strip()):
        raise BadInput(f"label cannot be {label!r}. It must be some text, in quotes.")
    return label
