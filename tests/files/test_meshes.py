"""Reading meshes, and refusing those that are not one closed surface."""

import numpy as np
import pytest
import trimesh
from shape_files import circle, torus, write_off

from sqgame.errors import BadInput
from sqgame.scenarios import meshes
from sqgame.scenarios.files import read_shape
from sqgame.scenarios.meshes import merge_seams, read_mesh
from sqgame.scenarios.topology import oriented_surface

VERTICES, FACES = torus(12, 8)


def assert_is_the_torus(path, scale=1):
    vertices, faces = merge_seams(read_mesh(path))
    found = trimesh.Trimesh(vertices / scale, oriented_surface(vertices, faces), process=False)
    assert (len(vertices), len(faces)) == (len(VERTICES), len(FACES))
    assert found.is_winding_consistent
    assert abs(found.volume) == pytest.approx(trimesh.Trimesh(VERTICES, FACES).volume, rel=1e-5)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.obj", {}),
        ("a.off", {}),
        ("a.ply", {}),
        ("a.ply", {"encoding": "ascii"}),
        ("a.STL", {"file_type": "stl"}),
        ("a.stl", {"file_type": "stl_ascii"}),
    ],
)
def test_each_format(tmp_path, name, options):
    trimesh.Trimesh(VERTICES, FACES).export(tmp_path / name, **options)
    assert_is_the_torus(tmp_path / name)


def test_an_obj_with_quads_textures_and_two_materials_saved_on_windows(tmp_path):
    quads = np.column_stack([FACES[:96], FACES[96:, 2]]) + 1
    rows = [f"v\t{x} {y} {z} # é" for x, y, z in VERTICES] + ["vt 0 0", "vt 1 1", "mtllib no.mtl"]
    for k, quad in enumerate(quads):
        rows += [f"usemtl m{k // 48}", "  f " + " ".join(f"{v}/{1 + k % 2}" for v in quad)]
    (tmp_path / "a.obj").write_bytes("\r\n".join(rows).encode("utf-8-sig"))
    assert_is_the_torus(tmp_path / "a.obj")


def test_an_obj_whose_faces_count_back_from_where_they_stand(tmp_path):
    rows = ["vt 0 0"]
    for corners in VERTICES[FACES]:
        rows += [*(f"v {x} {y} {z}" for x, y, z in corners), "f -3/-1 -2/-1 -1/-1"]
    (tmp_path / "a.obj").write_text("\n".join(rows))
    assert_is_the_torus(tmp_path / "a.obj")


def test_an_obj_that_counts_from_zero_is_damaged(tmp_path):
    rows = [f"v {x} {y} {z}" for x, y, z in VERTICES] + [f"f {a} {b} {c}" for a, b, c in FACES]
    (tmp_path / "a.obj").write_text("\n".join(rows))
    with pytest.raises(BadInput, match="damaged"):
        read_shape(tmp_path / "a.obj")


def test_a_binary_ply_of_mixed_polygons_is_told_what_to_do(tmp_path):
    header = ["ply", "format binary_little_endian 1.0", "element vertex 5"]
    header += [f"property float {axis}" for axis in "xyz"]
    header += ["element face 5", "property list int int vertex_indices", "end_header\n"]
    corners = np.r_[np.c_[circle(4), np.zeros(4)], [[0, 0, 1]]]
    faces = np.r_[4, :4, *([3, k, (k + 1) % 4, 4] for k in range(4))]
    body = corners.astype("<f4").tobytes() + faces.astype("<i4").tobytes()
    (tmp_path / "a.ply").write_bytes("\n".join(header).encode() + body)
    with pytest.raises(BadInput, match="triangulate it or use ASCII"):
        read_shape(tmp_path / "a.ply")


def test_an_off_with_polygons_of_several_sizes(tmp_path):
    base = np.column_stack([circle(5), np.zeros(5)])
    sides = [(k, (k + 1) % 5, 5) for k in range(5)]
    mesh = read_mesh(write_off(tmp_path / "a.off", [*base, (0, 0, 1)], [range(5), *sides]))
    assert len(oriented_surface(*mesh)) == 8


@pytest.mark.parametrize("scale", [1e-9, 1, 1e9])
def test_loose_triangles_of_either_winding_are_joined(tmp_path, scale):
    rng = np.random.default_rng(0)
    corners = VERTICES[rng.permuted(FACES, axis=1)].reshape(-1, 3)
    corners += rng.uniform(-1e-7, 1e-7, corners.shape)
    faces = [*np.arange(len(corners)).reshape(-1, 3), (0, 1, 2), (0, 0, 1)]
    assert_is_the_torus(write_off(tmp_path / "a.off", corners * scale, faces), scale)


def klein_faces():
    """The torus's triangles, with the last ring glued to the first in reverse."""
    wraps = (FACES.max(axis=1) >= 88)[:, None] & (FACES < 8)
    return np.where(wraps, -FACES % 8, FACES)


V = len(VERTICES)
FAULTS = {
    "open": (VERTICES, FACES[1:], "open, with 3 boundary edges"),
    "pieces": (np.r_[VERTICES, VERTICES + 9], np.r_[FACES, FACES + V], "2 separate pieces"),
    "fin": (np.r_[VERTICES, [[9, 9, 9]]], [*FACES, (0, 1, V)], "1 non-manifold edge "),
    "pinched": (
        np.r_[VERTICES, VERTICES + 6 * np.eye(3)[0]],
        np.r_[FACES, FACES + V],
        "manifold vertex",
    ),
    "one-sided": (VERTICES, klein_faces(), "one-sided"),
    "NaN": (np.where(np.arange(V)[:, None] == 4, np.nan, VERTICES), FACES, "row 5 .* NaN"),
    "no such vertex": (VERTICES[:-1], FACES, "damaged"),
    "negative vertex": (VERTICES, FACES - 1, "damaged"),
    "flat triangles": (VERTICES, [(0, 0, 1)], "three different corners"),
    "points": (np.random.default_rng(0).permutation(VERTICES), [], "no faces.*no order"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_each_fault_is_named(tmp_path, fault):
    vertices, faces, message = FAULTS[fault]
    with pytest.raises(BadInput, match=message):
        read_shape(write_off(tmp_path / "a.off", np.round(vertices, 9), faces))


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("blobby_3cc.off", "3 separate pieces and is open, with 219 boundary edges"),
        ("mesh_with_colors.off", "open, with 8 boundary edges"),
        ("tore3D_1307.off", "1,307 points and no faces.*no order"),
    ],
)
def test_real_faults(data, name, message):
    with pytest.raises(BadInput, match=message):
        read_shape(data / name)


@pytest.mark.parametrize("suffix", ["obj", "off", "ply", "stl"])
@pytest.mark.parametrize("share", [0, 0.7])
def test_a_file_cut_short_is_refused(tmp_path, suffix, share):
    whole = trimesh.Trimesh(VERTICES, FACES).export(tmp_path / f"a.{suffix}")
    path = tmp_path / f"a.{suffix}"
    path.write_bytes(path.read_bytes()[: int(share * len(whole))])
    with pytest.raises(BadInput, match=r"damaged|no vertices|open"):
        read_shape(path)


def test_points_in_order_without_faces_are_a_curve(tmp_path):
    points = np.column_stack([circle(40, 2), np.ones(40)])
    world = read_shape(write_off(tmp_path / "a.off", points, []))
    assert (world.d, world.reach) == (1, pytest.approx(2, rel=1e-3))


def test_columns_and_too_many_triangles_are_refused(tmp_path, monkeypatch):
    path = write_off(tmp_path / "a.off", VERTICES, FACES)
    with pytest.raises(BadInput, match="Leave out --columns"):
        read_shape(path, "1,2")
    monkeypatch.setattr(meshes, "MAX_TRIANGLES", 100)
    with pytest.raises(BadInput, match="192 triangles, and the limit is 100"):
        read_shape(path)
