from dataclasses import replace

import numpy as np
import pytest
from bump_cases import dense_rule, scenario

from sqgame.game.model import outside_model


@pytest.mark.parametrize("model", ["fixed-point", "bounding-ball"])
@pytest.mark.parametrize("shape", ["circle", "wave", "torus", "projective-plane"])
def test_a_scenario_lies_in_its_own_model(shape, model):
    game = scenario(shape, model=model, density=2)
    assert [outside_model(game.placed(seed), game.rules) for seed in range(3)] == [None] * 3


@pytest.mark.parametrize(
    ("change", "word"),
    [
        ({"n": 4}, "dimension"),
        ({"d": 2}, "dimension"),
        ({"reach": 2.1}, "reach"),
        ({"f_min": 0.07}, "density"),
        ({"f_max": 0.09}, "density"),
        ({"lipschitz": 1e-4}, "Lipschitz"),
        ({"radius": 3.9}, "radius"),
    ],
)
def test_each_broken_bound_is_named(change, word):
    game = scenario("circle", density=2)
    assert word in outside_model(game.placed(0), replace(game.rules, **change))


def test_the_origin_must_stay_on_m():
    game = scenario("sphere")
    world, origin = game.placed(0), np.zeros((1, 3))
    normal = 1e-5 * world.normals(origin, np.random.default_rng(0))
    assert "origin" in outside_model(world.moved(normal[0]), game.rules)
    assert "origin" in outside_model(world.bumped(origin, normal, 0.5), game.rules)


def test_bumps_that_are_legal_alone_can_break_the_reach_together():
    game, rng = scenario("circle"), np.random.default_rng(0)
    world = game.placed(0)
    centre = max(world.sample(50, rng), key=np.linalg.norm)[None]
    vector = 0.012 * world.normals(centre, rng)
    once = world.bumped(centre, vector, 0.5)
    assert outside_model(once, game.rules) is None
    assert "reach" in outside_model(once.bumped(centre + vector, vector, 0.5), game.rules)


@pytest.mark.parametrize("shape", ["trefoil", "torus"])
def test_the_radius_is_judged_by_the_farthest_point(shape):
    game = scenario(shape, model="bounding-ball")
    world = game.placed(0)
    farthest = np.linalg.norm(dense_rule(world, 50_000)[0], axis=1).max()
    assert outside_model(world, replace(game.rules, radius=1.001 * farthest)) is None
    assert "radius" in outside_model(world, replace(game.rules, radius=0.99999 * farthest))
