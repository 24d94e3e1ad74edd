"""Means in the cells of a grid, and in those nearest to centres."""

import numpy as np
import pytest
from integration_cases import Asked, mean, one, scenario, unit, zonal_mean
from scipy.spatial import SphericalVoronoi

from sqgame import Box, Grid, Query, Voronoi
from sqgame.integration import means

TAU = 1e-6


def cell_means(world, fn, cells, tau=TAU, smooth=True, k=1):
    found = means([world], [Asked(fn, cells, smooth, k)], tau)[0][0]
    return found.reshape(*cells.shape, k) if k > 1 else found.reshape(cells.shape)


@pytest.mark.parametrize("count", [4, 64, 500])
def test_nearest_centres_against_scipys_spherical_polygons(count):
    world = scenario("sphere").world
    centres = world.sample(count, np.random.default_rng(count))
    polygons = SphericalVoronoi(centres / 2)
    polygons.sort_vertices_of_regions()
    found = cell_means(world, lambda x: np.c_[one(x), x / 2], Voronoi(centres), k=4)
    assert found[:, 0] == pytest.approx(polygons.calculate_areas() / (4 * np.pi), abs=TAU / 10)
    for region, centre, moment in zip(polygons.regions, centres, found[:, 1:], strict=True):
        # By Stokes, the first moment is half the sum of each side's length times its normal.
        corners = polygons.vertices[region]
        normals = np.cross(corners, following := np.roll(corners, -1, axis=0))
        sines = np.linalg.norm(normals, axis=1)
        total = (np.arctan2(sines, (corners * following).sum(axis=1)) / sines) @ normals
        assert moment == pytest.approx(np.sign(total @ centre) * total / (8 * np.pi), abs=TAU / 10)


@pytest.mark.parametrize("name", ["circle", "sphere", "three-sphere"])
def test_a_histogram_along_any_axis(name):
    world, edges = scenario(name).world, [-np.inf, -1.3, -1.2999, 0.4, 1.999, 5]
    axis = np.pad(unit(np.random.default_rng(0), world.d + 1), (0, world.n - world.d - 1))
    ends = np.clip(edges, -2, 2)
    truth = [zonal_mean(np.cos, world.d, a, b) for a, b in np.c_[ends[:-1], ends[1:]]]
    grid = Grid([3 * np.array(edges)], axes=[3 * axis])
    found = cell_means(world, lambda x: np.cos(x @ axis), grid, tau=1e-4 if world.d == 3 else TAU)
    assert found == pytest.approx(truth, abs=1e-5 if world.d == 3 else TAU / 10)


@pytest.mark.parametrize("scale", [1, 3, -1])
def test_a_joint_histogram_of_one_axis_with_itself_is_diagonal(scale):
    axis, edges = unit(np.random.default_rng(0), 3), np.array([-3, -1, 0.2, 3])
    grid = Grid([edges, np.sort(scale * edges)], axes=[axis, scale * axis])
    found = cell_means(scenario("sphere").world, one, grid)[:, :: np.sign(scale)]
    assert found == pytest.approx(np.diag([0.25, 0.3, 0.45]), abs=TAU / 10)


def test_the_bins_of_a_grid_are_boxes():
    world = scenario("torus", density=3.0).placed(0)
    edges = [np.linspace(-5, 5, 13), np.linspace(-6, 1, 6), [-1, 0.5, 9]]
    found = cell_means(world, one, Grid(edges))
    assert (found > TAU).sum() > 10
    for place in np.ndindex(found.shape):
        low, high = ([t[i + side] for t, i in zip(edges, place, strict=True)] for side in (0, 1))
        assert found[place] == pytest.approx(mean(world, one, Box(low, high), tau=TAU), abs=TAU / 5)


@pytest.mark.parametrize(("name", "tau"), [("trefoil", 1e-4), ("klein", 1e-3)])
def test_a_partition_is_its_one_hot_function(name, tau):
    world, rng = scenario(name, ambient=9).placed(0), np.random.default_rng(0)
    centres = world.sample(6, rng) + rng.normal(size=(6, 9)) / 3
    query = Query(lambda x: np.tanh(x[:, :2]), Voronoi(centres))
    stated = cell_means(world, query.fn, query.within, tau=tau / 100, k=2)
    plain = mean(world, query, tau=tau, smooth=False, k=12)
    assert plain == pytest.approx(stated.ravel(), abs=tau / 10)
    points = world.sample(50, rng)
    assert query.total(points) == pytest.approx(query(points).sum(axis=0))


def test_a_function_that_jumps_where_the_cells_end_costs_no_search():
    world = scenario("torus").placed(0)
    cells = Voronoi(world.sample(64, np.random.default_rng(0)))
    asked = Asked(lambda x: (x - cells.centres[cells.cells_of(x)]) / 4, cells, k=3)
    shifts = means([world], [asked], TAU)[0].reshape(64, 3)
    plain = Asked(lambda x: np.c_[one(x), x / 8], cells, k=4)
    moments = means([world], [plain], TAU / 20)[0].reshape(64, 4)
    assert shifts == pytest.approx(
        2 * moments[:, 1:] - moments[:, :1] * cells.centres / 4, abs=TAU / 9
    )
    assert asked.points < 4 * plain.points


def test_a_thin_feature_inside_the_cells_is_found():
    tau, halves = 2e-4, Grid([[-3, 0, 3]], axes=[[1, 0, 0]])
    ring = cell_means(
        scenario("sphere").world, lambda x: abs(x[:, 1] - 0.4) < 6 * tau, halves, tau, smooth=False
    )
    assert ring == pytest.approx([1.5 * tau] * 2, abs=tau / 10)


@pytest.mark.parametrize(
    ("cells", "masses"),
    [
        (Voronoi([[0, 0, 1], [0, 0, -1]]), [1, 0]),
        (Voronoi([[1, 0, 0], [-1, 0, 0], [1, 0, 0], [1e6, 0, 0]]), [0.5, 0.5, 0, 0]),
        (Voronoi([[7, 7, 7]]), [1]),
        (Grid([[-1, 0, 1]], axes=[[0, 0, 1]]), [0, 1]),
        (Grid([[-1, 0]], axes=[[0, 0, 1]]), [1]),
        (Grid([[5, 6, 7]] * 3), np.zeros((2, 2, 2))),
    ],
)
def test_a_point_on_an_edge_has_one_cell(cells, masses):
    world = scenario("circle").world.moved(np.zeros(3))
    assert cell_means(world, one, cells) == pytest.approx(np.array(masses), abs=TAU / 10)
    points = world.sample(4000, np.random.default_rng(0))
    assert Query(one, cells).total(points) / 4000 == pytest.approx(np.ravel(masses), abs=0.03)


def test_many_cells_that_meet_in_a_point():
    angles = np.arange(40) * np.pi / 20
    wedges = Voronoi(
        np.c_[np.cos(angles), np.sin(angles), 0 * angles] @ np.linalg.qr(np.vander([1, 2, 4.0]))[0]
    )
    assert cell_means(scenario("sphere").world, one, wedges, 1e-5) == pytest.approx(
        1 / 40, abs=1e-6
    )


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Voronoi([1, 2]), "shape"),
        (lambda: Voronoi([[0, np.nan]]), "finite"),
        (lambda: Grid([0, 1, 2]), "for each of its axes"),
        (lambda: Grid([[0, 1, 1]]), "rise"),
        (lambda: Grid([[0, np.nan]]), "rise"),
        (lambda: Grid([[0, 1]], axes=np.eye(3)), r"shape \(1, n\)"),
        (lambda: Grid([[0, 1]], axes=[[0, 0]]), "zero"),
        (lambda: Grid([np.arange(11)] * 30), "may have 4,194,304 cells"),
    ],
)
def test_a_malformed_partition_says_why(make, cause):
    with pytest.raises(ValueError, match=cause):
        make()


def test_a_partition_cannot_be_moved_behind_the_referees_back():
    voronoi, grid = Voronoi(np.eye(3)), Grid([[0, 1, 2]])
    for array in voronoi.centres, grid.edges[0], grid.axes:
        with pytest.raises(ValueError, match="read-only"):
            array += 1
    for partition, name in (voronoi, "centres"), (grid, "edges"), (grid, "axes"):
        with pytest.raises(AttributeError):
            setattr(partition, name, np.eye(3))
