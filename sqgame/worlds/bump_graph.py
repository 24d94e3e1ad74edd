"""A bumped world as a graph over its tangent planes, found from the base's graph over them.

A point that has risen by a share s of its bump's vector has drifted by s times that vector's
shadow on the plane. So each node has one unknown, s, and needs no nearest point.
"""

import numpy as np

from ..geometry import Floats, Ints
from .bump_map import SLOPE, BumpMap, dot
from .world import GRAPH_TOLERANCE, Feet, World

NUDGE = 1e-5
"""In reaches. A central difference over this length has ten digits."""

MOST_STEPS = 12
"""Two are usual."""


def is_gentle(base: World, height: float, width: float, offsets: Floats) -> bool:
    """Whether the base is still a graph wherever such bumps may drift the (b, m, d) offsets.

    The slope counts twice, which leaves Newton's method a contraction too.
    """
    longest = np.sqrt(np.einsum("bmd,bmd->bm", offsets, offsets).max(initial=0))
    return bool((longest + height) / base.reach + 2 * SLOPE * height / width < 1)


def bumped_graph(base: World, bumps: BumpMap, feet: Feet, offsets: Floats) -> tuple[Floats, Floats]:
    """As `World.graph`, for the image of `base` under `bumps` that are gentle."""
    points, weights = base.graph(feet, offsets)
    nodes, found = bumps.touched(points.reshape(-1, base.n))
    owners = np.full(weights.shape, -1)
    owners.flat[nodes] = found
    rows = np.flatnonzero(owners.max(axis=1, initial=-1) >= 0)
    if len(rows):
        points[rows], weights[rows] = _climb(
            base, bumps, feet.take(rows), offsets[rows], points[rows], owners[rows]
        )
    return points, weights


def _climb(
    base: World, bumps: BumpMap, feet: Feet, offsets: Floats, below: Floats, owners: Ints
) -> tuple[Floats, Floats]:
    """Newton's method on s, from the (b, m, n) points of the base and the bump of each, or −1."""
    vectors = bumps.vectors[owners] * (owners >= 0)[..., None]
    drifts = vectors @ feet.tangents.mT
    lengths = np.sqrt(np.einsum("bmd,bmd->bm", drifts, drifts))
    points, weights = np.empty_like(below), np.empty(owners.shape)
    live = np.arange(len(below))
    # At first the base is taken to run along the plane.
    shares, _ = _step(bumps, owners, below, drifts @ feet.tangents, np.zeros(owners.shape))
    for _ in range(MOST_STEPS):
        goals = offsets[live] - shares[..., None] * drifts[live]
        below, slides, density = _sliding(base, feet.take(live), goals, drifts[live], lengths[live])
        steps, stretch = _step(bumps, owners[live], below, slides, shares)
        shares = shares + steps
        points[live] = below - steps[..., None] * slides + shares[..., None] * vectors[live]
        weights[live] = density / np.abs(stretch)
        moved = np.abs(steps * lengths[live]).max(axis=1)
        going = moved > GRAPH_TOLERANCE * min(bumps.width, base.reach)
        if not going.any():
            break
        live, shares = live[going], shares[going].clip(0, 1)
    return points, weights


def _step(
    bumps: BumpMap, owners: Ints, below: Floats, slides: Floats, shares: Floats
) -> tuple[Floats, Floats]:
    """Newton's (b, m) steps, and the factors by which the bumps stretch the graph's shadow."""
    n = below.shape[-1]
    risen, gradients = bumps.profile(below.reshape(-1, n), owners.ravel())
    stretch = 1 + dot(gradients, slides.reshape(-1, n)).reshape(shares.shape)
    return (risen.reshape(shares.shape) - shares) / stretch, stretch


def _sliding(
    base: World, feet: Feet, offsets: Floats, drifts: Floats, lengths: Floats
) -> tuple[Floats, Floats, Floats]:
    """The base's graph: its points, their derivatives along (b, m, d) drifts, and its weights."""
    (b, m, d), nudge = offsets.shape, NUDGE * base.reach
    nudges = nudge * (drifts / np.maximum(lengths, np.finfo(float).tiny)[..., None])
    triples = np.stack([offsets, offsets + nudges, offsets - nudges], axis=2)
    points, weights = base.graph(feet, triples.reshape(b, 3 * m, d))
    slides = (points[:, 1::3] - points[:, 2::3]) * (lengths / (2 * nudge))[..., None]
    return points[:, ::3], slides, weights[:, ::3]
