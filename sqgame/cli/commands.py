"""Each command, as a thin call to the function of the same name in `sqgame`."""

import json
import sys
import tempfile
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Any, Unpack

from typer import Argument, Exit, Option, Typer

import sqgame

from ..errors import BadInput
from ..importing import start_collecting
from ..keys import KEYS, FrontierKeys, ScenarioKeys, ShapeKeys
from .options import AGENT, Jobs, Json, Out, Scenario, with_key_options

RESULTS = Path("sqgame-results")
ONLY = "Draw only this; may be repeated. Default:"

app = Typer(
    help="Reconstruct a hidden manifold from statistical queries that an adversary answers.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _show(as_json: bool, work: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
    start_collecting()
    # What an agent prints must not end up inside the JSON.
    with redirect_stdout(sys.stderr):
        found = work(*arguments, **keywords)
    print(json.dumps(found.as_dict(), indent=2) if as_json else found)
    return found


@app.command()
@with_key_options
def play(
    scenario: Scenario,
    learner: Annotated[str | None, Option(metavar="L", help=f"A {AGENT}. Default: atlas.")] = None,
    adversary: Annotated[str | None, Option(metavar="A", help="Likewise. Default: noise.")] = None,
    seed: Annotated[int | None, Option(metavar="N", help="Default: 0.")] = None,
    as_json: Json = False,
    out: Out = None,
    **keys: Unpack[ScenarioKeys],
) -> None:
    """Play one match and print the verdict."""
    _show(as_json, sqgame.play, scenario, learner, adversary, seed, out=out, progress=True, **keys)
    if out is not None:
        print(f"Saved in {out}", file=sys.stderr)


@app.command()
def reconstruct(
    file: Annotated[
        Path, Argument(metavar="FILE", help="Points in any order: a table, .npy, OFF, PLY or XYZ.")
    ],
    d: Annotated[int, Option("--d", metavar="D", help="The manifold's dimension: 1, 2 or 3.")],
    eps: Annotated[
        float | None, Option(metavar="E", help="Nearer points are explained. Default: one edge.")
    ] = None,
    columns: Annotated[str | None, Option(metavar="C", help=KEYS["columns"].meaning)] = None,
    learner: Annotated[str | None, Option(metavar="L", help=f"A {AGENT}.")] = None,
    seed: Annotated[int, Option(metavar="N", help="For the learner, and not for the noise.")] = 0,
    out: Annotated[
        str, Option(metavar="FILE", help="A .ply, .obj, .off or .npz file, or a folder.")
    ] = f"{RESULTS}/",
    as_json: Json = False,
    privacy: Annotated[
        float | None, Option(metavar="EPSILON", help="Make the output differentially private.")
    ] = None,
    delta: Annotated[
        float | None, Option("--delta", metavar="DELTA", help="The privacy's δ, such as 1e-6.")
    ] = None,
    radius: Annotated[
        float | None, Option(metavar="R", help="For privacy: the data lie within R of the origin.")
    ] = None,
    reach: Annotated[
        float | None, Option(metavar="RHO", help="For privacy: the least radius of curvature.")
    ] = None,
) -> None:
    """Estimate the manifold under a data set, and say whether to believe it.

    Writes a mesh and a picture. Exits with 1 if the estimate is not trusted.
    """
    if (privacy is None) != (delta is None):
        raise BadInput("Give --privacy and --delta together, as in --privacy 1 --delta 1e-6.")
    budget = None if privacy is None else (privacy, delta)
    given = {"eps": eps, "columns": columns, "learner": learner, "seed": seed, "out": out}
    private = {"privacy": budget, "radius": radius, "reach": reach}
    if not _show(as_json, sqgame.reconstruct, file, d, progress=True, **given, **private).trusted:
        raise Exit(1)


@app.command()
def tournament(
    source: Annotated[
        str, Argument(metavar="[NAME|FILE]", help="A built-in tournament or a TOML file.")
    ] = "default",
    learner: Annotated[
        list[str] | None, Option(metavar="L", help=f"Adds a learner: a {AGENT}. May be repeated.")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help=f"Default: {RESULTS}/NAME. Run again to resume.")
    ] = None,
    jobs: Jobs = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="A Dask scheduler to play on.")
    ] = None,
) -> None:
    """Play many matches, and write results.csv and report.html."""
    out = out or RESULTS / Path(source).stem
    _show(
        False, sqgame.tournament, source, learner=learner, out=out, jobs=jobs, scheduler=scheduler
    )
    print(f"\nReport: {out / 'report.html'}")


@app.command()
def report(folder: Annotated[Path, Argument(metavar="DIR", help="A tournament's folder.")]) -> None:
    """Write a tournament's report again, also for an interrupted run."""
    _show(False, sqgame.report, folder)


@app.command()
def replay(
    folder: Annotated[Path, Argument(metavar="DIR", help="A folder written by play --out.")],
    scenario: Annotated[
        str | None, Option(metavar="S", help="The match's shape, if it is code of your own.")
    ] = None,
    learner: Annotated[str | None, Option(metavar="L", help="Likewise its learner.")] = None,
    adversary: Annotated[str | None, Option(metavar="A", help="Likewise its adversary.")] = None,
    as_json: Json = False,
) -> None:
    """Play a saved match again, and name the first query that differs.

    Code that is not registered runs only if you name it here.
    """
    if not _show(as_json, sqgame.replay, folder, scenario, learner, adversary).same:
        raise Exit(1)


@app.command("list")
def list_(as_json: Json = False) -> None:
    """List the learners, adversaries and scenarios."""
    _show(as_json, sqgame.list)


@app.command()
@with_key_options
def inspect(
    scenario: Scenario,
    learner: Annotated[
        str | None, Option(metavar="L", help="Whose match to forecast, as for play.")
    ] = None,
    as_json: Json = False,
    **keys: Unpack[ShapeKeys],
) -> None:
    """Describe a shape, its default game, and what a match will cost."""
    _show(as_json, sqgame.inspect, scenario, learner, **keys)


@app.command()
@with_key_options
def bound(scenario: Scenario, as_json: Json = False, **keys: Unpack[ShapeKeys]) -> None:
    """Give the floors on queries and on ε, and the worlds that witness them."""
    _show(as_json, sqgame.bound, scenario, **keys)


@app.command()
@with_key_options
def frontier(
    scenario: Scenario,
    learner: Annotated[list[str] | None, Option(metavar="L", help="May be repeated.")] = None,
    adversary: Annotated[
        list[str] | None, Option(metavar="A", help="May be repeated. Default: every strict one.")
    ] = None,
    eps: Annotated[list[float] | None, Option(metavar="E", help="May be repeated.")] = None,
    seeds: Annotated[int, Option(metavar="N", help="Seeds that must all be won.")] = 3,
    as_json: Json = False,
    out: Annotated[
        Path | None, Option(metavar="DIR", help=f"Default: {RESULTS}/frontier-NAME.")
    ] = None,
    jobs: Jobs = None,
    **keys: Unpack[FrontierKeys],
) -> None:
    """Find the largest τ that each learner bears at each ε, and fit the exponent."""
    players = {"learners": learner, "adversaries": adversary, "seeds": seeds}
    out = out or RESULTS / f"frontier-{Path(scenario.partition('[')[0]).stem}"
    _show(as_json, sqgame.frontier, scenario, eps=eps, out=out, jobs=jobs, **players, **keys)
    print(f"Saved in {out}", file=sys.stderr)


@app.command()
def stress(
    agent: Annotated[str, Argument(help=f"A learner or an adversary: a {AGENT}.")],
    examples: Annotated[int, Option(metavar="N", help="Games to try.")] = 100,
    seed: Annotated[int, Option(metavar="N", help="The search's own seed.")] = 0,
    out: Annotated[Path, Option(metavar="DIR", help="Where counterexample.toml goes.")] = Path(),
    timeout: Annotated[float, Option(metavar="S", help="Seconds allowed for a match.")] = 60,
    as_json: Json = False,
    d: Annotated[list[int] | None, Option("--d", metavar="D", help=f"{ONLY} 1 and 2.")] = None,
    ambient: Annotated[list[int] | None, Option(metavar="N", help=f"{ONLY} up to 16.")] = None,
    model: Annotated[list[str] | None, Option(metavar="M", help=f"{ONLY} both.")] = None,
    tau: Annotated[list[float] | None, Option(metavar="T", help=f"{ONLY} to suit ε.")] = None,
    eps: Annotated[list[float] | None, Option(metavar="E", help=f"{ONLY} a range.")] = None,
) -> None:
    """Search for the smallest game in which an agent fails."""
    from hypothesis.configuration import set_hypothesis_home_dir

    search = {"examples": examples, "seed": seed, "out": out, "timeout": timeout}
    limits = {"d": d, "ambient": ambient, "model": model, "tau": tau, "eps": eps}
    with tempfile.TemporaryDirectory(prefix="sqgame-") as scratch:
        # Hypothesis would otherwise leave its caches in the user's folder.
        set_hypothesis_home_dir(scratch)
        try:
            found = _show(as_json, sqgame.stress, agent, progress=True, **search, **limits)
        finally:
            set_hypothesis_home_dir(None)
    if found.failed:
        raise Exit(1)
