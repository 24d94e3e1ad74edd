"""Periodic splines through a loop of points. No one kind suits all tables, so several compete."""

from collections.abc import Callable

import numpy as np
from scipy.interpolate import BSpline, make_interp_spline
from scipy.sparse import coo_array
from scipy.sparse.linalg import spsolve

from ...errors import BadInput
from ...geometry import Floats, Ints
from ...geometry.polynomials import nodes
from ...worlds.polynomial.checks import near
from ...worlds.polynomial.piecewise import Piecewise
from ...worlds.world import Fit, World

# A spline that strays further from the points, in diameters, is kept only if no other is legal.
TOLERANCE = 0.01
# A longer table is only fitted by least squares: a knot at each point adds noise and no shape.
MAX_KNOTS = 10_000
MIN_KNOTS = 12
# A step this many times the median may be a straight line given by its ends, as drawings have.
LONG_STEP = 4
# A spline that discards or adds data must buy this much more reach than the others.
REMEDY_GAIN = 1.25
# A residual below this share of the curve's length counts as none.
EXACT = 1e-11


def fit_curve(points: Floats, measured: Floats | None = None) -> World:
    """The spline of largest reach for (m, n) distinct points in order round a closed curve.

    Its distance is taken from the `measured` points, if `points` stand for those.
    """
    methods: list[tuple[str, Callable[[Floats], BSpline], float]] = []
    if len(points) <= MAX_KNOTS:
        methods.append(("periodic quintic spline through the points", _interpolant, 1))
        methods.append(("periodic cubic B-spline with the points as controls", _controlled, 1))
    if len(points) < _pieces(points).sum() <= MAX_KNOTS:
        methods.append(
            ("periodic cubic B-spline with long steps kept straight", _filled, REMEDY_GAIN)
        )
    if len(points) >= 4 * MIN_KNOTS:
        methods.append(("periodic quintic least-squares spline", _smoothed, REMEDY_GAIN))
    ranked, refusals = [], []
    for method, spline, handicap in methods:
        try:
            world, distance = _world(points, spline, points if measured is None else measured)
        except BadInput as refusal:
            refusals.append(refusal)
            continue
        world.fit = Fit("curve", method, distance, (1, 1))
        ranked.append(((distance <= TOLERANCE * world.diameter, world.reach / handicap), world))
    if not ranked:
        raise refusals[0]
    return max(ranked, key=lambda entry: entry[0])[1]


def _world(
    points: Floats, fitted: Callable[[Floats], BSpline], measured: Floats
) -> tuple[Piecewise, float]:
    """The world of one kind of spline, and its distance from the farthest measured point."""
    centre = points.mean(axis=0)
    spline = fitted(points - centre)
    knots = spline.t[spline.k : -spline.k]
    places = knots[:-1, None] + np.diff(knots)[:, None] * nodes(spline.k + 1)
    world = Piecewise(spline(places) + centre, name="the curve")
    distance = float(world.distance(measured).max())
    if world.limit.cause == "bottleneck" and world.reach < distance:
        raise BadInput(
            f"the curve crosses itself {near(world.limit.point, world.diameter)}, or passes closer "
            "to itself than its points can tell. Move its parts apart, or give more points."
        )
    return world, distance


def _chord_lengths(points: Floats) -> Floats:
    """The (m + 1,) shares of the polygon's length at which it passes its points."""
    lengths = np.cumsum(np.linalg.norm(np.roll(points, -1, axis=0) - points, axis=1))
    return np.r_[0, lengths / lengths[-1]]


def _interpolant(points: Floats) -> BSpline:
    closed = np.concatenate([points, points[:1]])
    return make_interp_spline(_chord_lengths(points), closed, k=5, bc_type="periodic")


def _controlled(points: Floats) -> BSpline:
    return _periodic(np.linspace(0, 1, len(points) + 1), points, 3)


def _pieces(points: Floats) -> Ints:
    """The (m,) numbers of median steps in each long step, and 1 for each other."""
    steps = np.diff(_chord_lengths(points))
    ratios = steps / np.median(steps)
    return np.where(ratios > LONG_STEP, ratios.round(), 1).astype(int)


def _filled(points: Floats) -> BSpline:
    places = np.r_[0, np.cumsum(_pieces(points))]
    polygon = make_interp_spline(places, np.concatenate([points, points[:1]]), k=1)
    return _controlled(polygon(np.arange(places[-1])))


def _periodic(knots: Floats, controls: Floats, degree: int) -> BSpline:
    """The spline of period 1 with (k + 1,) knots from 0 to 1 and (k, n) control points."""
    wrapped = np.r_[knots[-degree - 1 : -1] - 1, knots, knots[1 : degree + 1] + 1]
    return BSpline(wrapped, np.concatenate([controls, controls[:degree]]), degree, "periodic")


def _smoothed(points: Floats) -> BSpline:
    """The least-squares spline whose number of knots is best by the Bayesian criterion.

    It removes the noise of measured or rounded coordinates, which would otherwise set the reach.
    """
    m, shares = len(points), _chord_lengths(points)
    floor = m * (EXACT * np.ptp(points, axis=0).max()) ** 2
    fits = []
    count = MIN_KNOTS
    while count <= min(m // 2, MAX_KNOTS):
        knots = shares[np.arange(count + 1) * m // count]
        spline = _least_squares(points, shares[:-1], knots)
        squares = _normal_squares(points, shares[:-1], spline)
        fits.append((m * np.log(squares + floor) + count * np.log(m), spline))
        count = count * 3 // 2
    return min(fits, key=lambda fit: fit[0])[1]


def _least_squares(points: Floats, shares: Floats, knots: Floats) -> BSpline:
    count = len(knots) - 1
    open_ = BSpline.design_matrix(shares, _periodic(knots, points[:count], 5).t, 5).tocoo()
    design = coo_array((open_.data, (open_.row, open_.col % count)), (len(points), count)).tocsr()
    return _periodic(knots, spsolve((design.T @ design).tocsc(), design.T @ points), 5)


def _normal_squares(points: Floats, shares: Floats, spline: BSpline) -> float:
    """The squared residuals across the curve. Those along it only reflect the parameter."""
    residuals, speeds = points - spline(shares), spline(shares, 1)
    along = (residuals * speeds).sum(axis=1) / (speeds**2).sum(axis=1)
    return float(((residuals - along[:, None] * speeds) ** 2).sum())
