"""A world pushed through disjoint bumps: the hypotheses of the lower bounds."""

import math
from functools import cached_property

import numpy as np

from ..geometry import Ball, Floats, Ints
from .bump_graph import bumped_graph, is_gentle
from .bump_map import CURVATURE, SLOPE, BumpMap, bumped_regularity, dot
from .bump_volume import added_volume
from .world import DerivativeBounds, Feet, PatchPoints, World

OFF_MANIFOLD = 1e-2
OFF_NORMAL = 0.1
"""How far a centre may lie from M, in widths, and the sine of a vector's angle to the normal
space. The bounds hold whatever these are, so they only need to catch a mistake."""

SETTLED = 1e-8
"""A Newton step below this share of the reach is taken along the tangent, and is the last."""

MOST_STEPS = 40
"""Three or four steps are usual. Points near the edge of the reach take more."""

LONGEST_STRIDE = 16.0
"""The most by which a secant may stretch a step, reached at 15/16 of the way to a focal point."""

TALL = 0.25
"""In reaches of the base. A taller bump can carry a point nearer to another part of the base."""

NEGLIGIBLE = 5e-3
RIVALS = 3
"""A point beyond the reach also tries this many bumps, unless they are lower than this share of
the reach."""


class IllegalBumps(ValueError):
    """Bumps that do not make a world."""


class Bumped(World):
    """`base` pushed forward by Φ, so that the mean of r becomes the mean of r∘Φ.

    `reach`, `diameter`, `density_range` and `density_lipschitz` are bounds, on the safe side.
    """

    def __init__(self, base: World, centres: Floats, vectors: Floats, width: float) -> None:
        centres, vectors = np.array(centres, ndmin=2), np.array(vectors, ndmin=2)
        _check_arguments(base, centres, vectors, width)
        self.base = base
        self.map = BumpMap(centres, vectors, float(width))
        self.height = float(np.linalg.norm(vectors, axis=1).max())
        self._check_bumps()
        self.d, self.n, self.patches, self.fit = base.d, base.n, base.patches, base.fit
        self.diameter = base.diameter + 2 * self.height
        self.reach, self.density_range, self.density_lipschitz = bumped_regularity(
            base, self.height, width
        )
        self.features = base.features + tuple(Ball(centre, width) for centre in centres)

    def _check_bumps(self) -> None:
        centres, vectors, width = self.map.centres, self.map.vectors, self.map.width
        if SLOPE * self.height >= width:
            raise IllegalBumps(
                f"A bump of height {self.height:.3g} and width {width:.3g} may fold M. "
                f"Keep the height below width/{SLOPE}."
            )
        if (closest := self.map.closest_pair()) < 2 * width * (1 - 1e-9):
            raise IllegalBumps(
                f"Two centres are {closest:.3g} apart, so their bumps overlap. "
                f"Keep them {2 * width:.3g} apart, twice the width."
            )
        feet = self.base.nearest(centres)
        if (off := np.linalg.norm(feet.points - centres, axis=1)).max() > OFF_MANIFOLD * width:
            raise IllegalBumps(
                f"Centre {off.argmax()} lies {off.max():.3g} from M. Use world.project(centres)."
            )
        along = np.linalg.norm(_coordinates(feet.tangents, vectors), axis=1)
        if (slanted := along > OFF_NORMAL * np.linalg.norm(vectors, axis=1)).any():
            raise IllegalBumps(
                f"Vector {slanted.argmax()} is not normal to M. "
                "Remove its part along world.nearest(centres).tangents."
            )

    @property
    def background(self) -> World:
        return self.base.background

    @cached_property
    def volume(self) -> float:  # type: ignore[override]
        return self.base.volume + added_volume(self.base, self.map)

    def sample(self, m: int, rng: np.random.Generator) -> Floats:
        return self.map(self.base.sample(m, rng))

    def at(self, patch: Ints, u: Floats) -> PatchPoints:
        points, jacobians, weights = self.base.at(patch, u)
        return PatchPoints(*self.map.push(points, jacobians), weights)

    def weighed(self, patch: Ints, u: Floats) -> tuple[Floats, Floats]:
        points, weights = self.base.weighed(patch, u)
        return self.map(points), weights

    def derivative_bounds(self, patch: Ints, low: Floats, high: Floats) -> DerivativeBounds:
        first, second = self.base.derivative_bounds(patch, low, high)
        middles = self.base.at(patch, (low + high) / 2).points
        rows, _ = self.map.touched(middles, dot(first, high - low) / 2)
        stretch = 1 + SLOPE * self.height / self.map.width
        bend = CURVATURE * self.height / self.map.width**2
        first, second = first.copy(), second.copy()
        second[rows] = stretch * second[rows] + bend * first[rows, :, None] * first[rows, None]
        first[rows] *= stretch
        return DerivativeBounds(first, second)

    def nearest(self, points: Floats) -> Feet:
        tall = self.height > TALL * self.base.reach
        below = self.base.nearest(self.map.inverse(points) if tall else points)
        # A foot outside the bumps is still on M with the same normals, so it is still the foot.
        rows = np.arange(len(points)) if tall else self.map.touched(below.points)[0]
        feet = below
        if len(rows):
            feet = _copy(below)
            _put(feet, rows, self._descend(points[rows], below.take(rows)))
        if self.height < NEGLIGIBLE * self.reach:
            return feet
        far = np.flatnonzero(np.linalg.norm(points - feet.points, axis=1) > self.reach)
        return self._try_other_bumps(points, _copy(feet), far) if len(far) else feet

    def _try_other_bumps(self, points: Floats, feet: Feet, rows: Ints) -> Feet:
        """Beyond the reach, a bump elsewhere can stand nearer than the base's own foot."""
        targets = points[rows]
        for centres in self.map.centres_near(targets, RIVALS):
            rivals = self._descend(targets, self.base.nearest(centres))
            gaps = np.linalg.norm(targets - [rivals.points, feet.points[rows]], axis=2)
            _put(feet, rows[gaps[0] < gaps[1]], rivals.take(gaps[0] < gaps[1]))
        return feet

    def _lift(self, below: Feet) -> tuple[Feet, Floats]:
        """The images of m points of the base, and the (m, d, d) derivative from tangent
        coordinates above to tangent coordinates below, acting on rows."""
        points, frames = self.map.push(below.points, below.tangents)
        back = np.broadcast_to(np.eye(self.d), (len(points), self.d, self.d)).copy()
        tangents, density = frames.copy(), below.density.copy()
        for i in range(self.d):  # Gram–Schmidt
            for j in range(i):
                overlap = dot(tangents[:, i], tangents[:, j])[:, None]
                tangents[:, i] -= overlap * tangents[:, j]
                back[:, i] -= overlap * back[:, j]
            length = np.sqrt(dot(tangents[:, i], tangents[:, i]))
            tangents[:, i] /= length[:, None]
            back[:, i] /= length[:, None]
            density /= length
        return Feet(points, tangents, density), back

    def _descend(self, targets: Floats, below: Feet) -> Feet:
        """The feet of (m, n) targets, by Gauss–Newton steps on the base with secant lengths."""
        best, back = self._lift(below)
        best = _copy(best)
        here, live = best, np.arange(len(targets))
        last_step = last_pull = np.zeros_like(targets)
        least = np.full(len(targets), np.inf)
        for _ in range(MOST_STEPS):
            apart = targets[live] - here.points
            along = _coordinates(here.tangents, apart)
            pull = _combination(along, here.tangents)
            settled = dot(along, along) <= (SETTLED * self.reach) ** 2
            gap = np.sqrt(dot(apart, apart))
            better = gap <= least[live] + SETTLED * self.reach
            least[live[better]] = gap[better]
            landed = here._replace(points=here.points + settled[:, None] * pull)
            _put(best, live[better], landed.take(better))
            if settled.all():
                break
            stride = _stride(last_step, last_pull - pull)
            stride = np.minimum(stride, self.reach / np.maximum(gap, self.reach / LONGEST_STRIDE))
            step = stride[:, None] * _combination(_combination(along, back), below.tangents)
            going = ~settled
            last_step, last_pull, live = (stride[:, None] * pull)[going], pull[going], live[going]
            below = self.base.nearest((below.points + step)[going])
            here, back = self._lift(below)
        return best

    def graph(self, feet: Feet, offsets: Floats) -> tuple[Floats, Floats]:
        if is_gentle(self.base, self.height, self.map.width, offsets):
            return bumped_graph(self.base, self.map, feet, offsets)
        return super().graph(feet, offsets)


def _check_arguments(base: World, centres: Floats, vectors: Floats, width: float) -> None:
    if centres.shape[1:] != (base.n,) or vectors.shape != centres.shape or not len(centres):
        raise IllegalBumps(
            f"Centres and vectors must both have shape (b, {base.n}) with b ≥ 1, "
            f"not {centres.shape} and {vectors.shape}."
        )
    if not (np.isfinite(centres).all() and np.isfinite(vectors).all()):
        raise IllegalBumps("Centres and vectors must be finite.")
    if not 0 < width < math.inf:
        raise IllegalBumps(f"The width must be positive and finite, not {width!r}.")


def _stride(step: Floats, change: Floats) -> Floats:
    """Barzilai and Borwein's step length: 1 at first, and wherever the secant is of no use."""
    bend = dot(step, change)
    return np.divide(dot(step, step), bend, out=np.ones_like(bend), where=bend > 0)


def _coordinates(frames: Floats, vectors: Floats) -> Floats:
    return np.einsum("mdn,mn->md", frames, vectors)


def _combination(coordinates: Floats, frames: Floats) -> Floats:
    return np.einsum("md,mdn->mn", coordinates, frames)


def _copy(feet: Feet) -> Feet:
    return Feet(*(part.copy() for part in feet))


def _put(feet: Feet, rows: Ints, new: Feet) -> None:
    for part, values in zip(feet, new, strict=True):
        part[rows] = values
