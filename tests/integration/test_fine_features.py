"""Spikes in a query, and bumps in a world."""

import numpy as np
import pytest
from integration_cases import Asked, dense_ball_mean, mean, one, scenario, unit, zonal_mean

from sqgame import Ball, Box
from sqgame.integration import means

AXIS = np.array([1, 2, 2]) / 3


@pytest.mark.parametrize("region", ["none", "small", "wide", "box"])
@pytest.mark.parametrize(("name", "tau"), [("circle", 1e-5), ("sphere", 1e-4)])
def test_a_spike_of_three_tau_is_never_missed(name, tau, region):
    rng, world = np.random.default_rng(0), scenario(name).world
    chord = 4 * (np.sin(1.5 * np.pi * tau) if world.d == 1 else np.sqrt(3 * tau))
    for centre in world.sample(6, rng):
        spike = Ball(world.project([centre + 0.6 * rng.random() * unit(rng, 3)])[0], chord)
        within = {
            "small": Ball(centre, 0.9),
            "wide": Ball(centre, 1.5),
            "box": Box(centre - 1, centre + 1),
        }.get(region)
        found = mean(world, lambda x, s=spike: 1.0 * s.contains(x), within, tau=tau, smooth=False)
        assert found == pytest.approx(3 * tau, abs=tau / 10)


def bumped_spheres(width):
    """The sphere with a bump out and with a bump in, and the profile of the first."""
    height = width**2 / 8

    def lifted(t):
        return t + height * np.maximum(1 - (8 - 4 * t) / width**2, 0) ** 3

    sphere = scenario("sphere").world
    return [sphere.bumped([2 * AXIS], [sign * height * AXIS], width) for sign in (1, -1)], lifted


@pytest.mark.parametrize(
    ("width", "within", "smooth"),
    [
        (0.05, None, False),
        (0.05, Ball(2 * AXIS + 0.05, 0.4), False),
        (0.05, Ball(2 * AXIS + 0.05, 0.4), True),
        (0.05, Box([0.1, 0.2, 0.3], [2.1, 2.1, 2.1]), False),
        (0.05, Box([0.1, 0.2, 0.3], [2.1, 2.1, 2.1]), True),
        (1e-3, None, True),
        (1e-3, Ball(2 * AXIS + 0.05, 0.2), False),
        (1e-3, Box([0.1, 0.2, 0.3], [2.1, 2.1, 2.1]), True),
    ],
)
def test_a_query_that_tells_two_bumps_apart(width, within, smooth):
    worlds, _ = bumped_spheres(width)
    mass, level = width**2 / 16, width**2 / 8 / 8
    tau = mass / 10

    def off(x):
        away = np.linalg.norm(x, axis=1) - 2
        return np.sign(away) * (np.abs(away) > level)

    # The bump is an eighth of its height at 1/√2 of its width, which encloses half its mass.
    found = means(worlds, [Asked(off, within, smooth=smooth)], tau)
    assert found[0][:, 0] == pytest.approx([mass / 2, -mass / 2], abs=tau / 10)


@pytest.mark.parametrize("radius", [0.1, 0.35, 1.5, None])
@pytest.mark.parametrize("width", [1e-6, 0.012, 0.09])
def test_a_smooth_query_on_a_bump(width, radius):
    (world, _), lifted = bumped_spheres(width)
    tau, scale = 1e-6, min(radius or 1, 1) ** 2

    def profile(t):
        return np.tanh((t - 2) / scale)

    low = 2 - radius**2 / 4 if radius else -2
    truth = zonal_mean(lambda t: profile(lifted(t)), 2, low, breaks=[2 - width**2 / 4])
    found = mean(world, lambda x: profile(x @ AXIS), radius and Ball(2 * AXIS, radius), tau=tau)
    assert found == pytest.approx(truth, abs=tau / 10)


def test_balls_across_the_edge_of_a_bump():
    rng, (worlds, _) = np.random.default_rng(0), bumped_spheres(0.3)
    for centre in worlds[1].project(2 * AXIS + 0.2 * rng.normal(size=(4, 3))):
        ball = Ball(centre, 0.2)

        def shift(x, centre=centre):
            return (x - centre) / 0.2

        truth = dense_ball_mean(worlds[1], shift, ball, rays=64, steps=40)
        assert mean(worlds[1], shift, ball, tau=1e-6, k=3) == pytest.approx(truth, abs=1e-7)


def test_worlds_share_the_work_away_from_their_bumps():
    worlds, _ = bumped_spheres(0.1)
    away, over = Asked(one, Ball(-2 * AXIS, 0.1)), Asked(one, Ball(2 * AXIS, 0.1))
    found = means(worlds, [away, over], 1e-5)
    assert over.calls == 2 * away.calls
    assert found[0][0] == found[0][1]
