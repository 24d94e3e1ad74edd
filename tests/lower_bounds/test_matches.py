"""The lower bounds, played."""

import numpy as np
import pytest
from bump_cases import dense_rule, scenario

import sqgame
from sqgame import Ball, Estimate, Query
from sqgame.adversaries.decoy import Decoy
from sqgame.adversaries.swapper import Swapper

HOPELESS = {"tau": 1e-2, "eps": 1e-4}


class Handed(sqgame.Learner):
    """Asks what it is told to, and returns a fine polygon on the round world that it is handed."""

    def __init__(self, world, query=None):
        points, _ = dense_rule(world, 4000)
        flat = points - points.mean(axis=0)
        order = np.argsort(np.arctan2(*np.linalg.svd(flat, full_matrices=False).Vh[:2] @ flat.T))
        self.estimate = Estimate(points, np.stack([order, np.roll(order, 1)], axis=1))
        self.query = query or Query(lambda x: x / 20, smooth=True)

    def play(self, rules, rng):
        yield self.query
        return self.estimate


class Prepared(Swapper):
    """A swapper whose truths are drawn before the match, so that a test can see them."""

    def __init__(self, seed):
        game = scenario("circle", **HOPELESS)
        self.base = game.placed(seed)
        self.truths = super().open(self.base, game.rules, np.random.default_rng(seed))

    def open(self, world, rules, rng):
        return self.truths


@pytest.mark.parametrize("handed", [0, 1, 2])
def test_below_the_floor_no_knowledge_beats_the_swapper(handed):
    swapper = Prepared(seed=handed)
    learner = Handed([swapper.base, *swapper.truths][handed])
    result = sqgame.play("circle", learner, swapper, seed=handed, **HOPELESS)
    assert result.reason == "too-far"
    assert result.hausdorff[1] >= result.eps_floor * (2 if handed else 1) * 0.99
    assert "no learner" in repr(result).lower()


def test_the_most_telling_query_still_has_an_answer():
    swapper = Prepared(seed=0)
    base, up = swapper.base, swapper.truths[0]
    side = Query(
        lambda x: np.sign((x - base.project(x)) @ up.map.vectors[0]),
        Ball(up.map.centres[0], up.map.width),
    )
    assert sqgame.play("circle", Handed(base, side), swapper, **HOPELESS).reason == "too-far"


@pytest.mark.parametrize("model", ["fixed-point", "bounding-ball"])
def test_the_plain_shape_loses_to_the_packing_and_a_walk_wins(model):
    keys = {"eps": 3e-3, "model": model, "adversary": "packing"}
    plain = scenario("circle", model=model).placed(0)
    assert sqgame.play("circle", Handed(plain), **keys).reason == "too-far"
    assert sqgame.play("circle", "propagation", **keys).outcome == "win"


@pytest.mark.parametrize("kind", ["shift", "tilt", "ripple"])
def test_a_decoy_is_legal_and_pushes_the_estimate_off(kind):
    keys = {"learner": "propagation", "eps": 0.02, "tau": 6e-4}
    honest = sqgame.play("circle", adversary="exact", **keys)
    fooled = sqgame.play("circle", adversary=Decoy(kind), **keys)
    assert fooled.outcome != "void"
    shifts = [r.world.distance(r.estimate.vertices).max() for r in (honest, fooled)]
    assert shifts[1] > 1.5 * shifts[0]


def test_a_decoy_refuses_bad_options():
    with pytest.raises(ValueError, match="shift, tilt, ripple"):
        Decoy(kind="bend")
    with pytest.raises(ValueError, match="positive"):
        Decoy(gap=0)


def test_the_lowest_bump_is_played_and_refereed():
    result = sqgame.play("circle", "propagation", "swapper", eps=0.01, tau=6e-7)
    assert result.world.height < 2e-13 * result.rules.radius
    assert result.outcome == "win"
