"""From a name, a file or an object to a world in its own coordinates."""

import hashlib
import inspect
import os
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any

from ..errors import BadInput, did_you_mean, unknown_name
from ..worlds.world import World
from .registry import canonical, load, registered
from .sources import SourceFile, explained

DEFAULT_AMBIENT = 3


def located(shape: Any, folder: Path) -> Any:
    """A registered name in its usual spelling, an absolute path, or the object itself."""
    if isinstance(shape, World) or callable(shape):
        return shape
    if not isinstance(shape, str | os.PathLike):
        raise BadInput(f"A shape is a name, a file or a Formula, not {shape!r}.")
    if isinstance(shape, str) and canonical(shape) in registered("scenario"):
        return canonical(shape)
    file, member = _split(str(shape))
    path = (folder / os.path.expanduser(file)).absolute()
    if os.path.isfile(path):
        if path.suffix == ".py" and not member:
            raise BadInput(f"Name the shape in the file, as in {file}:my_shape.")
        return f"{path}:{member}" if member else str(path)
    if not path.suffix and len(Path(file).parts) <= 1:
        raise unknown_name("scenario", file, registered("scenario"))
    alike = path.parent.glob(f"*{path.suffix}") if os.path.isdir(path.parent) else []
    raise BadInput(f"No such file: {path}.{did_you_mean(path.name, (p.name for p in alike))}")


def shape_name(shape: Any) -> str:
    if isinstance(shape, str):
        return Path(shape).name
    return str(getattr(shape, "__name__", type(shape).__name__.lower()))


def load_shape(shape: Any, columns: str | None, ambient: int | None) -> World:
    """The world that `located` pointed at. Files are read again only when they change."""
    file, member = _split(shape) if isinstance(shape, str) else ("", "")
    is_data = os.path.isabs(file) and not member
    if columns is not None and not is_data:
        raise BadInput(f"columns picks from a table of points, and {shape_name(shape)} is none.")
    if is_data:
        return _from_data(file, _content_stamp(file), columns)
    if member:
        return _made(_from_source(SourceFile.read(Path(file)), member), ambient)
    return _made(load("scenario", file) if file else shape, ambient, keep=bool(file))


def _split(shape: str) -> tuple[str, str]:
    file, colon, member = shape.rpartition(":")
    return (file, member) if colon and file.endswith(".py") else (shape, "")


def _content_stamp(file: str) -> object:
    """Timestamps are too coarse to show a quick rewrite, so small files are hashed."""
    try:
        status = os.stat(file)
        if status.st_size > 1 << 20:
            return status.st_size, status.st_mtime_ns
        return hashlib.sha256(Path(file).read_bytes()).digest()
    except OSError as error:
        raise BadInput(f"Cannot read {file}: {error.strerror}.") from None


@lru_cache(maxsize=8)
def _from_data(file: str, stamp: object, columns: str | None) -> World:
    from sqgame.scenarios.files import read_shape

    return read_shape(Path(file), columns)


@lru_cache(maxsize=8)
def _from_source(source: SourceFile, member: str) -> Any:
    return source.member(member)


def _made(shape: Any, ambient: int | None, keep: bool = True) -> World:
    if isinstance(shape, World):
        return shape
    if not callable(shape):
        raise BadInput(f"A shape is a Formula or a function that returns one, not {shape!r}.")
    # A function in a live program may read variables that have changed since its last call.
    call = _call if keep else _call.__wrapped__
    if "ambient" in inspect.signature(shape).parameters:
        return call(shape, ambient=DEFAULT_AMBIENT if ambient is None else ambient)
    return call(shape)


@lru_cache(maxsize=32)
def _call(make: Callable[..., Any], **keywords: int) -> World:
    remedy = "A shape's function takes no argument, or `ambient`, and returns a sqgame.Formula."
    try:
        world = make(**keywords)
    except BadInput:
        raise
    except Exception as error:
        cause = explained(error, getattr(getattr(make, "__code__", None), "co_filename", ""))
        raise BadInput(f"{shape_name(make)} failed: {cause}. {remedy}") from None
    if not isinstance(world, World):
        raise BadInput(f"{shape_name(make)} returned a {type(world).__name__}. {remedy}")
    return world
