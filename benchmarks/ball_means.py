"""Means over small balls of the torus: the referee against SciPy's cubature, to one tolerance."""

import time

import numpy as np
from scipy.integrate import cubature

from sqgame import Ball
from sqgame.integration import means
from sqgame.loading.scenario import build
from sqgame.loading.settings import settings_from


class Moments:
    """The mass of a ball and the mean offset from its centre, as a projection asks them."""

    smooth = "continuous"

    def __init__(self, ball):
        self.within = ball

    def values(self, points):
        values = np.ones((len(points), 4))
        values[:, 1:] = (points - self.within.centre) / self.within.radius
        return values

    def width(self):
        return 4


def torus(angles):
    """Points, and probability per unit of the two angles."""
    ring = 2 + np.cos(angles[:, 1])
    points = np.c_[ring * np.cos(angles[:, 0]), ring * np.sin(angles[:, 0]), np.sin(angles[:, 1])]
    return points, ring / (8 * np.pi**2)


def over_a_rectangle(query, angles, tolerance):
    """The plain use of cubature: the query, zero outside its ball, over the angles near it."""
    ball = query.within

    def integrand(u):
        points, density = torus(u)
        return query.values(points) * (density * ball.contains(points))[:, None]

    reach = 1.05 * ball.radius / np.array([max(1, 2 + np.cos(angles[1]) - ball.radius), 1])
    return cubature(integrand, angles - reach, angles + reach, atol=tolerance, rtol=0).estimate


def in_polar_coordinates(query, angles, tolerance):
    """Cubature at its best: the edge is found along each ray, so the integrand is smooth."""
    ball, scale = query.within, np.array([1 / (2 + np.cos(angles[1])), 1])

    def integrand(u):
        rays = np.c_[np.cos(u[:, 1]), np.sin(u[:, 1])] * scale
        edge = np.full((len(u), 1), ball.radius)
        for _ in range(4):
            away = torus(angles + edge * rays)[0] - ball.centre
            edge *= ball.radius / np.linalg.norm(away, axis=1, keepdims=True)
        points, density = torus(angles + u[:, :1] * edge * rays)
        return query.values(points) * (density[:, None] * u[:, :1] * edge**2 * scale[0])

    return cubature(integrand, [0, 0], [1, 2 * np.pi], atol=tolerance, rtol=0).estimate


def timed(work):
    """The result, and the least CPU time of three runs."""
    times = []
    for _ in range(3):
        start = time.process_time()
        result = work()
        times.append(time.process_time() - start)
    return np.array(result), min(times)


def main(count=5000):
    scenario, rng = build(settings_from("torus", {})), np.random.default_rng(0)
    tau = scenario.rules.tau
    angles = rng.uniform(0, 2 * np.pi, (count, 2))
    radii = scenario.rules.reach * rng.uniform(0.1, 0.5, count)
    centres = torus(angles)[0] + 0.02 * radii[:, None] * rng.normal(size=(count, 3))
    queries = [Moments(Ball(*ball)) for ball in zip(centres, radii, strict=True)]
    ours, seconds = timed(lambda: means([scenario.world], queries, tau))
    print(f"referee: {1e6 * seconds / count:.0f} µs a ball, in a round of {count:,}")
    for peer, few in (over_a_rectangle, 3), (in_polar_coordinates, 50):
        theirs, slower = timed(
            lambda peer=peer, few=few: [peer(queries[i], angles[i], tau / 10) for i in range(few)]
        )
        print(
            f"cubature {peer.__name__.replace('_', ' ')}: {1e3 * slower / few:.1f} ms a ball, "
            f"{slower / few / (seconds / count):,.0f}× as long (target: at least 100×); "
            f"they differ by {np.abs(theirs - ours[:few, 0]).max() / tau:.1e} τ at most"
        )


if __name__ == "__main__":
    main()
