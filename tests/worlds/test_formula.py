"""A formula's measurements against closed forms, and the refusal of those that are no manifold."""

import pickle
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from known_shapes import GLOBE_BOX, TURN, cube_charts, doughnut, federer, globe, lengths, ring
from scipy.special import ellipe

import sqgame
from sqgame import BadInput, Formula
from sqgame.worlds.placement import Embedded


@settings(max_examples=8)
@given(major=st.floats(1.3, 5), minor=st.floats(0.4, 1))
def test_a_torus_has_its_closed_forms(major, minor):
    torus = Formula(lambda t: doughnut(t, major, minor), periods=(TURN, TURN))
    assert torus.volume == pytest.approx(TURN**2 * major * minor, rel=1e-10)
    assert torus.reach == pytest.approx(min(minor, major - minor), rel=1e-4)
    assert torus.diameter == pytest.approx(2 * (major + minor), rel=1e-3)


@given(long=st.floats(1, 20), phase=st.floats(0, TURN))
def test_an_ellipse_has_its_closed_forms(long, phase):
    ellipse = Formula(lambda t: ring(t + phase) * [long, 1], periods=TURN)
    assert ellipse.volume == pytest.approx(4 * long * ellipe(1 - long**-2), rel=1e-9)
    assert ellipse.reach == pytest.approx(1 / long, rel=1e-4)


@given(gap=st.floats(0.003, 0.05), phase=st.floats(0, TURN))
def test_a_bottleneck_is_found_however_narrow(gap, phase):
    def lifted_eight(t):
        t = t + phase
        return np.hstack([np.sin(t), np.sin(2 * t), gap * np.cos(t)])

    eight = Formula(lifted_eight, periods=TURN)
    assert eight.reach == pytest.approx(gap, rel=1e-3)
    assert eight.limit.cause == "bottleneck"


@settings(max_examples=10)
@given(seed=st.integers(0, 10**6))
def test_a_random_curves_reach_agrees_with_federers_formula(seed):
    coefficients = np.random.default_rng(seed).standard_normal((6, 4))
    curve = Formula(lambda t: ring(t * [1, 2, 3]) @ coefficients, periods=TURN)
    points = ring(np.linspace(0, TURN, 1500)[:, None] * [1, 2, 3]) @ coefficients
    assert 0.99 < curve.reach / federer(curve.nearest(points)) < 1.001


@pytest.mark.parametrize("join", [partial(np.stack, axis=-1), lambda parts: np.array(parts).T])
def test_a_curve_may_be_stacked_as_a_surface_is(join):
    ellipse = Formula(lambda t: join([2 * np.cos(t), np.sin(t)]), periods=TURN)
    assert (ellipse.n, ellipse.reach) == (2, pytest.approx(0.5))


def test_sheets_that_are_close_everywhere_are_found():
    def coil(t):
        return doughnut(np.hstack([2 * t, t]), 1, 0.002)

    assert Formula(coil, periods=TURN).reach == pytest.approx(0.002, rel=1e-2)


def test_an_ellipsoid_curves_most_at_its_poles():
    ellipsoid = Formula(lambda t: globe(t) * [1, 2, 3], charts=[GLOBE_BOX])
    assert 0.99 / 3 < ellipsoid.reach < 1.001 / 3


@pytest.mark.parametrize("charts", [[(globe, *GLOBE_BOX)], cube_charts()], ids=["poles", "cube"])
def test_a_sphere_is_the_same_in_any_charts(charts):
    sphere = Formula(charts=charts)
    assert (sphere.reach, sphere.diameter) == (1, 2)
    assert sphere.volume == pytest.approx(4 * np.pi, rel=1e-11)
    points = np.random.default_rng(0).standard_normal((500, 3))
    assert sphere.project(points) == pytest.approx(points / lengths(points)[:, None], abs=1e-8)


def test_charts_need_not_meet_corner_to_corner():
    boxes = [((0, 0), (np.pi, TURN)), ((np.pi, 1), (TURN, 3)), ((np.pi, 3), (TURN, 1 + TURN))]
    torus = Formula(doughnut, charts=boxes)
    assert (torus.reach, torus.volume) == pytest.approx((1, 2 * TURN**2))


def test_a_jump_in_curvature_needs_no_chart_of_its_own():
    half = np.pi + 1.3

    def stadium(t):
        lap, s = np.divmod(t + 0.123, half)
        flat = np.hstack([s - 0.65, 0 * s - 1])
        bend = np.hstack([0.65 + np.sin(s - 1.3), -np.cos(s - 1.3)])
        return (-1) ** lap * np.where(s < 1.3, flat, bend)

    world = Formula(stadium, periods=2 * half)
    assert (world.reach, world.volume) == pytest.approx((1, 2 * half), rel=1e-4)


@pytest.mark.parametrize(("scale", "offset"), [(1e-6, 0), (1e6, 0), (1, 5e6)])
def test_measurements_are_free_of_scale_and_position(scale, offset):
    sphere = Formula(lambda t: scale * globe(t) + offset, charts=[GLOBE_BOX])
    assert sphere.reach / scale == pytest.approx(1, rel=1e-4)
    assert sphere.volume / scale**2 == pytest.approx(4 * np.pi, rel=1e-8)


def test_a_density_is_normalised_and_measured():
    sphere = Formula(globe, charts=[GLOBE_BOX], density=lambda x: 14 + 7 * x[:, 2])
    unit = 1 / (8 * np.pi)
    assert sphere.density_range == pytest.approx((unit, 3 * unit))
    assert sphere.density_lipschitz == pytest.approx(unit, rel=1e-5)
    feet = sphere.nearest(sphere.sample(20_000, np.random.default_rng(0)))
    assert feet.density == pytest.approx(unit * (2 + feet.points[:, 2]))
    assert feet.points[:, 2].mean() == pytest.approx(1 / 6, abs=0.015)


def test_the_lipschitz_constant_counts_chords():
    ellipse = Formula(lambda t: ring(t) * [4, 1], TURN, density=lambda x: 2 + np.tanh(x[:, 1]))
    feet = ellipse.nearest(np.array([[0.0, 1], [0, -1]]))
    assert ellipse.density_lipschitz >= np.ptp(feet.density) / 2


def test_a_formula_pickles_without_its_function():
    ellipse = Formula(lambda t: ring(t) * [2, 1], periods=TURN, density=lambda x: 3 + x[:, 0])
    points = np.array([[1.0, 1.0], [-2.1, 0.1]])
    assert (pickle.loads(pickle.dumps(ellipse)).project(points) == ellipse.project(points)).all()


@pytest.mark.parametrize("phase", [0, 0.37])
@pytest.mark.parametrize("long", [300, 1000, 10_000])
def test_a_thin_ellipse_is_refused_for_the_bend_at_its_tip(long, phase):
    with pytest.raises(BadInput, match=rf"bends too sharply near \(-?{long}, 0\)"):
        Formula(lambda t: ring(t + phase) * [long, 1], periods=TURN)


@pytest.mark.parametrize("axes", [(1, 1, 30), (30, 1, 1), (1, 1, 1000), (1000, 1000, 1)])
def test_a_thin_spheroid_is_refused_for_its_bend(axes):
    with pytest.raises(BadInput, match="bends too sharply"):
        Formula(lambda t: globe(t) * axes, charts=[GLOBE_BOX])


def test_curvature_at_a_pole_is_no_bottleneck():
    spheroid = Formula(lambda t: globe(t) * [1, 1, 10], charts=[GLOBE_BOX])
    assert (spheroid.limit.cause, spheroid.reach) == ("curvature", pytest.approx(0.1, rel=0.01))


def test_the_limit_on_dimensions_holds_for_any_world():
    circle = Formula(ring, periods=TURN)
    with pytest.raises(BadInput, match=r"R\^1025, and the limit is 1,024"):
        sqgame.play(Embedded(circle, np.eye(2, 1025), np.zeros(1025)))


def diamond(t):
    return ring(t) / np.abs(ring(t)).sum(axis=1, keepdims=True)


def spindle(t):
    return np.hstack([np.sin(t[:, 1:]) * ring(t[:, :1]), t[:, 1:]])


def crossed_tube(t):
    """A thin tube about a figure of eight."""
    s, angle = t[:, :1], t[:, 1:]
    normal = np.hstack([-np.cos(2 * s), np.cos(s)])
    normal /= lengths(normal)[:, None]
    axis = np.hstack([np.sin(s), np.sin(2 * s) / 2])
    return np.hstack([axis + 0.1 * np.cos(angle) * normal, 0.1 * np.sin(angle)])


REFUSED = {
    "arc": ("does not close", partial(Formula, ring, periods=5)),
    "rounded period": ("does not close", partial(Formula, ring, periods=6.283)),
    "cap": ("does not close", partial(Formula, globe, periods=(np.pi / 2, TURN))),
    "five faces": ("does not close", partial(Formula, charts=cube_charts()[1:])),
    "overlap": ("twice", partial(Formula, ring, periods=6.3)),
    "two laps": ("twice", partial(Formula, ring, periods=2 * TURN)),
    "two globes": ("twice", partial(Formula, globe, periods=(TURN, TURN))),
    "eight": ("crosses itself", partial(Formula, lambda t: np.sin(t * [1, 2]), periods=TURN)),
    "crossed tube": ("crosses", partial(Formula, crossed_tube, periods=(TURN, TURN))),
    "long eight": (
        "crosses itself",
        partial(Formula, lambda t: np.sin((t + 0.1) * [1, 2]) * [300, 1], periods=TURN),
    ),
    "too many dimensions": (
        "1,026 coordinates, and the limit is 1,024",
        partial(Formula, lambda t: np.tile(ring(t), 513), periods=TURN),
    ),
    "astroid": ("cusp", partial(Formula, lambda t: ring(t + 0.1) ** 3, periods=TURN)),
    "teardrop": ("corner", partial(Formula, lambda t: np.sin(t * [0.5, 1]), periods=TURN)),
    "corner on a knot": ("corner", partial(Formula, diamond, periods=TURN)),
    "corner in a cell": ("corner", partial(Formula, lambda t: diamond(t + 0.1), periods=TURN)),
    "spindle": ("corner", partial(Formula, spindle, periods=(TURN, np.pi))),
    "idle parameter": (
        "stands still",
        partial(Formula, lambda t: doughnut(t * [1, 0]), periods=(TURN, 1)),
    ),
    "pieces": (
        "2 pieces",
        partial(Formula, charts=[(ring, 0, TURN), (lambda t: ring(t) + 5, 0, TURN)]),
    ),
    "nan": ("NaN", partial(Formula, lambda t: np.sqrt(ring(t)), periods=TURN)),
    "transposed": ("returned shape", partial(Formula, lambda t: ring(t).T, periods=TURN)),
    "complex": ("real numbers", partial(Formula, lambda t: np.exp(1j * t), periods=TURN)),
    "raises": ("IndexError", partial(Formula, lambda t: t[:, 1], periods=1)),
    "constant": ("one point", partial(Formula, lambda t: 0 * ring(t), periods=1)),
    "no periods": ("periods", partial(Formula, ring)),
    "both": ("either", partial(Formula, ring, periods=TURN, charts=[(0, TURN)])),
    "no charts": ("at least one", partial(Formula, ring, charts=[])),
    "no function": ("needs a function", partial(Formula, periods=TURN)),
    "negative period": ("positive period", partial(Formula, ring, periods=-1)),
    "text period": ("numbers", partial(Formula, ring, periods="2pi")),
    "four parameters": ("1, 2 or 3", partial(Formula, ring, periods=[TURN] * 4)),
    "mixed charts": (
        "same numbers",
        partial(Formula, charts=[(ring, 0, TURN), (globe, *GLOBE_BOX)]),
    ),
    "negative density": (
        "positive",
        partial(Formula, ring, periods=TURN, density=lambda x: x[:, 0]),
    ),
    "density shape": ("one value", partial(Formula, ring, periods=TURN, density=lambda x: 2 + x)),
    "density jump": (
        "density is not smooth",
        partial(Formula, ring, periods=TURN, density=lambda x: 1 + (x[:, 0] > 0.3)),
    ),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("case", REFUSED)
def test_a_formula_that_is_no_manifold_is_refused_for_its_cause(case):
    cause, make = REFUSED[case]
    with pytest.raises(BadInput, match=cause):
        make()
