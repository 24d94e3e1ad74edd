"""The rounding of a mesh that is too thin or sharp for a blend, and the key `fit`."""

import numpy as np
import pytest
import trimesh
from bump_cases import federer_reach
from scipy.spatial.distance import pdist
from shape_files import torus, write_off

import sqgame
from sqgame.errors import BadInput
from sqgame.shape_files.meshes import smoothing
from sqgame.shape_files.meshes.facets import Facets
from sqgame.shape_files.meshes.mesh import Mesh
from sqgame.shape_files.meshes.rounding import euler_characteristic
from sqgame.shape_files.meshes.smoothing import fit_surface
from sqgame.worlds.level_set.surface import blend


@pytest.fixture(autouse=True)
def coarse(monkeypatch):
    """A smaller limit on what can be played makes every grid coarse, and so cheap."""
    monkeypatch.setattr(smoothing, "PLAYABLE_AREA", 1000)


def washer():
    """A flat ring of diameter 6 and thickness 0.2, whose rims have a radius of 0.01."""
    vertices, faces = torus(48, 24)
    return Mesh(vertices * [1, 1, 0.1], faces)


def check(world, mesh, share):
    assert world.fit.betti == (1, 2, 1) and "rounded" in world.fit.method
    farthest = world.distance(mesh.vertices).max()
    assert world.fit.distance == pytest.approx(farthest, rel=0.01)
    assert world.fit.share == pytest.approx(farthest / pdist(mesh.vertices).max(), rel=0.01)
    assert world.fit.share <= share
    assert federer_reach(world, world.sample(1000, np.random.default_rng(0))) / world.reach > 0.99


def test_a_thin_wall_is_thickened_within_the_share():
    world = fit_surface(washer(), 0.04)
    check(world, washer(), 0.04)
    # No wall within the share is thicker, by half, than the washer's 0.1 and the share's 0.24.
    assert 2 * 0.1 < world.reach < 0.1 + 0.24


def test_by_default_the_share_grows_only_until_the_mesh_can_be_played():
    """That takes a reach of about 0.23, and so a share of at least 2.2%."""
    world = fit_surface(washer())
    check(world, washer(), 0.04)
    assert world.fit.share > 0.02
    assert world.volume / world.reach**2 <= smoothing.PLAYABLE_AREA


@pytest.mark.parametrize("genus", [0, 1])
def test_the_euler_characteristic_is_read_from_the_grid(genus):
    ball = trimesh.creation.icosphere(2)
    mesh = Mesh(*torus()) if genus else Mesh(np.array(ball.vertices), np.array(ball.faces))
    cloud = Facets(mesh).cloud(0.1)
    assert euler_characteristic(blend(cloud, 0.2), cloud.points) == 2 - 2 * genus


def test_the_key_is_played_reported_and_replayed(tmp_path):
    cube = trimesh.creation.box()
    write_off(tmp_path / "cube.off", cube.vertices, cube.faces)
    scenario = tmp_path / "cube.toml"
    scenario.write_text('shape = "cube.off"\nfit = 0.1\n')
    result = sqgame.play(scenario, "rescaled", out=tmp_path / "match")
    assert (result.outcome, result.betti) == ("win", [1, 0, 1])
    assert 0.05 < result.fit_share <= 0.1 and result.true_reach > 0.2
    assert f"{result.fit_share:.2%} of its diameter" in repr(result)
    assert sqgame.replay(tmp_path / "match").same


@pytest.mark.parametrize("fit", [0, 1, "wide"])
def test_a_share_out_of_range_is_refused(fit):
    with pytest.raises(BadInput, match="share of the diameter"):
        sqgame.play("sphere", fit=fit)


def test_only_a_mesh_takes_a_share(tmp_path):
    angles = np.linspace(0, 6, 20)
    np.savetxt(tmp_path / "ring.txt", np.c_[np.cos(angles), np.sin(angles)])
    for shape in "sphere", tmp_path / "ring.txt":
        with pytest.raises(BadInput, match="fit is for a mesh"):
            sqgame.play(shape, fit=0.02)
