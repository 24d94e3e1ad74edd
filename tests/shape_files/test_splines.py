"""The curve fitted to a table, against closed forms and published values."""

import numpy as np
import pytest
from scipy.special import ellipe
from shape_files import circle, knot, write_table

from sqgame.errors import BadInput
from sqgame.shape_files.curves.splines import fit_curve
from sqgame.shape_files.worlds import read_shape


@pytest.mark.parametrize(
    ("name", "columns", "length", "reach"),
    [
        ("trefoil_ideal_328.txt", None, 16.376, 0.5001),
        ("trefoil_s3_200.csv", None, 15.351, 0.5857),
        ("IMS.csv", "1,2", 4022, 185),
        ("IMS.csv", "x_m,y_m", 4022, 185),
    ],
)
def test_real_curves(data, name, columns, length, reach):
    world = read_shape(data / name, columns)
    assert world.reach == pytest.approx(reach, rel=0.01)
    assert world.volume == pytest.approx(length, rel=0.001)
    assert world.fit.distance < 0.001 * world.diameter


def test_track_widths_are_not_taken_for_coordinates(data):
    with pytest.raises(BadInput, match=r"w_tr_right_m.*--columns 1,2\."):
        read_shape(data / "IMS.csv")


def test_an_unevenly_sampled_ellipse():
    t = np.linspace(0, 2 * np.pi, 60, endpoint=False)
    t += np.random.default_rng(0).uniform(0, 0.08, len(t))
    world = fit_curve(np.column_stack([3 * np.cos(t), 2 * np.sin(t)]))
    assert world.reach == pytest.approx(4 / 3, rel=0.01)
    assert world.volume == pytest.approx(12 * ellipe(5 / 9), rel=1e-5)


def test_straights_given_by_their_ends_stay_straight():
    ring, shift = circle(40), np.array([5, 0])
    world = fit_curve(np.r_[ring[30:] + shift, ring[:11] + shift, ring[10:31] - shift])
    assert world.reach == pytest.approx(1, rel=0.02)
    assert world.volume == pytest.approx(20 + 2 * np.pi, rel=0.002)


def test_few_points_are_passed_through():
    world = fit_curve(circle(8))
    assert world.fit.distance < 1e-9
    assert world.reach == pytest.approx(1, rel=0.01)


@pytest.mark.parametrize(("m", "decimals"), [(500, 3), (20_000, 5)])
def test_rounded_coordinates_do_not_set_the_reach(m, decimals):
    world = fit_curve(circle(m).round(decimals))
    assert world.reach == pytest.approx(1, rel=0.03)
    assert world.fit.distance < 10.0**-decimals


@pytest.mark.parametrize(
    ("m", "noise"), [(500, 0.01), (3000, 0.003), (3000, 0.01), (50_000, 0.001)]
)
def test_noise_as_large_as_the_steps_is_averaged_away(tmp_path, m, noise):
    points = circle(m) + noise * np.random.default_rng(0).normal(size=(m, 2))
    world = read_shape(write_table(tmp_path / "track.csv", points))
    assert world.reach == pytest.approx(1, rel=0.25)
    assert world.volume == pytest.approx(2 * np.pi, rel=0.005)
    farthest = np.abs(np.linalg.norm(points, axis=1) - 1).max()
    assert world.fit.distance == pytest.approx(farthest, abs=noise / 2)


def test_a_pause_in_a_track_is_averaged_away(tmp_path):
    points = circle(200)
    pause = points[70] + 1e-3 * np.random.default_rng(0).normal(size=(30, 2))
    world = read_shape(write_table(tmp_path / "track.csv", np.insert(points, 71, pause, axis=0)))
    assert world.reach == pytest.approx(1, rel=0.05)


def test_a_noisy_arc_is_still_open(tmp_path):
    points = circle(2000)[:1600] + 0.005 * np.random.default_rng(0).normal(size=(1600, 2))
    with pytest.raises(BadInput, match="the curve is open"):
        read_shape(write_table(tmp_path / "track.csv", points))


@pytest.mark.parametrize("n", [2, 3])
@pytest.mark.parametrize("phase", [0, 0.03])
def test_a_curve_that_crosses_itself_is_refused(n, phase):
    t = np.linspace(0, 2 * np.pi, 80, endpoint=False) + phase
    eight = np.column_stack([np.sin(t), np.sin(2 * t), np.sin(t) ** 2 * np.cos(t + 1)])
    with pytest.raises(BadInput, match=r"(crosses|touches) itself"):
        fit_curve(eight[:, :n].round(5))


@pytest.mark.parametrize(("scale", "shift"), [(1e-6, 0), (1e6, 0), (1, 5e6)])
def test_scale_and_place_do_not_matter(tmp_path, scale, shift):
    plain = read_shape(write_table(tmp_path / "plain.csv", knot()))
    world = read_shape(write_table(tmp_path / "other.csv", knot() * scale + shift))
    assert world.fit.method == plain.fit.method
    assert world.reach == pytest.approx(plain.reach * scale, rel=1e-4)
    assert world.volume == pytest.approx(plain.volume * scale, rel=1e-8)
