"""Made-up rows and results for testing the report."""

from dataclasses import replace
from itertools import product

import numpy as np

from sqgame.game.endings import REASONS
from sqgame.game.result import Result
from sqgame.loading.scenario import describe
from sqgame.loading.settings import settings_from
from sqgame.protocol import Estimate
from sqgame.reporting.contents import contents_of
from sqgame.reporting.html.page import page
from sqgame.reporting.scene3d.meshes import grid_mesh

HOSTILE = ("<script>x</script>", "=1+1", "a_b&c%", "$x$", "_hidden", r"$\frac{", "[b]x[/b]")


def row(learner="a", adversary="noise", seed=0, reason="within-eps", **fields):
    scenario = fields.get("scenario", "circle")
    error = {"within-eps": 0.05, "too-far": 0.3}.get(reason)
    return {
        "scenario": scenario,
        "learner": learner,
        "adversary": adversary,
        "seed": seed,
        "shape": scenario,
        "tau": 1e-4,
        "eps": 0.1,
        "ambient": 3,
        "model": "fixed-point",
        "budget": None,
        "d": 1,
        "outcome": REASONS[reason].outcome,
        "reason": reason,
        "queries": 100,
        "floor": 3,
        "eps_floor": 1e-6,
        "breaches": 0,
        "vertices": 40,
        "message": "",
        "hausdorff_low": error and error / 1.02,
        "hausdorff_high": error,
        "betti": "1,1",
        "strict": True,
        "command": f"sqgame play {scenario} --seed {seed}",
    } | fields


def record(learner, pattern, **fields):
    """One row a seed, from letters for win, loss and void."""
    reasons = {"w": "within-eps", "l": "too-far", "v": "undecided"}
    return [row(learner, seed=i, reason=reasons[c], **fields) for i, c in enumerate(pattern)]


def season(learners=("a", "b", "c"), scenarios=("circle", "torus"), seeds=4):
    """A sweep over the ambient dimension, in which later learners cost more and err more."""
    rng = np.random.default_rng(0)
    adversaries = ("exact", "noise", "swapper", "gaussian[sigma=2]")
    rows = []
    for (s, scenario), n, (i, learner), (j, adversary), seed in product(
        enumerate(scenarios), (4, 16, 64), enumerate(learners), enumerate(adversaries), range(seeds)
    ):
        error = 0.03 * (1 + 0.35 * i * j) * rng.lognormal(0, 0.25)
        fields = {
            "scenario": scenario,
            "ambient": n,
            "queries": int(300 * 20**s * n ** (1 + i / 4) * rng.lognormal(0, 0.05)),
            "floor": n * (1 + 3 * s) // 3,
            "hausdorff_low": error / 1.02,
            "hausdorff_high": error,
            "strict": j < 3,
        }
        reason = "undecided" if rng.random() < 0.02 else "too-far" if error > 0.1 else "within-eps"
        rows.append(row(learner, adversary, seed, reason, **fields))
    return rows


def ladder(seeds=7):
    """Six learners on cases that differ in several keys at once, some of them with a budget."""
    rng = np.random.default_rng(0)
    # Each learner's thrift, and the hardness past which it fails.
    learners = {"atlas": (1, 5.2), "rescaled": (12, 4.1), "propagation": (25, 3)}
    learners |= {"naive": (60, 3), "lloyd": (4, 1.5), "grid": (0.5, 0.6)}
    cases = [
        {"scenario": "circle", "eps": 0.1, "tau": 1e-3},
        {"scenario": "circle", "eps": 1e-3, "tau": 1e-5, "ambient": 32},
        {"scenario": "sphere", "d": 2, "eps": 0.05, "tau": 3e-5},
        *({"scenario": "trefoil", "eps": 1e-4, "budget": b} for b in (300, 3000, 30_000)),
        {"scenario": "torus", "d": 2, "eps": 0.0167, "tau": 1.54e-6, "ambient": 8},
        {"scenario": "klein", "d": 2, "eps": 0.01, "tau": 2e-4, "ambient": 4},
    ]
    rows = []
    for (rung, case), (learner, (thrift, limit)), (j, adversary), seed in product(
        enumerate(cases),
        learners.items(),
        enumerate(("noise", "rounding", "swapper")),
        range(seeds),
    ):
        queries = int(thrift * 40 * 2.5**rung * rng.lognormal(0, 0.05))
        ratio = 0.2 + 0.8 * 3 ** (rung + 0.2 * j - limit) * rng.lognormal(0, 0.3)
        if budget := case.get("budget"):
            queries, ratio = budget, (thrift * 1500 / budget) ** (limit / 3) * rng.lognormal(0, 0.2)
        reason = "within-eps" if ratio <= 1 else "budget" if budget else "too-far"
        error = ratio * case["eps"]
        if learner == "naive" and rung == 7:
            reason, error, queries = "timeout", None, 0
        command = f"sqgame play {case['scenario']} --learner {learner} --adversary {adversary}"
        fields = {"queries": queries, "hausdorff_low": error, "hausdorff_high": error}
        fields |= {"command": f"{command} --seed {seed}", "floor": 5 * rung}
        rows.append(row(learner, adversary, seed, reason, **case, **fields))
    return rows


LADDER_KEYS = ("eps", "tau", "ambient", "budget")


def html_of(rows, swept=(), views=None, planned=0, name="trial"):
    contents = contents_of(rows, swept)
    return page(name, rows, planned or len(rows), views or {}, contents, contents.exports)


def holed(result, radius):
    """The result with a hole of some radius in its estimate, which loses it the match."""
    vertices, merged = np.unique(result.estimate.vertices.round(9), axis=0, return_inverse=True)
    simplices, centre = merged.ravel()[result.estimate.simplices], vertices[len(vertices) // 2]
    kept = (np.linalg.norm(vertices[simplices] - centre, axis=2) > radius).all(axis=1)
    lost = {"reason": "too-far", "hausdorff": (radius, radius), "worst_point": centre}
    return replace(result, estimate=Estimate(vertices, simplices[kept]), **lost)


def drawn_result(shape, size, seed=0, **keys):
    """A result whose estimate is a grid on the truth itself, found outward from the origin."""
    scenario = describe(settings_from(shape, keys))
    world = scenario.placed(seed)
    vertices, simplices = grid_mesh(world, size)
    rounds = (20 * np.linalg.norm(vertices, axis=1) / world.diameter).astype(int)
    eps = scenario.rules.eps
    return Result(
        reason="within-eps",
        rules=scenario.rules,
        true_reach=world.reach,
        floor=0,
        eps_floor=0.0,
        hausdorff=(eps / 2, eps / 2),
        vertices=len(vertices),
        scenario=scenario.name,
        learner="grid",
        adversary="exact",
        estimate=Estimate(vertices, simplices, rounds),
        world=world,
        placement=world,
        worst_point=vertices[0],
    )
