"""A learner that reaches the lower bound's rate, ε ~ τ^(2/d). See docs/rescaled.md."""

import math
from functools import partial

import numpy as np

from sqgame.geometry import Floats
from sqgame.protocol import Routine, Rules

from .means import code_for
from .polishing import polish
from .refitting import leverage, refit
from .scales import WIDEST_BALL, balanced_radius, least_mass, radius_holding, step_length
from .tangents import PauliSensor, tangent
from .walker import Walker
from .walking import Net, Site, counting_rounds, propagate

NARROWEST = 0.9
"""The least radius, in steps. A narrower ball would be no less biased once it is polished."""

FEEDBACK = 0.6
"""Balls are widened until a fit's worst noise, at their edge, is this share of its clip height."""

HEADROOM = 1.25
"""The first clip height over the bend of M that it must take in. The rest is the parent's error."""

RESIDUAL = 0.5
"""In h²/2·reach: how far M strays from its own affine fit in a ball of radius h."""

NOISE_SHARE = 0.2
"""A vertex is refitted until its noise is this share of ε, or refitting stops paying."""

SHRINK = 0.75
"""From one of the start's balls to the next. The error of the last must fit in the next's clip."""


class Rescaled(Walker):
    """The paper's walk, with each normal offset queried at its own scale h²/reach and not at h.

    A vertex inherits its parent's tangent and corrects it, so a ball need hold only a fixed
    multiple of τ. That gives ε ~ τ^(2/d), for about 2(d + 1)n queries a vertex and no solver.
    """

    def grow(self, rules: Rules, seed: Floats, rng: np.random.Generator) -> Routine[Net | None]:
        step = step_length(rules)
        radius = fitting_radius(rules, step)
        first, rounds = yield from counting_rounds(_first_site(rules, seed, radius, rng))
        if first is None:
            return None
        heights = clip_heights(rules, radius, radius + step)
        settle = partial(_settle, rules=rules, radius=radius, heights=heights)
        net = yield from propagate(rules, first, settle, step)
        return polish(net._replace(rounds=rounds + net.rounds), rules, radius, step)


def fitting_radius(rules: Rules, step: float) -> float:
    """The h at which the walk is stable: of order √(ε·reach), until τ ~ ε^(d/2) widens it."""
    stable = radius_holding(rules, _tolerance(rules) * _edge_factor(rules.d) / FEEDBACK)
    return min(max(NARROWEST * step, stable), WIDEST_BALL * rules.reach)


def clip_heights(rules: Rules, radius: float, span: float) -> list[float]:
    """The clip height of each fit in turn, from a plane that touched M within `span` of the ball.

    Each must cover what the one before leaves: the bend of M, and that fit's noise.
    """
    noise = _tolerance(rules) / least_mass(rules, radius)
    feedback = noise * _edge_factor(rules.d)
    residual = RESIDUAL * radius**2 / (2 * rules.reach)
    heights = [HEADROOM * span**2 / (2 * rules.reach)]
    while noise * heights[-1] > NOISE_SHARE * rules.eps:
        height = residual + feedback * heights[-1]
        if height > 0.85 * heights[-1]:
            break
        heights.append(height)
    return heights


def _tolerance(rules: Rules) -> float:
    """The error of a vector mean over the normal space."""
    return code_for(rules.n - rules.d).level * rules.tau


def _edge_factor(d: int) -> float:
    """A fit's noise at the edge of its ball over that at the centre: an offset and d slopes."""
    return 1 + math.sqrt(d) / leverage(d)


def _settle(site: Site, rules: Rules, radius: float, heights: list[float]) -> Routine[Site | None]:
    for height in heights:
        fitted = yield from refit(site, rules, radius, height)
        if fitted is None:
            return None
        site = fitted
    return site


def _first_site(
    rules: Rules, seed: Floats, radius: float, rng: np.random.Generator
) -> Routine[Site | None]:
    """One tangent by the paper's method, in the wide ball that it needs, then narrower fits."""
    wide = min(max(3 * balanced_radius(rules), 2 * radius), WIDEST_BALL * rules.reach)
    plane = yield from tangent(seed, rules, wide, PauliSensor(rules.n, rules.d, rng))
    site: Site | None = Site(seed, plane)
    while site is not None:
        site = yield from _settle(site, rules, wide, clip_heights(rules, wide, wide / SHRINK))
        if wide == radius:
            break
        wide = max(SHRINK * wide, radius)
    return site
