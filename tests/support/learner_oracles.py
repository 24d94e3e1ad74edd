"""Oracles for running a learner's routines with no referee, on round spheres in closed form."""

import math

import numpy as np

from sqgame import Rules
from sqgame.oracles import running

NODES, WEIGHTS = np.polynomial.legendre.leggauss(8)
RAYS = 12


def drive(routine, answer):
    """Run a routine on `answer(query)`. Returns its result and its rounds of queries."""
    rounds = []

    def oracle(queries):
        rounds.append(queries)
        return [answer(query) for query in queries]

    return running.drive(routine, oracle), rounds


def width(query, n):
    """The shape of a query's answer."""
    centre = np.zeros(n) if query.within is None else query.within.centre
    return np.shape(query.fn(centre[None]))[1:]


class Round:
    """The uniform circle or 2-sphere through the origin of R^n, turned at random."""

    def __init__(self, d, n, seed=0, radius=2.0):
        self.d, self.n, self.radius = d, n, radius
        self.rng = np.random.default_rng(seed)
        self.axes = np.linalg.qr(self.rng.normal(size=(n, d + 1))).Q.T
        self.centre = -radius * self.axes[0]
        self.density = 1 / (2 * np.pi * radius * (2 * radius) ** (d - 1))

    def rules(self, eps, tau=None, reach=1.0):
        f = self.density
        tau = tau or 0.1 * f * reach**self.d * (eps / reach) ** ((self.d + 1) / 2)
        return Rules(self.n, self.d, tau, eps, reach, f, f, 0, 2 * self.radius, np.zeros(self.n))

    def sample(self, m):
        return self.foot(self.centre + self.rng.normal(size=(m, self.d + 1)) @ self.axes)

    def foot(self, points):
        inside = (points - self.centre) @ self.axes.T
        outward = inside / np.linalg.norm(inside, axis=-1, keepdims=True)
        return self.centre + self.radius * outward @ self.axes

    def distance(self, points):
        return np.linalg.norm(points - self.foot(points), axis=-1)

    def tangent(self, point):
        return np.linalg.svd((point - self.centre)[None] @ self.axes.T).Vh[1:] @ self.axes

    def mean(self, query):
        """Gauss's rule on the cap that the query's ball cuts out."""
        away = query.within.centre - self.centre
        inside = np.linalg.norm(self.axes @ away)
        cosine = (away @ away + self.radius**2 - query.within.radius**2) / (
            2 * self.radius * inside
        )
        angle = math.acos(min(cosine, 1))
        if self.d == 1:
            polar, across, weights = angle * NODES, np.ones((len(NODES), 1)), angle * WEIGHTS
        else:
            polar = np.repeat(angle * (NODES + 1) / 2, RAYS)
            turns = np.tile(2 * np.pi * np.arange(RAYS) / RAYS, len(NODES))
            across = np.column_stack([np.cos(turns), np.sin(turns)])
            weights = np.repeat(angle * WEIGHTS, RAYS) * np.sin(polar) * np.pi / RAYS
        pole = self.foot(query.within.centre)
        points = self.centre + np.outer(np.cos(polar), pole - self.centre)
        points += self.radius * np.sin(polar)[:, None] * across @ self.tangent(pole)
        return self.density * self.radius**self.d * weights @ query.fn(points)

    def corners(self, tau):
        """An oracle that errs by the whole of τ, in random directions."""

        def answer(query):
            mean = self.mean(query)
            return mean + tau * self.rng.choice([-1, 1], np.shape(mean))

        return answer


def tilt(found, true):
    """The sine of the largest angle between the spans of two sets of orthonormal rows."""
    return np.linalg.norm(found - found @ true.T @ true, 2)
