"""The surface fitted to a mesh: its nearness to the file, and the World contract."""

import pickle

import numpy as np
import pytest
import trimesh
from scipy.interpolate import NdBSpline
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist
from shape_files import torus, write_off

import sqgame
from sqgame.errors import BadInput
from sqgame.shape_files.contents import read_contents
from sqgame.shape_files.meshes import smoothing
from sqgame.shape_files.meshes.mesh import Mesh
from sqgame.shape_files.meshes.smoothing import fit_surface
from sqgame.shape_files.worlds import read_shape
from sqgame.worlds.level_set.surface import LevelSet
from sqgame.worlds.measures import integral
from sqgame.worlds.reach import reach_of
from sqgame.worlds.world import World


def fitted(mesh):
    return fit_surface(Mesh(np.array(mesh.vertices), np.array(mesh.faces)))


@pytest.fixture(scope="module")
def ring():
    return fit_surface(Mesh(*torus()))


@pytest.fixture(scope="module")
def spots(ring):
    rng = np.random.default_rng(0)
    return rng.integers(ring.patches, size=3000), rng.uniform(0.01, 0.99, (3000, 2))


def normals_of(frames):
    crossed = np.cross(frames[:, 0], frames[:, 1])
    return crossed / np.linalg.norm(crossed, axis=1, keepdims=True)


def test_the_spline_agrees_with_scipy():
    rng = np.random.default_rng(0)
    grid, points = rng.normal(size=(9, 10, 11)), rng.uniform(2, 5.9, (50, 3))
    spline = NdBSpline(tuple(np.arange(-3.0, size + 3) for size in grid.shape), grid, 5)
    values, gradients = LevelSet(grid, np.zeros(3), 1.0).jets(points)
    assert np.allclose(values, spline(points))
    assert np.allclose(gradients.T, [spline(points, nu=nu) for nu in np.eye(3, dtype=int)])


def test_a_coarse_torus_becomes_the_round_one(ring):
    x, y, z = ring.sample(2000, np.random.default_rng(0)).T
    assert np.abs(np.hypot(np.hypot(x, y) - 2, z) - 1).max() < 0.01
    assert ring.reach == pytest.approx(1, rel=0.05)
    assert ring.volume == pytest.approx(8 * np.pi**2, rel=0.005)
    assert ring.diameter == pytest.approx(6, rel=0.003)
    assert ring.fit.betti == (1, 2, 1)
    assert ring.fit.distance == pytest.approx(ring.distance(torus()[0]).max(), rel=0.01)


def test_patches_tile_the_surface_once(ring):
    def solid_angles(found):
        rays = found.points - [2, 0, 0]
        crossed = np.cross(found.jacobians[:, 0], found.jacobians[:, 1])
        return 1 + (rays * crossed).sum(axis=1) / np.linalg.norm(rays, axis=1) ** 3

    # By Gauss's theorem a closed surface, covered once, fills 4π as seen from inside.
    assert abs(integral(ring, solid_angles) - ring.patches) == pytest.approx(4 * np.pi, rel=1e-8)
    assert integral(ring, lambda found: found.weights) == pytest.approx(1, abs=1e-9)


def test_jacobians_and_their_bounds(ring, spots):
    patch, u = spots
    found, bounds = ring.at(patch, u), ring.derivative_bounds(patch, u - 0.01, u + 0.01)
    assert (found.weights > 0).all()
    assert (np.linalg.norm(found.jacobians, axis=2) <= bounds.first).all()
    for axis, step in enumerate(1e-4 * np.eye(2)):
        ahead, behind = ring.at(patch, u + step), ring.at(patch, u - step)
        assert np.allclose((ahead.points - behind.points) / 2e-4, found.jacobians[:, axis])
        second = np.linalg.norm(ahead.jacobians - behind.jacobians, axis=2) / 2e-4
        assert (second <= bounds.second[:, axis]).all()


@pytest.mark.parametrize("height", [0, 0.5, -0.5, 0.97, -0.97])
def test_nearest_returns_along_the_normal(ring, spots, height):
    found = ring.at(*spots)
    normals = normals_of(found.jacobians)
    feet = ring.nearest(found.points + height * ring.reach * normals)
    assert np.allclose(feet.points, found.points, atol=1e-7)
    assert np.allclose(feet.tangents @ feet.tangents.mT, np.eye(2))
    assert np.allclose(feet.tangents @ normals[..., None], 0, atol=1e-7)


def test_nearest_beyond_the_reach(ring, spots):
    far = np.r_[np.random.default_rng(0).normal(0, 4, (300, 3)), [[0, 0, 0], [2, 0, 0], [1e9] * 3]]
    sampled = KDTree(ring.at(*spots).points).query(far)[0]
    assert (ring.distance(far) <= sampled + 0.05 * ring.reach).all()
    assert ring.distance(ring.project(far)).max() < 1e-9


@pytest.mark.parametrize("skew", [0, 0.03])
def test_graph_agrees_with_repeated_projection(ring, skew):
    rng = np.random.default_rng(0)
    feet = ring.nearest(ring.sample(40, rng))
    feet.tangents[::2] = feet.tangents[::2, ::-1]
    feet.tangents[:] += skew * rng.normal(size=feet.tangents.shape)
    feet.points[:] += skew * ring.reach * rng.normal(size=feet.points.shape)
    offsets = rng.uniform(-0.5, 0.5, (40, 9, 2)) * ring.reach
    for fast, plain in zip(
        ring.graph(feet, offsets), World.graph(ring, feet, offsets), strict=True
    ):
        assert np.allclose(fast, plain, rtol=1e-7, atol=1e-9)


def test_the_world_pickles_and_moves(ring, spots):
    moved = pickle.loads(pickle.dumps(ring)).moved([5, 0, 0])
    points = moved.at(*spots).points
    assert np.allclose(points - [5, 0, 0], ring.at(*spots).points)
    assert moved.distance(points).max() < 1e-9


@pytest.mark.parametrize(("scale", "shift"), [(1e-6, 0), (1e6, 0), (1, 5e6)])
def test_scale_and_place_do_not_matter(ring, spots, scale, shift):
    vertices, faces = torus()
    world = fit_surface(Mesh(vertices * scale + shift, faces))
    assert world.reach == pytest.approx(ring.reach * scale, rel=1e-4)
    assert np.allclose((world.at(*spots).points - shift) / scale, ring.at(*spots).points, atol=1e-6)


def test_noise_is_smoothed_away():
    sphere = trimesh.creation.icosphere(3)
    sphere.vertices += np.random.default_rng(0).normal(0, 0.003, sphere.vertices.shape)
    assert fitted(sphere).reach > 0.9


def test_a_narrow_gap_sets_the_reach():
    sphere = trimesh.creation.icosphere(4)
    x, y, z = sphere.vertices.T
    sphere.vertices = np.column_stack([x, y, z * (0.12 + 0.9 * (x * x + y * y))])
    world = fitted(sphere)
    assert world.reach == pytest.approx(0.12, rel=0.1)
    # By symmetry the gap is narrowest on the axis, and the origin is its middle.
    assert world.reach == pytest.approx(world.distance([[0, 0, 0]])[0], rel=0.01)


def test_creases_are_rounded_and_do_not_get_the_reach_of_the_vertices():
    solid = trimesh.creation.icosahedron()
    world = fitted(solid)
    assert world.reach < 0.1
    assert 0.002 < world.fit.distance / world.diameter < 0.01


def test_a_mesh_that_crosses_itself_is_refused(monkeypatch):
    monkeypatch.setattr(smoothing, "FINEST", 1 / 24)
    with pytest.raises(BadInput, match=r"within 5% .* crosses or touches itself.* worst near"):
        fit_surface(Mesh(*torus(24, 15, radii=(1, 1.3))))


def test_a_spike_is_refused_at_its_place(monkeypatch):
    monkeypatch.setattr(smoothing, "FINEST", 1 / 32)
    ball = trimesh.creation.icosphere(3)
    vertices = np.array(ball.vertices)
    vertices[vertices[:, 1].argmax()] *= 1.8
    with pytest.raises(BadInput, match=r"within 1% .* worst near .* --fit") as refusal:
        fit_surface(Mesh(10 * vertices + [100, 0, 0], np.array(ball.faces)), 0.01)
    place = [float(x) for x in str(refusal.value).split("near (")[1].split(")")[0].split(",")]
    assert place == pytest.approx([100, 16, 0], abs=2.1)


@pytest.mark.parametrize(
    ("name", "betti", "reach"),
    [
        ("ellipe0.003.off", (1, 0, 1), (0.24, 0.27)),
        ("torus.STL", (1, 2, 1), (0.48, 0.51)),
        ("eight.off", (1, 4, 1), (0.04, 0.07)),
    ],
)
def test_real_meshes(data, name, betti, reach):
    world, vertices = read_shape(data / name), np.unique(read_contents(data / name).points, axis=0)
    assert world.fit.betti == betti
    assert reach[0] < world.reach < reach[1]
    assert world.reach == pytest.approx(reach_of(world).value, rel=0.01)
    assert world.distance(vertices).max() < 0.01 * pdist(vertices).max()


def test_a_match_on_a_mesh_is_won(tmp_path):
    sphere = trimesh.creation.icosphere(2)
    path = write_off(tmp_path / "ball.off", sphere.vertices, sphere.faces)
    result = sqgame.play(path, "rescaled", "swapper")
    assert (result.outcome, result.closed, list(result.betti)) == ("win", True, [1, 0, 1])
