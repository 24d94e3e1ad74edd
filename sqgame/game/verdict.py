"""A result in five lines."""

from collections.abc import Sequence

from .result import Result

_MOST_LISTED = 12

_HEADLINES = {
    "within-eps": "the estimate is within ε",
    "too-far": "the estimate is farther than ε",
    "resigned": "the learner resigned",
    "budget": "the learner ran out of queries",
    "deadline": "the learner missed the deadline",
    "timeout": "the learner ran out of time",
    "foul": "the learner broke a rule",
    "crash": "the learner crashed",
    "work-limit": "a query was too costly to answer",
    "adversary-foul": "the adversary broke a rule",
    "adversary-crash": "the adversary crashed",
    "undecided": "the referee could not decide",
}


def verdict(result: Result) -> str:
    """Five lines. Where an agent raised, its traceback follows."""
    rules = result.rules
    traceback = result.message if "\n" in result.message else ""
    lines = [
        f"{result.outcome.upper()} ({result.reason}): {_HEADLINES[result.reason]}",
        f"match     {result.learner} against {result.adversary} on {_shape(result)},"
        f" d = {rules.d} in R^{rules.n}, τ = {rules.tau:.3g}, ε = {rules.eps:.3g},"
        f" seed {result.seed}",
        _finding(result),
        f"cost      {_count(result.queries, 'query', 'queries')} in"
        f" {_count(result.rounds, 'round', 'rounds')}, {result.seconds:.1f} s"
        f"{_breaches(result)}; {_query_floor(result)}",
        f"ε floor   {_eps_floor(result)}",
    ]
    return "\n".join([*lines, "", traceback] if traceback else lines)


def _shape(result: Result) -> str:
    if result.fit_distance is None:
        return result.scenario
    columns = f"columns {listed(result.columns)}; " if result.columns else ""
    return f"{result.scenario} ({columns}fitted within {result.fit_distance:.3g})"


def listed(columns: Sequence[str]) -> str:
    """The names of columns on one line. The result's `columns` holds them all."""
    if len(columns) > _MOST_LISTED:
        columns = [*columns[: _MOST_LISTED - 1], "…", f"{columns[-1]}, {len(columns):,} in all"]
    return ", ".join(columns)


def _finding(result: Result) -> str:
    if result.message or result.hausdorff is None:
        return f"cause     {(result.message or 'No estimate was returned.').splitlines()[-1]}"
    low, high = result.hausdorff
    betti = result.betti or []
    if len(betti) == 1:
        shape = "a point set"
    elif result.closed and betti == [1, 1]:
        shape = "one closed loop"
    else:
        numbers = ",".join(map(str, betti)) or "not determined"
        shape = f"{'closed' if result.closed else 'not closed'}, Betti {numbers}"
    return (
        f"distance  {low:.4g} to {high:.4g} ({high / result.rules.eps:.3g} ε);"
        f" {_count(result.vertices or 0, 'vertex', 'vertices')}, {shape}"
    )


def _breaches(result: Result) -> str:
    return f", {result.breaches:,} answers out of tolerance" if result.breaches else ""


def _query_floor(result: Result) -> str:
    if result.floor == 0:
        return "floor 0 (the model has no room for Theorem G.3's packing at this ε)"
    if result.outcome == "win" and result.queries < result.floor:
        return (
            f"below the floor of {result.floor:,}, which is a worst case over the model:"
            " one win contradicts nothing"
        )
    return f"floor {result.floor:,} (Theorem G.3, a worst case over the model)"


def _eps_floor(result: Result) -> str:
    if result.rules.eps >= result.eps_floor:
        return f"{result.eps_floor:.3g}: at this τ the swapper beats every learner below it"
    cause = f"two worlds {2 * result.eps_floor:.3g} apart fit the same answers"
    if result.outcome == "win":
        return f"{result.eps_floor:.3g} > ε: the swapper would have won, since {cause}"
    return f"{result.eps_floor:.3g} > ε: no learner could win against the swapper, since {cause}"


def _count(number: int, one: str, many: str) -> str:
    return f"{number:,} {one if number == 1 else many}"
