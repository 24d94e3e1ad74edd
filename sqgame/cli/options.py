"""The options that several commands share."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

AGENT = "name, module:Class or file.py:Class, with optional [key=value,...]"

Scenario = Annotated[
    str,
    Argument(help="A built-in name, a TOML file, a curve table, a mesh, or file.py:name."),
]
Json = Annotated[bool, Option("--json", help="Print the result alone, as JSON.")]
Out = Annotated[Path | None, Option(metavar="DIR", help="The folder to write to.")]
Jobs = Annotated[int | None, Option(metavar="N", help="Matches at a time. Default: all cores.")]

_KEYS: dict[str, tuple[type, str, str]] = {
    "tau": (float, "T", "The tolerance τ of an answer."),
    "eps": (float, "E", "The Hausdorff distance ε that wins. Default: reach/30."),
    "ambient": (int, "N", "The ambient dimension n."),
    "reach": (float, "R", "The declared reach. Default: half the true one."),
    "model": (str, "M", "fixed-point (default) or bounding-ball."),
    "density": (float, "F", "The highest density over the lowest. Default: 1."),
    "columns": (str, "C", "A table's columns, by name or counted from 1, as in 1,2."),
    "budget": (int, "Q", "The most queries that the learner may ask."),
    "deadline": (float, "T", "The time allowed on the match's clock."),
    "latency": (float, "T", "What a round costs on the clock. Default: 1."),
    "service": (float, "T", "What a query costs on the clock. Default: 0."),
    "channels": (int, "N", "Queries served side by side. Default: 1."),
    "timeout": (float, "S", "Real seconds after which the match is killed."),
    "memory": (float, "GB", "Memory past which the match is killed."),
}
SHAPE_KEYS = ("tau", "eps", "ambient", "reach", "model", "density", "columns")
ALL_KEYS = tuple(_KEYS)

Command = Callable[..., None]


def scenario_keys(*keys: str) -> Callable[[Command], Command]:
    """Give a command that takes `**keys` an option for each. It receives those that were set."""

    def option(key: str) -> inspect.Parameter:
        kind, metavar, meaning = _KEYS[key]
        described = Option(f"--{key}", metavar=metavar, help=meaning)
        annotation = Annotated[kind | None, described]  # type: ignore[valid-type]
        return inspect.Parameter(
            key, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
        )

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(**given: Any) -> None:
            command(**{k: v for k, v in given.items() if v is not None or k not in keys})

        *own, _ = inspect.signature(command).parameters.values()
        parameters = [*own, *map(option, keys)]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate
