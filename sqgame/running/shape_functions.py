"""Telling, without calling it, whether a function was written to make a shape."""

import ast
import inspect
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from ..worlds.world import World

# These are also known by their spelling, as they may be imported late or for type checkers only.
_CLASS_NAMES = ("Formula", "World")


def makes_shape(maker: Any, callers: tuple[FunctionType, ...] = ()) -> bool:
    """Whether `maker` is a class of worlds, is annotated to return one, or visibly returns one."""
    maker = inspect.unwrap(maker)
    if isinstance(maker, type):
        return issubclass(maker, World)
    if isinstance(maker, partial):
        return makes_shape(maker.func, callers)
    if inspect.ismethod(maker):
        return makes_shape(maker.__func__, callers)
    function = (
        maker
        if isinstance(maker, FunctionType)
        else inspect.getattr_static(maker, "__call__", None)
    )
    if not isinstance(function, FunctionType) or function in callers:
        return False
    return _Reader(function, callers).returns_shape()


class _Reader:
    """Follows what a function returns through its own variables to the functions that it calls."""

    def __init__(self, function: FunctionType, callers: tuple[FunctionType, ...]) -> None:
        self.callers = (*callers, function)
        self.scope = function.__globals__ | dict(inspect.getclosurevars(function).nonlocals)
        self.definition = _definition(function.__code__)
        self.assigned: dict[str, list[ast.expr]] = {}

    def returns_shape(self) -> bool:
        if self.definition is None:
            return False
        if isinstance(self.definition, ast.Lambda):
            return self.is_shape(self.definition.body)
        if self.definition.returns and self.is_shape_class(self.definition.returns):
            return True
        returned = []
        for node in _own_nodes(self.definition):
            match node:
                case ast.Return(value) if value:
                    returned.append(value)
                case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value):
                    self.assigned.setdefault(name, []).extend([value] if value else [])
        return any(map(self.is_shape, returned))

    def is_shape(self, node: ast.expr) -> bool:
        match node:
            case ast.Call(called):
                return self.is_shape_class(called) or makes_shape(self.value(called), self.callers)
            case ast.IfExp(_, first, second):
                return self.is_shape(first) or self.is_shape(second)
            case ast.Name(name) if name in self.assigned:
                return any(map(self.is_shape, self.assigned.pop(name)))
        return isinstance(self.value(node), World)

    def is_shape_class(self, node: ast.expr) -> bool:
        kind = self.value(node)
        if isinstance(kind, type):
            return issubclass(kind, World)
        return ast.unparse(node).strip("'").rpartition(".")[2] in _CLASS_NAMES

    def value(self, node: ast.expr) -> Any:
        """What a name outside the function stands for, or None."""
        match node:
            case ast.Name(name):
                return self.scope.get(name)
            case ast.Attribute(owner, name) if isinstance(self.value(owner), ModuleType | type):
                return getattr(self.value(owner), name, None)
        return None


def _definition(code: CodeType) -> ast.FunctionDef | ast.Lambda | None:
    with suppress(OSError, SyntaxError):
        for node in ast.walk(ast.parse(Path(code.co_filename).read_bytes())):
            if isinstance(node, ast.FunctionDef | ast.Lambda):
                first = [*getattr(node, "decorator_list", []), node][0].lineno
                name = getattr(node, "name", "<lambda>")
                if (first, name) == (code.co_firstlineno, code.co_name):
                    return node
    return None


def _own_nodes(node: ast.AST) -> Iterator[ast.AST]:
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.FunctionDef | ast.ClassDef):
            yield child
            yield from _own_nodes(child)
