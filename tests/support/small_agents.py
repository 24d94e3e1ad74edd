"""Tiny agents for testing the referee."""

import numpy as np

import sqgame
from sqgame import Estimate, Query


class Script(sqgame.Learner):
    """Yields the given rounds, then returns `estimate`."""

    def __init__(self, *rounds, estimate=None):
        self.rounds, self.estimate = rounds, estimate

    def play(self, rules, rng):
        for asked in self.rounds:  # noqa: UP028  A tuple's iterator cannot be sent answers.
            yield asked
        return self.estimate


class Answering(sqgame.Adversary):
    def __init__(self, answer, truths=None, strict=True):
        self.answer, self.truths, self.strict = answer, truths, strict

    def open(self, world, rules, rng):
        return [world] if self.truths is None else self.truths(world)

    def answer(self, ask):
        raise AssertionError("replaced in the constructor")


class Moments(sqgame.Learner):
    """Finds a uniform circle from its mean and covariance."""

    def __init__(self, corners=100):
        self.corners = corners

    def play(self, rules, rng):
        centre = rules.radius * (yield Query(lambda x: x / rules.radius, smooth=True))

        def products(x):
            y = (x - centre) / rules.radius
            return np.einsum("mi,mj->mij", y, y).reshape(len(x), -1)

        second = yield Query(products, smooth=True, label="covariance")
        values, vectors = np.linalg.eigh(second.reshape(rules.n, -1) * rules.radius**2)
        angles = np.linspace(0, 2 * np.pi, self.corners, endpoint=False)
        flat = np.sqrt(values[-2:].sum()) * np.c_[np.cos(angles), np.sin(angles)]
        index = np.arange(self.corners)
        return Estimate(centre + flat @ vectors[:, -2:].T, np.c_[index, np.roll(index, 1)])


def constant(value=0.5, k=None, **options):
    shape = () if k is None else (k,)
    return Query(lambda x: np.full((len(x), *shape), value), smooth=True, **options)
