"""Reading `target[key=value,...]`, the way that agents and shapes are typed."""

import ast
import inspect
import os
import re
from collections.abc import Callable, Collection
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import BadInput, check_keys
from .sources import member_of

_SPEC = re.compile(r"(?P<target>.*?)(?:\[(?P<keywords>\s*\w+\s*=.*|)\])?", re.DOTALL)
# A comma inside a value's own brackets, as in answers=decoy[kind=tilt,gap=4], starts no keyword.
_KEYWORD_START = re.compile(r",(?=\s*\w+\s*=)(?![^\['\"]*\])")


class Spec(NamedTuple):
    """`where` is the file or module before a colon, if any. `suffix` is the brackets as typed."""

    where: str
    name: str
    keywords: dict[str, Any]
    suffix: str


def read_spec(text: str) -> Spec:
    text = text.strip()
    parts = _SPEC.fullmatch(text)
    assert parts is not None, "the pattern matches any text"
    where, _, name = parts["target"].strip().rpartition(":")
    if "[" in name:
        raise BadInput(f"Cannot read '{text}'. Write keywords as in noise[kind=corners].")
    return Spec(where, name, _keywords(parts["keywords"] or "", text), text[parts.end("target") :])


def _keywords(text: str, whole: str) -> dict[str, Any]:
    keywords: dict[str, Any] = {}
    for pair in _KEYWORD_START.split(text) if text else []:
        key, _, value = (part.strip() for part in pair.partition("="))
        if key in keywords:
            raise BadInput(f"'{whole}' gives {key} twice.")
        try:
            keywords[key] = ast.literal_eval({"true": "True", "false": "False"}.get(value, value))
        except (ValueError, SyntaxError, TypeError):
            keywords[key] = value
    return keywords


def source_path(where: str, folder: Path) -> Path | None:
    """The file that the part before a colon names, or None if it names a module."""
    path = folder / os.path.expanduser(where if where.endswith(".py") else f"{where}.py")
    return path if where.endswith(".py") or os.path.isfile(path) else None


def imported(spec: Spec) -> Any:
    """What `module:name` names."""
    try:
        module = import_module(spec.where)
    except Exception as error:
        raise BadInput(f"Cannot import the module '{spec.where}': {error}.") from None
    return member_of(module, spec.name, spec.where)


def check_keywords(make: Callable[..., Any], keys: Collection[str], name: str) -> None:
    """Refuse a keyword that `make` does not take, naming the nearest that it does."""
    parameters = inspect.signature(make).parameters
    if any(one.kind is one.VAR_KEYWORD for one in parameters.values()):
        return
    if keys and not parameters:
        raise BadInput(f"{name} takes no keywords, so not '{next(iter(keys))}'.")
    check_keys(keys, parameters, f"keyword of {name}:")
