"""How often the built-in learners win: `python -m benchmarks.reliability [SUITE ...]`.

The suites take hours in all. Each is a tournament under sqgame-results/, so a run resumes.
"""

import argparse
from pathlib import Path

import pandas as pd

import sqgame

from .common import DATA, SHAPES, STRICT

PAPERS = ["propagation", "naive"]
FOUR = ["exact", "rounding", "noise", "swapper"]
FIRST_SHAPES = ["circle", "trefoil", "wave", "sphere", "torus", "flat-torus"]
TOPOLOGIES = ["sphere", "dumbbell", "torus", "klein", "projective-plane", "three-sphere"]
CURVE_FILES = [
    {"shape": str(DATA / "trefoil_ideal_328.txt"), "ambient": 16},
    {"shape": str(DATA / "trefoil_s3_200.csv"), "ambient": 16},
    {"shape": str(DATA / "IMS.csv"), "columns": "1,2", "ambient": 16},
]
MESH_FILES = [str(DATA / name) for name in ("ellipe0.003.off", "torus.STL", "eight.off")]
SLOW_MESH = str(DATA / "bob_tri.obj")


def suites():
    def noisier(shape):
        rules = sqgame.inspect(shape)
        return {"shape": shape, "eps": rules.eps, "tau": 5 * rules.tau, "label": f"{shape} at 5τ"}

    def with_keys(shapes, **keys):
        return [{"shape": shape, **keys} for shape in shapes]

    three = ["circle", "sphere", "torus"]
    searched = [one for n in (3, 32) for one in with_keys(three, model="bounding-ball", ambient=n)]
    return {
        "defaults": (PAPERS, FOUR, [*FIRST_SHAPES, noisier("circle"), noisier("sphere")]),
        "search": (["rescaled"], [*FOUR, "packing"], searched),
        "search-paper": (PAPERS, [*FOUR, "packing"], searched),
        "topology": (["rescaled", "propagation"], ["noise"], TOPOLOGIES),
        "uneven": (PAPERS, ["noise"], ["snake", {"shape": "torus", "density": 3}]),
        "files": (["rescaled", "propagation"], ["rounding", "swapper"], CURVE_FILES + MESH_FILES),
        "rescaled-far": (
            ["rescaled"],
            STRICT,
            [
                {"shape": "circle", "eps": 1e-5, "tau": 1e-5},
                {"shape": "sphere", "eps": 3e-3, "tau": 1e-5},
            ],
        ),
        "rescaled-limit": (
            ["rescaled"],
            STRICT,
            [
                {"shape": "circle", "eps": 1e-5, "tau": 2.1e-4},
                {"shape": "sphere", "eps": 3e-3, "tau": 2.4e-4},
            ],
        ),
        "rescaled": (["rescaled"], STRICT, SHAPES),
        "rescaled-search": (["rescaled"], STRICT, with_keys(SHAPES, model="bounding-ball")),
        "rescaled-uneven": (["rescaled"], STRICT, with_keys(SHAPES, density=3)),
        "rescaled-files": (["rescaled"], STRICT, [*CURVE_FILES, *MESH_FILES, SLOW_MESH]),
    }


def summary(rows):
    """For each learner and scenario, the wins against its worst adversary, and more."""
    table = pd.DataFrame(rows)
    table["won"] = table.outcome == "win"
    table["error"] = table.hausdorff_high / table.eps
    table["betti"] = table.betti.where(table.closed.eq(True), "open")
    cells = table.groupby(["scenario", "learner", "adversary"], sort=False).won.sum()
    pairs = table.groupby(["scenario", "learner"], sort=False)
    return pd.DataFrame(
        {
            "matches": pairs.size(),
            "wins": pairs.won.sum(),
            "worst cell": cells.groupby(["scenario", "learner"]).min(),
            "error/ε": pairs.error.max().round(2),
            "seconds": pairs.seconds.median().round(1),
            "Betti": pairs.betti.agg(lambda seen: seen.value_counts().to_dict()),
        }
    )


def main():
    known = suites()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="SUITE", help=", ".join(known))
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    for name in options.names or known:
        learners, adversaries, scenarios = known[name]
        rows = sqgame.tournament(
            learners=learners,
            adversaries=adversaries,
            scenarios=scenarios,
            seeds=options.seeds,
            jobs=options.jobs,
            out=Path("sqgame-results") / name,
        )
        print(f"\n{name}, {options.seeds} seeds a cell\n{summary(rows).to_string()}", flush=True)


if __name__ == "__main__":
    main()
