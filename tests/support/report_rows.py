"""Made-up rows and results for testing the report."""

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


def html_of(rows, swept=(), views=None, planned=0, name="trial"):
    return page(name, rows, planned or len(rows), swept, views or {}, contents_of(rows, swept))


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
