"""Projection onto M by the local conditional mean (Theorem 4.1, appendix C)."""

import math

import numpy as np

from sqgame.geometry import Ball, Floats
from sqgame.protocol import Query, Routine, Rules

from .kashin import SMOOTH_LEVEL
from .means import code_for
from .scales import projection_radius


def project(point: Floats, rules: Rules, radius: float | None = None) -> Routine[Floats | None]:
    """The mean of the distribution in B(point, radius), or None if the ball may be empty.

    It lies within about h²/reach + h·τ/(f·h^d) of M, for h the radius. One round: the ball's
    mass, and a vector mean.

    Args:
        point: An (n,) point near M.
        rules: The match's rules.
        radius: Default: 0.6 of the walk's step, or more if τ needs it.
    """
    ball = Ball(point, projection_radius(rules) if radius is None else radius)
    code = code_for(rules.n, SMOOTH_LEVEL)

    def mass_and_shift(x: Floats) -> Floats:
        values = np.empty((len(x), 1 + code.size))
        values[:, 0] = 1
        values[:, 1:] = code.encode((x - ball.centre) / ball.radius)
        return values

    answers = yield Query(mass_and_shift, ball, smooth="continuous", label="projection")
    mass = answers[0]
    if mass <= rules.tau:
        return None
    shift = code.decode(answers[None, 1:])[0]
    # The true mean lies in the ball, so an answer that says otherwise is pulled back to its edge.
    return ball.centre + ball.radius / max(mass, math.sqrt(shift @ shift)) * shift
