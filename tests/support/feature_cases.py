"""Rings, bands, slabs, caps, discs and waves, with means in closed form up to one quadrature.

Each is a profile of one coordinate, whose density within the region is known. The shapes are the
circle and the sphere of radius 2, and the product of two such circles.
"""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from integration_cases import scenario, unit
from scipy import integrate, optimize, special

from sqgame import Ball

SHAPES = ["circle", "sphere", "flat-torus"]
KINDS = ["ring", "band", "slab", "cap", "disc", "wave"]
REGIONS = {"small": (0.1, 1.7), "wide": (1.9, 3.8), "all": None}


class Coordinate(NamedTuple):
    """A function on M, and its density within the region between `low` and `high`."""

    of: Callable
    density: Callable
    low: float
    high: float
    breaks: tuple = ()

    def mean(self, low, high, **weight):
        stops = [low, *sorted(b for b in self.breaks if low < b < high), high]
        return sum(
            integrate.quad(self.density, a, b, epsabs=1e-11, epsrel=1e-9, limit=500, **weight)[0]
            for a, b in pairwise(stops)
        )


class Case(NamedTuple):
    fn: Callable
    within: Ball | None
    truth: float
    mass: float  # of the region


def turned(angles):
    return (angles + np.pi) % (2 * np.pi) - np.pi


def half_arc(chord_squared):
    """The angle that a chord spans on a circle of radius 2."""
    return 2 * np.arcsin(np.sqrt(np.clip(chord_squared / 16, 0, 1)))


def on_circle(kind, radius, rng):
    centre, half = rng.uniform(-np.pi, np.pi), half_arc(radius**2) if radius else np.pi
    point = 2 * np.array([np.cos(centre), np.sin(centre), 0])[: scenario("circle").world.n]

    def angle(x):
        return turned(np.arctan2(x[:, 1], x[:, 0]) - centre)

    if kind in ("ring", "slab"):  # two arcs, of which each must have the mass
        return point, Coordinate(lambda x: np.abs(angle(x)), lambda s: 1 / np.pi, 0, half), 2
    return point, Coordinate(angle, lambda s: 0.5 / np.pi, -half, half), 1


def on_sphere(kind, radius, rng):
    """The coordinate is the angle from an axis. Some axes are those of the sphere's own charts."""
    centre = unit(rng, 3)
    opening = half_arc(radius**2) if radius else np.pi
    axis = unit(rng, 3) if rng.random() < 0.7 else np.eye(3)[rng.integers(3)]
    if kind in ("ring", "disc") and radius:
        axis = centre + rng.choice([0, 0.6]) * np.sin(min(opening, 1.5)) * unit(rng, 3)
        axis /= np.linalg.norm(axis)
    apart = np.arccos(np.clip(axis @ centre, -1, 1))

    def density(s):
        cosine = np.cos(opening) - np.cos(s) * np.cos(apart)
        cosine /= max(np.sin(s) * np.sin(apart), 1e-300)
        return np.sin(s) / 2 * (np.arccos(np.clip(cosine, -1, 1)) / np.pi if radius else 1)

    def angle(x):
        return np.arccos(np.clip(x @ axis / 2, -1, 1))

    span = max(apart - opening, 0), min(apart + opening, np.pi)
    breaks = opening - apart, 2 * np.pi - opening - apart
    # A band may leave a wide ball and come back, but it does so in one piece.
    return 2 * centre, Coordinate(angle, density, *span, breaks), 1


def on_flat_torus(kind, radius, rng):
    angles = rng.uniform(-np.pi, np.pi, 2)
    opening = half_arc(radius**2) if radius else np.pi

    def point(angles):
        return 2 * np.r_[np.cos(angles), np.sin(angles)]

    if kind in ("ring", "disc"):
        middle = point(angles + rng.choice([0, 0.3]) * opening * unit(rng, 2))
        room = radius - np.linalg.norm(middle - point(angles)) if radius else 3.9

        def density(r):
            return r * special.ellipk((r**2 / 16) * (2 - r**2 / 16)) / (4 * np.pi**2)

        distance = Coordinate(lambda x: np.linalg.norm(x - middle, axis=1), density, 0, room)
        return point(angles), distance, 1
    slope = 0 if radius else rng.integers(-1, 2)

    def angle(x):
        along = np.arctan2(x[:, 2], x[:, 0])
        return turned(along - angles[0] + (slope and slope * np.arctan2(x[:, 3], x[:, 1])))

    def width(s):
        across = half_arc(radius**2 - 16 * np.sin(s / 2) ** 2) if radius else np.pi
        return across / (2 * np.pi**2)

    if kind == "slab":
        return (
            point(angles),
            Coordinate(lambda x: abs(angle(x)), lambda s: 2 * width(s), 0, opening),
            2,
        )
    return point(angles), Coordinate(angle, width, -opening, opening), 1


def feature(shape, kind, region, mass, rng):
    """A feature of about that mass, or of a share of its region's if the region is too light."""
    radius = REGIONS[region] and rng.uniform(*REGIONS[region])
    place = {"circle": on_circle, "sphere": on_sphere, "flat-torus": on_flat_torus}[shape]
    centre, coordinate, parts = place(kind, radius, rng)
    low, high = coordinate.low, coordinate.high
    within, whole = radius and Ball(centre, radius), coordinate.mean(low, high)
    if kind == "wave":
        # Whole numbers of turns fit any lattice of nodes, and so are the likeliest to alias.
        turns = 2.0 ** rng.integers(0, 4) * rng.integers(1, 1000 if shape == "circle" else 12)
        turns /= 1 if radius is None else min(high - low, 1)
        truth = coordinate.mean(low, high, weight="cos", wvar=turns)
        return Case(lambda x: np.cos(turns * coordinate.of(x)), within, truth, whole)
    mass = min(parts * mass, whole / 2)
    start = low
    if kind not in ("cap", "disc"):
        before = rng.uniform(0, whole - mass)
        start = optimize.brentq(lambda s: coordinate.mean(low, s) - before, low, high)
    end = optimize.brentq(lambda s: coordinate.mean(start, s) - mass, start, high, xtol=1e-15)
    start -= kind in ("cap", "disc")

    def inside(x):
        places = coordinate.of(x)
        return (start <= places) & (places < end)

    return Case(inside, within, mass, whole)
