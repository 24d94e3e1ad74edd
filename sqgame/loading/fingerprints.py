"""A hash of an agent's code and data that is the same in every process, unlike its pickle."""

import hashlib
import inspect
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from .sources import SourceFile

# What Python adds to a class, or changes when it is moved within a file or pickled.
_BOOKKEEPING = {"__dict__", "__weakref__", "__firstlineno__", "__slotnames__", "_abc_impl"}
_INSTALLED = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))


def fingerprint(value: Any) -> str:
    return _Hasher().of(value)


class _Hasher:
    def __init__(self) -> None:
        self.known: dict[int, tuple[Any, str]] = {}

    def of(self, value: Any) -> str:
        if value is None or isinstance(value, str | bytes | int | float | complex):
            return repr(value)
        if id(value) not in self.known:
            # Holding the value keeps its id from being reused; the placeholder ends cycles.
            self.known[id(value)] = (value, "cycle")
            text = repr([self.of(part) for part in self._parts(value)])
            self.known[id(value)] = (value, hashlib.sha256(text.encode()).hexdigest())
        return self.known[id(value)][1]

    def _parts(self, value: Any) -> list[Any]:
        if isinstance(value, list | tuple):
            return list(value)
        if isinstance(value, set | frozenset):
            return sorted(self.of(member) for member in value)
        if isinstance(value, dict):
            return list(value.items())
        if isinstance(value, np.ndarray) and value.dtype != object:
            return [value.shape, value.dtype.str, hashlib.sha256(value.tobytes()).digest()]
        if isinstance(value, ModuleType):
            return [value.__name__, _module_source(value)]
        if isinstance(value, CodeType):
            return [value.co_code, value.co_consts, value.co_names]
        if isinstance(value, type | FunctionType):
            return self._definition(value)
        if isinstance(value, property):
            return [value.fget, value.fset]
        if wrapped := getattr(value, "__wrapped__", None) or getattr(value, "func", None):
            return [wrapped, getattr(value, "args", None), getattr(value, "keywords", None)]
        try:
            recipe = value.__reduce_ex__(4)
        except Exception:
            return [type(value)]
        if isinstance(recipe, str):
            return [recipe]
        return [list(part) if isinstance(part, Iterator) else part for part in recipe]

    def _definition(self, value: type | FunctionType) -> list[Any]:
        if _is_importable(value):
            bases = getattr(value, "__bases__", ())
            return [value.__qualname__, sys.modules[value.__module__], bases]
        if isinstance(value, type):
            members = {k: v for k, v in sorted(vars(value).items()) if k not in _BOOKKEEPING}
            return [value.__qualname__, value.__bases__, members]
        used = {name: value.__globals__.get(name) for name in sorted(_names(value.__code__))}
        enclosed = inspect.getclosurevars(value).nonlocals
        return [value.__code__, value.__defaults__, value.__kwdefaults__, used, dict(enclosed)]


def _is_importable(definition: type | FunctionType) -> bool:
    module = definition.__module__
    return module != "__main__" and module in sys.modules and "<" not in definition.__qualname__


def _names(code: CodeType) -> set[str]:
    nested = (_names(inner) for inner in code.co_consts if isinstance(inner, CodeType))
    return set(code.co_names).union(*nested)


def _module_source(module: ModuleType) -> Any:
    """The text that a module's behaviour rests on: its package, or its siblings."""
    file = getattr(module, "__file__", None)
    if not file or not file.endswith(".py"):
        return None
    path = Path(file)
    installed = file.startswith(_INSTALLED)
    if not module.__package__:
        return path.read_bytes() if installed else SourceFile.read(path).digest()
    top = module.__package__.partition(".")[0]
    # A user's own package is read whole. Of a library, which may be huge, one folder is.
    roots = [] if installed or top == "sqgame" else getattr(sys.modules.get(top), "__path__", [])
    files = [one for root in roots for one in Path(root).rglob("*.py")] or path.parent.glob("*.py")
    texts = (one.read_bytes() for one in sorted(files) if one.is_file())
    return hashlib.sha256(b"".join(texts)).digest()
