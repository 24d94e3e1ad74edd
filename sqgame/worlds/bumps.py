"""A world pushed through disjoint bumps: the hypotheses of the lower bounds.

The map is Φ(x) = x + Σ (1 − |x − p_i|²/δ²)₊³ · v_i. It stands in for the paper's Lemma H.1, whose
bump is smoother and far more curved.
"""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from ..geometry import Ball, Floats, Ints
from ..geometry.linear import principal_axes
from ..geometry.polynomials import grid
from ..geometry.quadrature import lobatto
from .cells import Cells, whole_patches
from .world import GRAPH_TOLERANCE, DerivativeBounds, Feet, PatchPoints, World

SLOPE = 1.718
"""The steepest slope of (1 − |x|²)³, which is 96/(25√5), rounded up."""

CURVATURE = 6.0
"""The largest second derivative of (1 − |x|²)³, reached at its top."""

INVERSE_STEPS = 60
"""Newton inverts Φ in three or four steps. This bounds the loop when a slope is close to 1."""


class Regularity(NamedTuple):
    """What the model asks about a world, under the names that `World` uses."""

    reach: float
    density_range: tuple[float, float]
    density_lipschitz: float


def bumped_regularity(base: World, height: float, width: float) -> Regularity:
    """Bounds that hold for any disjoint bumps of this width and at most this height.

    The reach is Federer's bound, as in Proposition H.1. Φ − id has rank one and norm at most
    `slope`, so volume on M is stretched by a factor J within 1 ± slope, which must be positive.
    Along M, J changes at a rate of at most `bend + slope/reach`, and an arc is at most π/2 times
    its chord.
    """
    slope = SLOPE * height / width
    bend = CURVATURE * height / width**2
    lowest, highest = base.density_range
    stretch_lipschitz = math.pi / 2 * (bend + slope / base.reach)
    return Regularity(
        (1 - slope) ** 2 / ((1 + slope) / base.reach + bend),
        (lowest / (1 + slope), highest / (1 - slope)),
        (base.density_lipschitz + highest * stretch_lipschitz / (1 - slope)) / (1 - slope) ** 2,
    )


def spanning_axes(points: Floats) -> Floats:
    """(n, k) orthonormal columns that span the differences of (m, n) points, with k ≥ 1.

    A k-d tree is quick in these coordinates, however the points were turned in R^n.
    """
    axes = principal_axes(points).T
    spreads = np.ptp(points @ axes, axis=0)
    return axes[:, (spreads > 1e-9 * spreads.max()) | (np.arange(len(axes)) == 0)]


def dot(a: Floats, b: Floats) -> Floats:
    """The inner products of matching rows of two (m, n) arrays."""
    return np.einsum("mn,mn->m", a, b)


class BumpMap:
    """Φ for (b, n) centres and vectors. It maps each ball B(p_i, width) onto itself."""

    def __init__(self, centres: Floats, vectors: Floats, width: float) -> None:
        self.centres, self.vectors, self.width = centres, vectors, width
        self._axes = spanning_axes(centres)
        self._tree = KDTree(centres @ self._axes)

    def closest_pair(self) -> float:
        """The least distance between two centres."""
        return float(self._tree.query(self._tree.data, k=2)[0][:, 1].min())

    def centres_near(self, points: Floats, k: int) -> Floats:
        """The (k, m, n) nearest centres to (m, n) points, or fewer if there are not k."""
        ranks = 1 + np.arange(min(k, len(self.centres)))
        return self.centres[self._tree.query(points @ self._axes, k=ranks)[1].T]

    def touched(self, points: Floats, margin: Floats | float = 0.0) -> tuple[Ints, Ints]:
        """Which of (m, n) points are within `margin` of a bump's ball, and the bump of each."""
        limit = np.broadcast_to(self.width + margin, len(points))
        # What the axes leave out is the same for every centre, so the tree finds the nearest.
        gaps, bumps = self._tree.query(
            points @ self._axes, distance_upper_bound=limit.max(initial=0.0)
        )
        rows = np.flatnonzero(gaps < limit)
        apart = points[rows] - self.centres[bumps[rows]]
        rows = rows[dot(apart, apart) < limit[rows] ** 2]
        return rows, bumps[rows]

    def profile(self, points: Floats, bumps: Ints) -> tuple[Floats, Floats]:
        """The (m,) share of its bump's vector that moves each point, and its (m, n) gradient."""
        scaled = (points - self.centres[bumps]) / self.width
        depth = np.maximum(1 - dot(scaled, scaled), 0)
        square = depth * depth
        return square * depth, (-6 / self.width * square)[:, None] * scaled

    def __call__(self, points: Floats) -> Floats:
        """Φ at (m, n) points."""
        rows, bumps = self.touched(points)
        moved = points.copy()
        moved[rows] += self.profile(points[rows], bumps)[0][:, None] * self.vectors[bumps]
        return moved

    def push(self, points: Floats, frames: Floats) -> tuple[Floats, Floats]:
        """Φ at (m, n) points, and its derivative applied to each row of (m, d, n) frames."""
        rows, bumps = self.touched(points)
        if not len(rows):
            return points, frames
        share, gradient = self.profile(points[rows], bumps)
        vectors = self.vectors[bumps]
        points, frames = points.copy(), frames.copy()
        points[rows] += share[:, None] * vectors
        frames[rows] += (
            np.einsum("mdn,mn->md", frames[rows], gradient)[..., None] * vectors[:, None]
        )
        return points, frames

    def inverse(self, points: Floats) -> Floats:
        """The (m, n) points that Φ sends to these."""
        rows, bumps = self.touched(points)
        targets, vectors = points[rows], self.vectors[bumps]
        share = np.zeros(len(rows))
        for _ in range(INVERSE_STEPS):
            found, gradient = self.profile(targets - share[:, None] * vectors, bumps)
            step = (found - share) / (1 + dot(gradient, vectors))
            share += step
            if np.abs(step).max(initial=0.0) < 1e-8:  # the next step would be its square
                break
        sources = points.copy()
        sources[rows] -= share[:, None] * vectors
        return sources


NUDGE = 1e-5
"""In reaches. A central difference over this length has ten digits."""

MOST_CLIMBS = 12
"""Two are usual."""


def is_gentle(base: World, height: float, width: float, offsets: Floats) -> bool:
    """Whether the base is still a graph wherever such bumps may drift the (b, m, d) offsets.

    The slope counts twice, which leaves Newton's method a contraction too.
    """
    longest = np.sqrt(np.einsum("bmd,bmd->bm", offsets, offsets).max(initial=0))
    return bool((longest + height) / base.reach + 2 * SLOPE * height / width < 1)


def bumped_graph(base: World, bumps: BumpMap, feet: Feet, offsets: Floats) -> tuple[Floats, Floats]:
    """As `World.graph`, for the image of `base` under `bumps` that are gentle.

    A point that has risen by a share s of its bump's vector has drifted by s times that vector's
    shadow on the plane. So each node has one unknown, s, and needs no nearest point.
    """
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
    for _ in range(MOST_CLIMBS):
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


FLOATS_AT_ONCE = 1 << 20
"""Keeps the Jacobians of one batch of cells to 8 MB."""

ORDER = 7


def added_volume(base: World, bumps: BumpMap) -> float:
    """∫(J − 1) over M, on cells less than half a bump across."""
    cells, total = whole_patches(base), 0.0
    step = 1 + FLOATS_AT_ONCE // (ORDER**base.d * base.d * base.n)
    while len(cells.patch):
        cells = cells.take(bumps.touched(cells.centres(base), cells.radii)[0])
        small = cells.sides.max(axis=1) <= bumps.width / 2
        done = cells.take(small)
        for first in range(0, len(done.patch), step):
            total += _over_cells(base, bumps, done.take(slice(first, first + step)))
        cells = cells.take(~small).halved()
    return total


def _over_cells(base: World, bumps: BumpMap, cells: Cells) -> float:
    ticks, shares = lobatto(ORDER)
    u = cells.low[:, None] + cells.size[:, None] * grid((ticks + 1) / 2, base.d)
    points, jacobians, _ = base.at(cells.patch.repeat(u.shape[1]), u.reshape(-1, base.d))
    added = _volumes(bumps.push(points, jacobians)[1]) - _volumes(jacobians)
    return float(
        cells.size.prod(axis=1) @ added.reshape(u.shape[:2]) @ grid(shares, base.d).prod(axis=1)
    )


def _volumes(frames: Floats) -> Floats:
    return np.sqrt(np.abs(np.linalg.det(frames @ frames.mT)))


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
                "Use world.normals(centres, rng), or remove its part along world.tangents(centres)."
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
