"""Running a function on drawn examples, and writing an example down."""

import json
from collections.abc import Callable, Sequence
from numbers import Integral
from typing import Any, TypeVar

import hypothesis
from hypothesis import HealthCheck, Phase, Verbosity
from hypothesis.errors import Unsatisfiable
from hypothesis.strategies import SearchStrategy

from ..errors import BadInput

T = TypeVar("T")


def check_count(examples: int) -> None:
    if not (isinstance(examples, Integral) and examples > 0):
        raise BadInput(f"examples cannot be {examples!r}. It must be a whole number, 1 or more.")


def try_examples(
    strategy: SearchStrategy[T],
    trial: Callable[[T], None],
    examples: int,
    seed: object,
    phases: Sequence[Phase] = (Phase.generate,),
) -> None:
    """Run Hypothesis on `trial`, the same way whatever profile the user's tests have loaded."""
    check_count(examples)

    @hypothesis.seed(repr(seed))
    @hypothesis.settings(
        max_examples=int(examples),
        phases=phases,
        deadline=None,
        database=None,
        derandomize=False,
        print_blob=False,
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
        verbosity=Verbosity.quiet,
    )
    @hypothesis.given(strategy)
    def run(example: T) -> None:
        trial(example)

    try:
        run()
    except Unsatisfiable:
        raise BadInput("No game that can be won fits these limits. Lower tau.") from None


def as_toml(table: dict[str, Any]) -> str:
    """A flat table of text and numbers. JSON spells those as TOML does."""
    return "".join(f"{k} = {json.dumps(v, ensure_ascii=False)}\n" for k, v in table.items())
