"""Points that follow no closed curve are refused for their true cause, and at its row."""

import numpy as np
import pytest
from shape_files import circle, lines, torus, write_table

from sqgame.errors import BadInput
from sqgame.shape_files.worlds import read_shape


def track(laps, m=120, noise=0.004, n=2):
    t = np.arange(round(m * laps)) * 2 * np.pi / m
    points = np.column_stack([2 * np.cos(t), np.sin(t), 0.2 * np.sin(2 * t)])[:, :n]
    return points + noise * np.random.default_rng(0).normal(size=points.shape)


def grids():
    for around, across in [(24, 12), (8, 8), (6, 40), (60, 8), (12, 20)]:
        grid = torus(around, across)[0].reshape(around, across, 3)
        for name, rows in [("rings", grid), ("parallels", grid.swapaxes(0, 1))]:
            yield f"{name} {around}×{across}", rows
            yield f"closed {name} {around}×{across}", np.concatenate([rows, rows[:, :1]], axis=1)
    yield "far rings", torus(16, 8, (5, 0.5))[0].reshape(16, 8, 3)[:, np.arange(-4, 4)]
    polar = np.linspace(0.1, np.pi - 0.1, 20)
    rings = circle(10)[:, None] * np.sin(polar)[:, None]
    sphere = np.dstack([rings, np.tile(np.cos(polar), (10, 1))])
    yield "meridians", sphere
    yield "latitudes", sphere.swapaxes(0, 1)
    yield "to and fro", np.where(np.arange(10)[:, None, None] % 2, sphere[:, ::-1], sphere)


@pytest.mark.parametrize("grid", [pytest.param(grid, id=name) for name, grid in grids()])
def test_a_grid_on_a_surface_is_a_cloud(tmp_path, grid):
    with pytest.raises(BadInput, match=r"are a cloud: .* grid on a surface"):
        read_shape(write_table(tmp_path / "a.xyz", grid.reshape(-1, 3)))


@pytest.mark.parametrize("n", [2, 3, 8])
def test_random_points_are_a_cloud(tmp_path, n):
    points = np.random.default_rng(0).normal(size=(200, n))
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    with pytest.raises(BadInput, match="are a cloud, in no order"):
        read_shape(write_table(tmp_path / "a.csv", points))


@pytest.mark.parametrize(("around", "across"), [(10, 1), (1, 20), (2, 3)])
def test_a_curve_that_winds_round_a_torus_is_no_cloud(tmp_path, around, across):
    t = np.linspace(0, 2 * np.pi, 300, endpoint=False)[:, None]
    ring = 2 + np.cos(across * t)
    points = np.hstack([ring * np.cos(around * t), ring * np.sin(around * t), np.sin(across * t)])
    length = 2 * np.pi * np.hypot(around * ring, across).mean()
    world = read_shape(write_table(tmp_path / "a.csv", points))
    assert world.volume == pytest.approx(length, rel=0.03)


@pytest.mark.parametrize(("m", "laps"), [(120, 1.03), (120, 1.2), (30, 1.1), (1000, 1.05)])
def test_a_track_that_runs_past_its_start_is_cut_there(tmp_path, m, laps):
    once = read_shape(write_table(tmp_path / "once.csv", track(1, m, noise=0.002)))
    over = read_shape(write_table(tmp_path / "over.csv", track(laps, m, noise=0.002)))
    assert (over.volume, over.reach) == pytest.approx((once.volume, once.reach))
    assert f"cut at row {m + 1} " in over.fit.method


def changed(row, point):
    return np.where(np.arange(1, 121)[:, None] == row, point, track(1))


CHORD = (1 - np.cos(np.linspace(0, np.pi, 31))) / 2
UPPER = np.column_stack([CHORD, 0.15 * np.sqrt(CHORD) * (1 - CHORD)])
LOWER = UPPER * [1, -1]
HEIGHT = 200 + 5 * circle(120)[:, 1] ** 3
FAULTS = {
    "two laps": (lines(track(2)), "goes round twice: from row 121 "),
    "two laps in space": (lines(track(2, n=3)), "goes round twice: from row 121 "),
    "the same lap again": (lines(track(2, noise=0)), "goes round twice: from row 121 "),
    "a lap and a half": (lines(track(1.5)), "goes round 1.5 times"),
    "five laps": (lines(track(5)), "goes round 5 times"),
    "stray": (lines(changed(50, [0, 0])), "row 50 lies .* off the curve"),
    "stray first": (lines(changed(1, [0, 0])), "row 1 lies .* off the curve"),
    "wild": (lines(changed(50, [1e9, 0])), "row 50 lies 1e.09"),
    "bare maxima": (lines([*track(1), (2, 1)]), "its last row, row 121, lies"),
    "named total": ([*(f"{x},p" for x in lines(track(1))), "2,0.1,Max"], "last row, row 121, is a"),
    "swapped": (lines(track(1)[[*range(60), 61, 60, *range(62, 120)]]), "back at row 61, as"),
    "trailing edge": (["FOIL 12", *lines([*UPPER[::-1], *LOWER[1:]])], "corner at row 2,"),
    "two sides": (
        ["FOIL 12", "31.,31.", "", *lines(UPPER), "", *lines(LOWER)],
        "jumps by 1 from row 34 to row 36",
    ),
    "degrees and metres": (
        ["X,Y,Z", *lines(np.c_[1e-3 * circle(120) + [10, 60], HEIGHT], form="{:.8f}")],
        r"column 3 \(Z\) dwarfs the others.* row \d+.*--columns 1,2",
    ),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_each_fault_is_told_from_the_others(tmp_path, fault):
    rows, message = FAULTS[fault]
    (tmp_path / "a.csv").write_text("\n".join(rows))
    with pytest.raises(BadInput, match=message):
        read_shape(tmp_path / "a.csv")
