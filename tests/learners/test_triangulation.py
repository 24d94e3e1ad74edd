import numpy as np
import pytest
from round_world import RoundSphere, RoundTorus, padded, random_net, rules_for
from scipy.spatial import ConvexHull

from sqgame.game.hausdorff import hausdorff
from sqgame.geometry.complexes import betti, is_closed
from sqgame.learners.nets.triangulation import triangulate


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def net_for(world, rules, rng, noise=0.2):
    return random_net(world, np.sqrt(rules.eps * rules.reach), 20_000, rng, noise * rules.eps)


def as_sets(simplices):
    return {frozenset(row) for row in simplices.tolist()}


@pytest.mark.parametrize(
    ("world", "eps", "numbers"),
    [
        (RoundSphere(1, 3), 1e-3, [1, 1]),
        (RoundSphere(2), 0.03, [1, 0, 1]),
        (RoundSphere(2, 40), 0.1, [1, 0, 1]),
        (RoundTorus(), 0.1, [1, 2, 1]),
        (RoundSphere(3), 0.2, [1, 0, 0, 1]),
    ],
)
def test_noisy_nets_close_within_eps(world, eps, numbers, rng):
    rules = rules_for(world, eps)
    points, tangents = net_for(world, rules, rng)
    estimate = triangulate(points, tangents, rules, rng)
    assert np.array_equal(estimate.vertices, points)
    assert is_closed(estimate.simplices, len(points))
    assert betti(estimate.simplices, len(points)) == numbers
    assert hausdorff(world, points, estimate.simplices, eps).high <= eps


@pytest.mark.parametrize("d", [1, 2, 3])
def test_on_a_sphere_it_is_nearly_the_convex_hull(d, rng):
    world = RoundSphere(d)
    rules = rules_for(world, 0.2)
    points, tangents = net_for(world, rules, rng, noise=0)
    found = as_sets(triangulate(points, tangents, rules, rng).simplices)
    assert len(found ^ as_sets(ConvexHull(points).simplices)) <= 0.01 * len(found)


def test_the_ties_of_a_square_lattice_are_broken(rng):
    world = RoundTorus()
    u = np.stack(np.meshgrid(np.arange(80) / 80, np.arange(40) / 40), axis=2).reshape(-1, 2)
    points, tangents, _ = world.nearest(world.at(None, u).points)
    simplices = triangulate(points, tangents, rules_for(world, 0.05), rng).simplices
    assert is_closed(simplices, len(points))


def test_wrong_tangents_are_refitted(rng):
    world = RoundTorus()
    rules = rules_for(world, 0.1)
    points, tangents = net_for(world, rules, rng)
    simplices = triangulate(points, rng.normal(size=tangents.shape), rules, rng).simplices
    assert betti(simplices, len(points)) == [1, 2, 1]


@pytest.mark.parametrize("d", [1, 2])
def test_sheets_two_reaches_apart_are_not_joined(d, rng):
    world, reach = RoundSphere(d), 0.3
    points, tangents = random_net(world, 0.5 * reach, 30_000, rng)
    points, tangents = np.vstack([points, (1 + reach) * points]), np.vstack([tangents] * 2)
    points[: len(points) // 2] *= 0.999
    estimate = triangulate(points, tangents, rules_for(world, 0.06, reach), rng)
    assert betti(estimate.simplices, len(points)) == [2, *[0] * (d - 1), 2]


def test_a_curve_that_spans_many_dimensions(rng):
    phases = np.outer(np.arange(3000) * 2 * np.pi / 3000, np.arange(1, 65))
    points = np.hstack([np.cos(phases), np.sin(phases)]) / 8
    tangents = np.roll(points, 1, axis=0)[:, None] - points[:, None]
    simplices = triangulate(points, tangents, rules_for(RoundSphere(1), 0.01, 0.5), rng).simplices
    assert as_sets(simplices) == {frozenset({i, (i + 1) % 3000}) for i in range(3000)}


def test_a_surface_that_spans_many_dimensions(rng):
    world = RoundSphere(2)
    phases = random_net(world, 0.12, 30_000, rng)[0] @ rng.normal(size=(3, 64))
    points = np.hstack([np.cos(phases), np.sin(phases)]) / 8
    tangents = rng.normal(size=(len(points), 2, 128))
    simplices = triangulate(points, tangents, rules_for(world, 0.02, 0.5), rng).simplices
    assert is_closed(simplices, len(points))
    assert betti(simplices, len(points)) == [1, 0, 1]


def test_a_failed_repair_is_still_within_eps(rng):
    world = RoundSphere(3)
    rules = rules_for(world, 0.2)
    points, tangents = net_for(world, rules, rng, noise=0)
    points *= 1 + rng.uniform(-0.06, 0.06, (len(points), 1))
    simplices = triangulate(points, tangents, rules, rng).simplices
    assert not is_closed(simplices, len(points))
    assert hausdorff(world, points, simplices, 0.2).high <= 0.2


@pytest.mark.parametrize("d", [1, 2, 3])
@pytest.mark.parametrize("count", [0, 1, 2, 5, 300])
@pytest.mark.parametrize("kind", ["cloud", "same", "twins", "line", "apart"])
def test_garbage_gives_a_valid_complex(d, count, kind, rng):
    cloud = rng.normal(size=(count, 30)) / 10
    points = {
        "cloud": cloud,
        "same": 0 * cloud,
        "twins": padded(cloud[np.arange(count) // 2, :4], 30),
        "line": padded(cloud[:, :1], 30),
        "apart": 1e9 * cloud,
    }[kind]
    tangents = rng.normal(size=(count, d, 30)) * (np.arange(count) % 3)[:, None, None]
    simplices = triangulate(points, tangents, rules_for(RoundSphere(d), 0.03), rng).simplices
    assert simplices.shape[1] == d + 1
    assert ((simplices >= 0) & (simplices < count)).all()
    assert (np.diff(simplices, axis=1) > 0).all()


@pytest.mark.parametrize("scale", [2.0**-20, 2.0**20])
def test_scale_changes_nothing(scale, rng):
    world = RoundTorus()
    rules = rules_for(world, 0.1)
    points, tangents = net_for(world, rules, rng)
    scaled = rules_for(world, scale * rules.eps, scale * rules.reach)
    expected = triangulate(points, tangents, rules, np.random.default_rng(1))
    found = triangulate(scale * points, tangents, scaled, np.random.default_rng(1))
    assert np.array_equal(found.simplices, expected.simplices)


def test_bad_arguments_are_named(rng):
    rules = rules_for(RoundSphere(2), 0.1)
    with pytest.raises(ValueError, match="tangents"):
        triangulate(np.zeros((5, 3)), np.zeros((5, 3, 2)), rules, rng)
    with pytest.raises(ValueError, match="finite"):
        triangulate(np.full((5, 3), np.nan), np.zeros((5, 2, 3)), rules, rng)
    with pytest.raises(ValueError, match="dimension"):
        triangulate(np.zeros((5, 5)), np.zeros((5, 4, 5)), rules_for(RoundSphere(4), 0.1), rng)
