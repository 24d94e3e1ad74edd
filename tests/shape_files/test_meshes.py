"""Reading meshes, and refusing those that are not one closed surface."""

import struct

import numpy as np
import pytest
import trimesh
from shape_files import circle, knot, lines, torus, write_off

from sqgame.errors import BadInput
from sqgame.shape_files import contents
from sqgame.shape_files.contents import read_contents
from sqgame.shape_files.meshes.mesh import Mesh, merge_seams
from sqgame.shape_files.meshes.topology import oriented_surface
from sqgame.shape_files.worlds import read_shape

VERTICES, FACES = torus(12, 8)


def read_mesh(path):
    found = read_contents(path)
    return Mesh(found.points, found.faces)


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


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace(b"solid", b"solid Geh\xe4use"),
        lambda text: text.replace(b"endsolid", b"end solid"),
        lambda text: text.replace(b"endsolid", b""),
        lambda text: text.replace(b"normal ", b"normal -1.#IND00", 1),
        lambda text: text.replace(b"solid", b"solid vertex normal"),
        lambda text: text.upper().replace(b"\n", b"\r\n\r\n"),
        lambda text: text.replace(b"\n", b"\r"),
    ],
)
def test_an_ascii_stl_as_exporters_write_it(tmp_path, change, caplog):
    text = trimesh.Trimesh(VERTICES, FACES).export(file_type="stl_ascii").encode()
    (tmp_path / "a.stl").write_bytes(change(text))
    assert_is_the_torus(tmp_path / "a.stl")
    assert not caplog.records


def test_a_binary_stl_with_a_latin_1_name_and_a_last_newline(tmp_path):
    data = trimesh.Trimesh(VERTICES, FACES).export(file_type="stl")
    (tmp_path / "a.stl").write_bytes(b"solid Geh\xe4use".ljust(80) + data[80:] + b"\n")
    assert_is_the_torus(tmp_path / "a.stl")


def write_ply(path, vertices, lists, form, element="face", real="float", colour=False, end=b""):
    """With a Latin-1 comment and blank lines. `colour` gives each list one more property."""
    header = ["ply", f"format {form} 1.0", "comment Gehäuse", "", f"element vertex {len(vertices)}"]
    header += [f"property {real} {axis}" for axis in "xyz"] + [f"element {element} {len(lists)}"]
    if element == "edge":
        header += ["property int vertex1", "property int vertex2"]
    else:
        header += ["property list int int vertex_indices"] + ["property int red"] * colour
        lists = [[len(one), *one] + [7] * colour for one in lists]
    rows = [(real[0], row) for row in vertices] + [("i", row) for row in lists]
    if form == "ascii":
        body = "".join("\n" + " ".join(map(str, row)) + "\n" for _, row in rows).encode()
    else:
        order = ">" if "big" in form else "<"
        body = b"".join(struct.pack(order + kind * len(row), *row) for kind, row in rows)
    path.write_bytes("\n".join([*header, "end_header\n"]).encode("latin-1") + body + end)
    return path


PLY_FORMS = ["ascii", "binary_little_endian", "binary_big_endian"]
QUADS = np.column_stack([FACES[:96], FACES[96:, 2]])


@pytest.mark.parametrize("form", PLY_FORMS)
@pytest.mark.parametrize("faces", [FACES, QUADS, [*QUADS[1:], FACES[0], FACES[96]]])
@pytest.mark.parametrize(("colour", "end"), [(False, b""), (False, b"\n"), (True, b"\r\n")])
def test_a_ply_as_exporters_write_it(tmp_path, form, faces, colour, end):
    assert_is_the_torus(
        write_ply(tmp_path / "a.ply", VERTICES, faces, form, colour=colour, end=end)
    )


def test_mixed_polygons_that_take_the_room_of_even_ones(tmp_path):
    """A house: quads first, then two pentagons, and two triangles for one side of the roof."""
    gable = np.array([(0, 0), (2, 0), (2, 1), (1, 2), (0, 1)])
    vertices = np.c_[np.r_[gable, gable], np.repeat([0, 1], 5)]
    faces = [(k, k + 1, k + 6, k + 5) for k in range(4)]
    faces += [range(5), range(5, 10), (4, 0, 5), (4, 5, 9)]
    mesh = read_mesh(write_ply(tmp_path / "a.ply", vertices, faces, PLY_FORMS[1]))
    assert abs(trimesh.Trimesh(mesh.vertices, oriented_surface(*mesh)).volume) == pytest.approx(3)


def test_a_ply_far_from_the_origin_keeps_its_digits(tmp_path):
    far, mixed = VERTICES + 5e6, [*QUADS[1:], FACES[0], FACES[96]]
    path = write_ply(tmp_path / "a.ply", far, mixed, PLY_FORMS[1], real="double")
    assert np.array_equal(read_mesh(path).vertices, far)


@pytest.mark.parametrize("form", PLY_FORMS)
def test_triangle_strips_are_faces(tmp_path, form):
    grid = np.arange(96).reshape(12, 8)[:, np.arange(9) % 8]
    strips = np.stack([np.roll(grid, -1, axis=0), grid], axis=2).reshape(12, -1)
    uneven = [*strips[1:], strips[0, :6], strips[0, 4:]]
    for lists in (strips, uneven, [np.c_[strips, np.full(12, -1)].ravel()]):
        assert_is_the_torus(write_ply(tmp_path / "a.ply", VERTICES, lists, form, "tristrips"))


def test_faces_that_are_not_read_never_make_a_curve(tmp_path):
    with pytest.raises(BadInput, match="'range_grid'"):
        read_shape(write_ply(tmp_path / "a.ply", knot(), [[0], [1]], "ascii", "range_grid"))
    rows = [f"v {row}" for row in lines(knot(), " ")] + ["cstype bspline", "surf 0 1 0 1 1 2 3 4"]
    (tmp_path / "a.obj").write_text("\n".join(rows))
    with pytest.raises(BadInput, match="free-form"):
        read_shape(tmp_path / "a.obj")


def write_obj(path, vertices, lists, kind="f"):
    rows = [f"v {row}" for row in lines(vertices, " ")]
    path.write_text("\n".join(rows + [" ".join([kind, *(str(k + 1) for k in x)]) for x in lists]))
    return path


@pytest.mark.parametrize("start", [0, 3, 6])
@pytest.mark.parametrize("kind", ["obj", "off", *PLY_FORMS[:2]])
def test_concave_faces_are_covered_once(tmp_path, kind, start):
    """A prism over a U of area 5 and perimeter 12, with corners in line along its base."""
    u = [(0, 0), (1, 0), (2, 0), (3, 0), (3, 2), (2, 2), (2, 1), (1, 1), (1, 2), (0, 2)]
    vertices = np.c_[np.repeat([0, 1], 10), np.tile(np.roll(u, start, axis=0), (2, 1))]
    faces = [(k, (k + 1) % 10, (k + 1) % 10 + 10, k + 10) for k in range(10)]
    faces += [range(10), range(10, 20)]
    if kind in PLY_FORMS:
        path = write_ply(tmp_path / "a.ply", vertices, faces, kind)
    else:
        path = {"obj": write_obj, "off": write_off}[kind](tmp_path / f"a.{kind}", vertices, faces)
    mesh = merge_seams(read_mesh(path))
    assert trimesh.Trimesh(mesh.vertices, oriented_surface(*mesh)).area == pytest.approx(22)


def test_lines_give_the_order_of_a_curve(tmp_path):
    rng = np.random.default_rng(0)
    order = rng.permutation(40)
    points = np.c_[circle(40, 2), np.ones(40)][order.argsort()]
    pairs = rng.permuted(rng.permutation(np.c_[order, np.roll(order, 1)]), axis=1)
    for path in (
        write_obj(tmp_path / "pairs.obj", points, pairs, "l"),
        write_obj(tmp_path / "one.obj", [*points, (9, 9, 9)], [[*order, order[0]]], "l"),
        write_obj(tmp_path / "loose.obj", points[pairs.ravel()], np.arange(80).reshape(-1, 2), "l"),
        write_off(tmp_path / "a.off", points, pairs),
        *(write_ply(tmp_path / f"{form}.ply", points, pairs, form, "edge") for form in PLY_FORMS),
    ):
        assert read_shape(path).volume == pytest.approx(4 * np.pi, rel=1e-5), path.name


@pytest.mark.parametrize(
    ("polylines", "message"),
    [
        ([range(40), (3, 20)], "branch"),
        ([range(20), range(20, 40)], "several pieces"),
        ([range(30)], "open"),
    ],
)
def test_lines_that_are_no_closed_curve(tmp_path, polylines, message):
    with pytest.raises(BadInput, match=message):
        read_shape(write_obj(tmp_path / "a.obj", knot(), polylines, "l"))


@pytest.mark.parametrize(
    ("header", "n", "extra"),
    [
        ("OFF\n40 0 0", 2, ""),
        ("OFF\n40 0 0", 4, ""),
        ("OFF 40 0 0", 6, ""),
        ("40 0 0", 4, ""),
        ("nOFF\n4 40 0 0", 4, ""),
        ("nOFF\n6\n40 0 0", 6, ""),
        ("CnOFF 4\n40 0 0", 4, " 255 0 0 255"),
        ("NOFF\n40 0 0", 3, " 0 0 1"),
        ("4OFF\n40 0 0", 3, " 1"),
    ],
)
def test_an_off_in_any_dimension(tmp_path, header, n, extra):
    points = np.c_[knot(), knot()[::-1]][:, :n]
    (tmp_path / "a.off").write_text("\n".join([header, *(x + extra for x in lines(points, " "))]))
    assert np.array_equal(read_contents(tmp_path / "a.off").points, points)


def test_a_fourth_coordinate_of_a_mesh_is_never_dropped_unasked(tmp_path):
    path = write_off(tmp_path / "a.off", np.c_[VERTICES, VERTICES[:, 0] ** 2], FACES)
    with pytest.raises(BadInput, match=r"mesh in R\^4"):
        read_shape(path)
    assert np.array_equal(read_contents(path, "1-3").points, VERTICES)
    colours = np.tile([255, 128, 0], (len(VERTICES), 1))
    assert_is_the_torus(write_off(path, np.c_[VERTICES, colours], FACES))


def test_a_damaged_row_is_named(tmp_path):
    path = write_obj(tmp_path / "a.obj", VERTICES, FACES)
    path.write_text(path.read_text().replace(".", ","))
    with pytest.raises(BadInput, match="damaged at row 1, 'v 3,0"):
        read_shape(path)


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
    "NaN": (np.where(np.arange(V)[:, None] == 4, np.nan, VERTICES), FACES, "row 7 has NaN"),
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
    path = write_obj(tmp_path / "a.obj", VERTICES, FACES)
    with pytest.raises(BadInput, match="Leave out --columns"):
        read_shape(path, "1,2")
    monkeypatch.setattr(contents, "MAX_TRIANGLES", 100)
    with pytest.raises(BadInput, match="192 triangles, and the limit is 100"):
        read_shape(path)
