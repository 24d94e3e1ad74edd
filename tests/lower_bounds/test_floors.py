import math
from dataclasses import replace

import numpy as np
import pytest
from bump_cases import around, dense_rule, federer_reach, scenario, steepest_density
from scipy.spatial.distance import pdist

from sqgame.adversaries.dimples import Dimples
from sqgame.adversaries.needle import Needle
from sqgame.adversaries.packing import Packing
from sqgame.adversaries.swapper import Swapper
from sqgame.game.model import outside_model
from sqgame.lower_bounds.floors import (
    Translations,
    bump_family,
    eps_floor,
    largest_family,
    query_floor,
)
from sqgame.lower_bounds.packings import packed_centres
from sqgame.lower_bounds.volume_bounds import largest_mass, packing_number


@pytest.mark.parametrize(
    ("shape", "eps", "width", "floors"),
    [
        ("circle", 1e-3, 0.237, (3, 20, 83)),
        ("circle", 1e-4, 0.0710, (9, 67, 279)),
        ("sphere", 1e-2, 0.879, (1, 9, 38)),
        ("sphere", 1e-3, 0.237, (11, 151, 666)),
    ],
)
def test_floor_is_near_that_of_equal_arcs_and_latitude_rings(shape, eps, width, floors):
    for ambient, best in zip((3, 16, 64), floors, strict=True):
        game = scenario(shape, eps=eps, tau=1e-6, ambient=ambient)
        assert bump_family(game.world, game.rules).width == pytest.approx(width, rel=3e-3)
        assert 0.5 * best <= query_floor(game.world, game.rules) <= best


def test_answers_are_counted_in_exact_arithmetic():
    game = scenario("circle", tau=1e-5)
    rules = replace(game.rules, eps=1e-20)
    size = largest_family(game.world, rules).log_size(rules)
    assert query_floor(game.world, rules) == math.ceil(size / math.log(100_001))
    assert query_floor(game.world, rules) < math.ceil(size / math.log(100_000))


def test_floors_are_zero_where_the_model_has_no_room():
    wide = scenario("circle", eps=1 / 27)
    assert query_floor(wide.world, wide.rules) == 0
    tight = replace(wide.rules, eps=1e-4, reach=wide.world.reach)
    assert query_floor(wide.world, tight) == 0
    assert eps_floor(wide.world, tight) == 0


def test_the_bounding_ball_takes_the_larger_family():
    coarse = scenario("sphere", model="bounding-ball", eps=1 / 30, tau=1e-6, ambient=8)
    assert largest_family(coarse.world, coarse.rules) == Translations(pytest.approx(12, rel=1e-3))
    assert query_floor(coarse.world, coarse.rules) == math.ceil(8 * math.log(180) / math.log(1e6))
    fine = replace(coarse.rules, eps=1e-3)
    assert largest_family(coarse.world, fine) == bump_family(coarse.world, fine)


@pytest.mark.parametrize("tau", [1e-3, 1e-6, 1e-12])
def test_eps_floor_follows_its_closed_form(tau):
    """At TV = t the gap tends to 6.58·t² on the circle and 2.67·t on the sphere."""
    for shape, gap in ("circle", 6.58 * (0.8 * tau) ** 2), ("sphere", 2.67 * 0.8 * tau):
        game = scenario(shape)
        floor = eps_floor(game.world, replace(game.rules, tau=tau))
        assert floor == pytest.approx(gap / 2, rel=0.12 if tau == 1e-3 else 0.01, abs=0)


@pytest.mark.parametrize("shape", ["circle", "trefoil", "sphere", "torus", "three-sphere"])
@pytest.mark.parametrize("width", [0.9, 0.4, 0.2])
def test_as_many_centres_as_the_floor_counts_can_be_found(shape, width):
    game = scenario(shape)
    world, width = game.placed(1), width * game.world.reach
    centres = packed_centres(world, game.rules, width, np.random.default_rng(0))
    assert pdist(centres).min(initial=np.inf) >= 2 * width
    assert np.linalg.norm(centres, axis=1).min() >= width
    # Random draws leave small gaps along a curve, where the count is that of equal arcs.
    assert len(centres) >= int(packing_number(world, width) * (0.95 if world.d == 1 else 1))


@pytest.mark.parametrize("shape", ["trefoil", "torus"])
def test_no_ball_is_heavier_than_its_bound(shape):
    world = scenario(shape, density=3).world
    points, weights = dense_rule(world, 50_000)
    for centre in world.sample(10, np.random.default_rng(0)):
        mass = weights[np.linalg.norm(points - centre, axis=1) < 0.7 * world.reach].sum()
        assert 0.2 < mass / largest_mass(world, 0.7 * world.reach) <= 1


GAMES = [
    ("circle", {}),
    ("circle", {"tau": 1, "eps": 0.01}),
    ("circle", {"reach": 0.02, "eps": 0.01, "tau": 0.1}),
    ("circle", {"reach": 1.9, "eps": 1e-4, "tau": 0.01}),
    ("circle", {"eps": 1e-5, "tau": 1e-3, "ambient": 16}),
    ("circle", {"model": "bounding-ball", "tau": 0.1}),
    ("trefoil", {"density": 3, "tau": 0.01, "eps": 1e-3}),
    ("sphere", {"eps": 3e-3, "tau": 0.01, "model": "bounding-ball"}),
    ("torus", {"density": 3, "tau": 0.01, "eps": 0.01}),
    ("klein", {}),
]


@pytest.mark.parametrize("adversary", [Swapper, Packing, Needle, Dimples])
@pytest.mark.parametrize(("shape", "keys"), GAMES)
def test_witnesses_lie_in_the_model_by_brute_force(adversary, shape, keys):
    game, rng = scenario(shape, **keys), np.random.default_rng(3)
    world, rules = game.placed(3), game.rules
    for truth in adversary().open(world, rules, rng):
        assert truth is not world
        assert outside_model(truth, rules) is None
        close = [around(truth, b.centre, 1.2 * b.radius, 120, rng) for b in truth.features[:2]]
        points = np.vstack([truth.sample(150, rng), *close])
        density = truth.nearest(points).density
        assert federer_reach(truth, points) >= rules.reach * (1 - 1e-3)
        assert rules.f_min <= density.min() <= density.max() <= rules.f_max
        assert steepest_density(truth, points) <= rules.lipschitz
        assert np.linalg.norm(points, axis=1).max() <= rules.radius
        assert rules.start is None or truth.distance(rules.start[None])[0] < 1e-12


def test_a_bump_lost_in_floats_is_reported_and_not_played():
    game = scenario("circle", tau=1e-8)
    world = game.placed(0)
    assert 0 < eps_floor(game.world, game.rules) < 1e-15
    assert Swapper().open(world, game.rules, np.random.default_rng(0)) == [world]
