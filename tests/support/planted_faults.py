"""Walking learners that each make one plausible mistake."""

import numpy as np

import sqgame
from sqgame import Ball, Query
from sqgame.learners import find_seed, project, tangent, triangulate, walk
from sqgame.learners.estimators.scales import projection_radius, step_length, unit_ball_volume


def ones(x):
    return np.ones(len(x))


class Sound(sqgame.Learner):
    def step(self, rules):
        return step_length(rules)

    def project(self, point, rules):
        return project(point, rules)

    def tangent(self, point, rules):
        return tangent(point, rules)

    def play(self, rules, rng):
        seed = yield from find_seed(rules)
        net = yield from walk(rules, seed, self.project, self.tangent, self.step(rules))
        return triangulate(net.points, net.tangents, rules, rng)


class LongStep(Sound):
    def step(self, rules):
        return 2 * step_length(rules)


class UniformDensity(Sound):
    """Works a ball's mass out from the middle of the density bounds, and never asks for it."""

    def project(self, point, rules):
        ball = Ball(point, projection_radius(rules))
        density = (rules.f_min + rules.f_max) / 2
        mass = density * unit_ball_volume(rules.d) * ball.radius**rules.d
        shift = yield Query(lambda x: (x - point) / ball.radius, ball, smooth=True)
        return point + ball.radius * shift / mass


class ThreeDimensions(Sound):
    def tangent(self, point, rules):
        found = yield from tangent(point, rules)
        found[:, 3:] = 0
        return found


class TrustsMass(Sound):
    """Weighs a small ball first, and sizes the projection's ball from that answer."""

    def project(self, point, rules):
        small = projection_radius(rules) / 4
        mass = yield Query(ones, Ball(point, small), smooth=True)
        expected = rules.f_min * unit_ball_volume(rules.d) * small**rules.d
        widening = np.clip(np.sqrt(expected / mass), 1, 1.2)
        return (yield from project(point, rules, 4 * small * widening))


class MergesAcrossNecks(Sound):
    """Takes a point for one seen before if an old one is within a fortieth of the space's width."""

    def play(self, rules, rng):
        self.seen = []
        return super().play(rules, rng)

    def project(self, point, rules):
        near = 0.075 * rules.radius * (1 if rules.start is not None else 1.25 / 4)
        old = np.array(self.seen).reshape(-1, rules.n)
        if rules.d == 1 and len(old) > 2:
            gaps = np.linalg.norm(old - point, axis=1)
            # The walk's two ends are always near, so only a far older point counts.
            recent = 2 * int(2 * near / self.step(rules)) + 4
            if (gaps[:-recent] < near).any():
                return None
        self.seen.append(point)
        return (yield from project(point, rules))
