"""`compiled`, the decorator of every Numba kernel, and the cache on disk behind it.

Numba's own cache will not do. It checks a kernel's own file only, though callees and constants
from other files are built into the code. It writes an index before the code that it points to, so
a second process can load the old code. And it raises if it finds no folder to write in.
"""

import dis
import fcntl
import hashlib
import inspect
import os
import pickle
import stat
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from enum import Enum
from functools import cache, partial
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import llvmlite
import numba
import numpy as np
from llvmlite import ir
from numba.core import config, serialize, types
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.compiler_lock import global_compiler_lock
from numba.core.dispatcher import Dispatcher
from numba.core.runtime import rtsys
from numba.cpython import hashing  # noqa: F401  It defines symbols that loaded code may link to.

from .importing import collector_paused

# What comes from these changes only with their versions.
_LIBRARIES = {"llvmlite", "numba", "numpy", *sys.stdlib_module_names}
_VERSIONS = (llvmlite.__version__, numba.__version__, np.__version__, sys.version)
# Left unset, these would be taken from whichever caller happened to be compiled first.
_DEFAULTS: Any = {"fastmath": False, "error_model": "python", "forceinline": False}
# No kernel is passed as a C function, and each wrapper would be compiled too.
_DEFAULTS["no_cfunc_wrapper"] = True
# No kernel takes this long to compile, so the process that has claimed it is suspended.
_PATIENCE_SECONDS = 60.0
_SEAL_BYTES = hashlib.sha256().digest_size


def compiled(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """`numba.njit`, as `@compiled` or `@compiled(fastmath=True)`, with the code kept on disk.

    It is compiled again once anything that it names has changed: a callee, a constant or an
    option, in any file. No other edit costs a compilation.
    """
    if function is None:
        return partial(compiled, **options)
    kernel: Any = numba.njit(**(_DEFAULTS | options))(function)
    kernel._cache = _KernelCache(kernel)
    kernel.compile = partial(_compile_once, kernel)
    return kernel


def _compile_once(kernel: Any, sig: Any) -> Any:
    """Processes that start together wait for the first one's code, and do not all compile it."""
    function = kernel.py_func
    name = function.__code__.co_filename, function.__qualname__
    with global_compiler_lock, _claimed(name), collector_paused():
        return type(kernel).compile(kernel, sig)


@contextmanager
def _claimed(name: object) -> Iterator[None]:
    """Lock the byte that stands for `name`. A lock that cannot be had costs a compilation only."""
    claims, byte = _claims(_folder()), int(_digest(name)[:7], 16)
    if claims is None:
        yield
        return
    deadline = time.monotonic() + _PATIENCE_SECONDS
    with suppress(OSError):
        while time.monotonic() < deadline:
            try:
                fcntl.lockf(claims, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, byte)
                break
            except (BlockingIOError, PermissionError):
                time.sleep(0.02)
    try:
        yield
    finally:
        with suppress(OSError):
            fcntl.lockf(claims, fcntl.LOCK_UN, 1, byte)


@cache
def _claims(folder: Path | None) -> int | None:
    """A file that stays open, as closing it would give up the claims of a kernel's callers too."""
    with suppress(OSError):
        return os.open(folder / "claims", os.O_RDWR | os.O_CREAT, 0o600) if folder else None
    return None


class _KernelCache(NullCache):
    """One file for each signature: a seal over the recipe and the code, then the code."""

    def __init__(self, kernel: Any) -> None:
        self.kernel = kernel
        # A callee stays as it was compiled, even if a constant is then rebound in this process.
        self.definitions: set[str] = set()

    def load_overload(self, sig: Any, target_context: Any) -> CompileResult | None:
        # Numba's cache would `refresh` the context, which loads all that only compiling needs.
        rtsys.initialize(target_context)
        self.definitions.add(_Recipe().definition(self.kernel))
        if path := self._path(sig, target_context.codegen()):
            with suppress(OSError), path.open("rb") as file:
                seal, code = file.read(_SEAL_BYTES), file.read()
                if _is_private(os.fstat(file.fileno())) and seal == self._seal(sig, code):
                    return CompileResult._rebuild(target_context, *pickle.loads(code))
        return None

    def save_overload(self, sig: Any, cres: Any) -> None:
        # Code that holds addresses is of no use to another process.
        if cres.lifted or cres.library.has_dynamic_globals:
            return
        if path := self._path(sig, cres.codegen):
            code = serialize.dumps(cres._reduce())
            # A full disk costs a compilation next time, and no more.
            with suppress(OSError), tempfile.TemporaryDirectory(dir=path.parent) as scratch:
                draft = Path(scratch, path.name)
                draft.touch(0o600)
                draft.write_bytes(self._seal(sig, code) + code)
                draft.replace(path)

    def _path(self, sig: Any, codegen: Any) -> Path | None:
        function, folder = self.kernel.py_func, _folder()
        place = (function.__code__.co_filename, sys.implementation.cache_tag, codegen.magic_tuple())
        slot = _digest([place, str(sig)])[:16]
        return folder / f"{function.__module__}.{function.__name__}.{slot}" if folder else None

    def _seal(self, sig: Any, code: bytes) -> bytes:
        return hashlib.sha256(_Recipe().whole(self.kernel, sig).encode() + code).digest()


class _Recipe:
    """What Numba builds a kernel from. It is read from memory, as files may have changed since."""

    def __init__(self) -> None:
        self.kernels: list[Any] = []
        self.functions: list[FunctionType] = []

    def whole(self, kernel: Any, sig: Any) -> str:
        """A digest of the kernel, its signature, and every kernel that it reaches."""
        parts = [_VERSIONS, self.describe(kernel), self.describe(sig)]
        for reached in self.kernels:  # The list grows as callees are met.
            earlier = getattr(reached._cache, "definitions", ())
            parts.append(sorted({self.definition(reached), *earlier}))
        return _digest(parts)

    def definition(self, kernel: Any) -> str:
        """A digest of one kernel, which has its callees by name only."""
        self.functions = []
        return _digest([self.describe(kernel.targetoptions), self._body(kernel.py_func)])

    def describe(self, value: Any, names: tuple[str, ...] = ()) -> Any:
        """`value` as plain data. Of a module, only the attributes in `names` count."""
        describe = partial(self.describe, names=names)
        if value is None or isinstance(value, str | bytes | int | float | complex):
            return repr(value)
        if isinstance(value, Enum):
            return value.name, describe(value.value)
        if isinstance(value, tuple | list):
            return [getattr(value, "_fields", None), *map(describe, value)]
        if isinstance(value, set | frozenset):
            return sorted(repr(describe(member)) for member in value)
        if isinstance(value, dict):
            return describe(set(value)), [describe(value[key]) for key in sorted(value, key=repr)]
        if isinstance(value, np.ndarray):
            return value.shape, value.strides, str(value.dtype), value.tobytes()
        if isinstance(value, types.Type):
            parts = [getattr(value, part, None) for part in ("instance_class", "types", "dtype")]
            return value.name, describe(parts)
        if isinstance(value, ir.Type):
            return str(value)  # Its pickle changes once it has been printed, as in compiling.
        if isinstance(value, CodeType):
            instructions = value.co_code, value.co_exceptiontable
            return instructions, value.co_names, value.co_varnames, describe(value.co_consts)
        if isinstance(value, Dispatcher):
            if value not in self.kernels:
                self.kernels.append(value)
            return value.py_func.__module__, value.py_func.__qualname__
        if isinstance(value, ModuleType):
            return self._module(value, names)
        if callable(value) and hasattr(value, "__qualname__"):
            return self._callable(inspect.unwrap(value))
        try:
            return pickle.dumps(value)
        except (pickle.PicklingError, TypeError, ValueError):
            return id(value)  # Such as a pointer to a C function, which no other process can use.

    def _module(self, module: ModuleType, names: tuple[str, ...]) -> Any:
        if _is_library(module.__name__):
            return module.__name__
        return [
            self.describe(vars(module)[name], tuple(other for other in names if other != name))
            for name in names
            if name in vars(module)
        ]

    def _callable(self, value: Any) -> Any:
        """A class, or a function that is no kernel, such as an intrinsic."""
        module = getattr(value, "__module__", None) or "builtins"
        if _is_library(module) or value in self.functions:
            return module, value.__qualname__
        self.functions.append(value)
        # Numba is told of such things by decorators, which leave no trace on them but in the file.
        file = getattr(sys.modules.get(module), "__file__", None)
        if isinstance(value, FunctionType):
            body = self._body(value)
        else:
            members = dict(getattr(value, "__members__", {}))
            body = self.describe([getattr(value, "_fields", None), members])
        return module, value.__qualname__, file and Path(file).read_bytes(), body

    def _body(self, function: FunctionType) -> Any:
        codes = list(_nested(function.__code__))
        names = tuple(sorted({name for code in codes for name in code.co_names}))
        used = [function.__globals__.get(name) for code in codes for name in _globals_of(code)]
        enclosed = [cell.cell_contents for cell in function.__closure__ or ()]
        defaults = function.__defaults__, function.__kwdefaults__
        return self.describe([function.__code__, defaults, used, enclosed], names)


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


@cache
def _globals_of(code: CodeType) -> list[str]:
    return sorted({op.argval for op in dis.get_instructions(code) if op.opname == "LOAD_GLOBAL"})


def _is_library(module: str) -> bool:
    return module.partition(".")[0] in _LIBRARIES


def _digest(parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()


@cache
def _folder() -> Path | None:
    """The first folder that this user can write in and no other can, if there is one."""
    for folder in _candidates():
        with suppress(OSError):
            if folder.is_absolute():
                folder.mkdir(0o700, parents=True, exist_ok=True)
                if _is_private(folder.lstat()) and os.access(folder, os.W_OK):
                    return folder
    return None


def _candidates() -> Iterator[Path]:
    name = f"sqgame-kernels-{os.geteuid()}"
    if chosen := getattr(config, "CACHE_DIR", ""):
        yield Path(chosen, name).absolute()
    yield Path(__file__).parent / "__pycache__" / name
    yield Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), name)
    with suppress(FileNotFoundError):
        yield Path(tempfile.gettempdir(), name)


def _is_private(status: os.stat_result) -> bool:
    shared = status.st_mode & (stat.S_IWGRP | stat.S_IWOTH)
    return status.st_uid == os.geteuid() and not shared and not stat.S_ISLNK(status.st_mode)
