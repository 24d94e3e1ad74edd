import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from learner_oracles import Round, drive
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist, pdist

from sqgame import Query
from sqgame.geometry.spacing import SpacedPoints
from sqgame.learners import walk
from sqgame.learners.estimators.scales import least_mass
from sqgame.learners.nets.walking import SEPARATION, skip_distance

seeds = st.integers(0, 10**6)


def asking(result):
    """A routine of one round that returns `result(point)`."""

    def routine(point, rules):
        yield Query(np.ones_like)
        return result(point)

    return routine


def walked(world, step, project, tangent, **options):
    rules = world.rules(eps=0.1)
    routine = walk(rules, rules.start, asking(project), asking(tangent), step, **options)
    return drive(routine, lambda query: 0.0)


@given(seeds, st.integers(2, 40), st.floats(0.05, 1))
def test_spaced_points_agree_with_a_search_of_every_pair(seed, n, distance):
    rng = np.random.default_rng(seed)
    cloud = rng.normal(size=(200, 4)) @ rng.normal(size=(4, n)) / n**0.5
    expected = [0]
    for index, gaps in enumerate(cdist(cloud, cloud)):
        if gaps[expected].min() >= distance:
            expected.append(index)
    spaced = SpacedPoints(cloud[0], distance)
    for batch in np.array_split(cloud[1:], 7):
        assert np.array_equal(spaced.would_add(batch, distance), spaced.add(batch, distance))
    assert np.array_equal(spaced.points, cloud[expected])


@given(seeds, st.integers(1, 2), st.integers(3, 20), st.floats(0.2, 0.35), st.floats(0, 0.05))
def test_the_net_is_close_separated_and_covering(seed, d, n, step, error):
    """Lemmas 3.1 to 3.3, with a projection within `error` steps and tangents tilted as much."""
    world = Round(d, n, seed, radius=1.0)

    def nudge(*shape):
        noise = world.rng.normal(size=shape)
        return error * noise / np.linalg.norm(noise)

    net, _ = walked(
        world,
        step,
        lambda point: world.foot(point) + step * nudge(n),
        lambda point: np.linalg.qr((world.tangent(point) + nudge(d, n)).T).Q.T,
    )
    drift = 5 / 8 * step + 3 * error
    assert world.distance(net.points).max() <= error * step + 1e-12
    assert pdist(net.points).min() >= (skip_distance(d) - drift) * step
    assert KDTree(net.points).query(world.sample(2000))[0].max() <= 1.2 * step


@given(seeds, st.integers(1, 2), st.integers(3, 12), st.floats(0, 1))
def test_the_walk_ends_and_stays_separated_whatever_its_routines_return(seed, d, n, wander):
    world, step = Round(d, n, seed, radius=0.5), 0.3
    net, _ = walked(
        world,
        step,
        lambda point: point + wander * step * world.rng.normal(size=n),
        lambda point: np.linalg.qr(world.rng.normal(size=(n, d))).Q.T,
    )
    most = 1 / least_mass(world.rules(0.1), 0.45 * skip_distance(d) * step)
    assert len(net.points) <= 7 * most
    assert pdist(net.points).min(initial=np.inf) >= SEPARATION * step


def test_rounds_grow_with_the_diameter_and_are_recorded():
    world = Round(2, 3)
    net, rounds = walked(world, 0.2, world.foot, world.tangent)
    assert len(net.points) > 1000
    assert len(rounds) < 2 * 1.5 * np.pi * world.radius / 0.2
    assert (net.rounds[0], net.rounds[-1]) == (1, len(rounds))
    assert (np.diff(net.rounds) >= 0).all()


def test_a_narrow_width_splits_rounds_and_finds_the_same_net():
    world = Round(2, 3, radius=1.0)
    whole, _ = walked(world, 0.3, world.foot, world.tangent)
    split, rounds = walked(world, 0.3, world.foot, world.tangent, width=4)
    assert max(map(len, rounds)) == 4
    assert np.array_equal(whole.points, split.points)


def test_a_step_of_zero_is_refused():
    world = Round(1, 2)
    with pytest.raises(ValueError, match="step must be positive"):
        walked(world, 0.0, world.foot, world.tangent)
