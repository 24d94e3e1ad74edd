"""Triangle meshes from OBJ, OFF, PLY and STL files, with their seams merged."""

import io
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from sqgame.errors import BadInput
from sqgame.geometry import Floats, Ints
from sqgame.geometry.faces import distinct_rows

from .topology import components, rim_vertices

# Scans reach a million or two; a smooth surface that can be played needs a hundredth of that.
MAX_TRIANGLES = 4_000_000
# Rim vertices within this share of the mesh's size are one: single precision with some room.
SEAM_WIDTH = 1e-6

# trimesh cannot tell such a file from a damaged one.
MIXED_PLY = " If it is binary and mixes triangles with other polygons, triangulate it or use ASCII."


class Mesh(NamedTuple):
    """Vertices and the triangles between them."""

    vertices: Floats  # (V, 3)
    faces: Ints  # (F, 3)


def read_mesh(path: Path) -> Mesh:
    """The file's vertices and faces as they stand. A file of points has no faces."""
    kind = path.suffix.lower()[1:]
    try:
        mesh = _load(path, kind)
    except (OSError, MemoryError):
        raise
    except Exception as error:  # trimesh documents no error types, and raises many.
        hint = MIXED_PLY if kind == "ply" else ""
        raise BadInput(
            f"it is damaged, or is not in {kind.upper()} format. Export it again.{hint}"
        ) from error
    if not len(mesh.vertices):
        raise BadInput(f"it holds no vertices. Export the mesh again as {kind.upper()}.")
    if len(mesh.faces) > MAX_TRIANGLES:
        raise BadInput(
            f"it has {len(mesh.faces):,} triangles, and the limit is {MAX_TRIANGLES:,}. "
            "Decimate it in a mesh editor."
        )
    if (faulty := np.flatnonzero(~np.isfinite(mesh.vertices).all(axis=1))).size:
        raise BadInput(
            f"row {faulty[0] + 1} of its vertices, {mesh.vertices[faulty[0]].tolist()}, holds a "
            "NaN or an infinity. Correct that vertex."
        )
    return mesh


def _load(path: Path, kind: str) -> Mesh:
    from trimesh.exchange.load import mesh_loaders

    if kind == "off":
        return _load_off(_bare_text(path))
    stream = io.StringIO(_obj_text(path)) if kind == "obj" else io.BytesIO(path.read_bytes())
    loaded = mesh_loaders[kind](stream, skip_materials=True, fix_texture=False)
    parts = [_triangles(part) for part in loaded.get("geometry", {"": loaded}).values()]
    starts = np.cumsum([0] + [len(part.vertices) for part in parts])
    return Mesh(
        np.concatenate([np.empty((0, 3))] + [part.vertices for part in parts]),
        np.concatenate(
            [np.empty((0, 3), np.int64)]
            + [part.faces + start for part, start in zip(parts, starts, strict=False)]
        ),
    )


def _bare_text(path: Path) -> str:
    """The text without comments, indents and tabs, which hide an OBJ's lines from trimesh."""
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    return re.sub(r"(?m)#.*|^ +", "", text.replace("\t", " "))


def _obj_text(path: Path) -> str:
    """The text with its vertices counted from 1 throughout.

    A negative number counts back from its face, which trimesh takes to be the end of the file.
    """
    lines, vertices = _bare_text(path).replace("\\\n", " ").split("\n"), 0
    for place, line in enumerate(lines):
        vertices += line.startswith("v ")
        if line.startswith("f ") and (" -" in line or " 0" in line):
            numbers = [int(corner.split("/")[0]) for corner in line.split()[1:]]
            numbers = [number + (vertices + 1) * (number < 0) for number in numbers]
            if min(numbers) < 1:
                raise ValueError("A face names a vertex before the first.")
            lines[place] = " ".join(["f", *map(str, numbers)])
    return "\n".join(lines)


def _load_off(text: str) -> Mesh:
    """trimesh's own reader fails where a pentagon stands among triangles."""
    body = re.sub(r"\A\s*(?:ST)?C?N?OFF", "", text)
    counts, *lines = filter(str.strip, body.split("\n"))
    vertex_count, face_count = map(int, counts.split()[:2])
    if len(lines) < vertex_count + face_count or min(vertex_count, face_count) < 0:
        raise ValueError("The counts do not match the lines.")
    vertices = np.array([line.split()[:3] for line in lines[:vertex_count]], float)
    triangles = []
    for line in lines[vertex_count : vertex_count + face_count]:
        sides, *corners = line.split()
        triangles += [
            (int(corners[0]), int(corners[k]), int(corners[k + 1]))
            for k in range(1, int(sides) - 1)
        ]
    if np.min(triangles, initial=0) < 0:
        raise ValueError("A vertex's number is negative.")
    return _triangles({"vertices": vertices.reshape(vertex_count, 3), "faces": triangles})


def _triangles(part: dict) -> Mesh:
    """One of a file's objects, with its polygons cut into fans."""
    vertices = np.asarray(part["vertices"], float)
    polygons = np.asarray([] if part.get("faces") is None else part["faces"], np.int64)
    if not polygons.size:
        return Mesh(vertices, np.empty((0, 3), np.int64))
    fan = [(0, k, k + 1) for k in range(1, polygons.shape[1] - 1)]
    # Indexing checks the range.
    return Mesh(vertices, np.arange(len(vertices))[polygons[:, fan].reshape(-1, 3)])


def merge_seams(mesh: Mesh) -> Mesh:
    """The mesh with one vertex at each place, and without empty or repeated triangles."""
    order = np.lexsort(mesh.vertices.T)
    fresh = np.r_[True, np.diff(mesh.vertices[order], axis=0).any(axis=1)]
    mesh = _merged(mesh, (np.cumsum(fresh) - 1)[np.argsort(order)])
    rim = rim_vertices(mesh.faces)
    if not rim.size:
        return mesh
    width = SEAM_WIDTH * np.linalg.norm(np.ptp(mesh.vertices, axis=0))
    # A bounded number of neighbours keeps this linear when many vertices crowd together.
    gaps, nearby = KDTree(mesh.vertices[rim]).query(
        mesh.vertices[rim], k=8, distance_upper_bound=width
    )
    near = np.isfinite(gaps)
    return _merged(mesh, components(len(mesh.vertices), rim[near.nonzero()[0]], rim[nearby[near]]))


def _merged(mesh: Mesh, labels: Ints) -> Mesh:
    """The mesh in which vertices of one label are one."""
    faces = labels[mesh.faces]
    faces = faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)]
    used, faces = np.unique(faces, return_inverse=True)
    examples = np.unique(labels, return_index=True)[1]
    distinct = distinct_rows(np.sort(faces.reshape(-1, 3), axis=1))[0]
    return Mesh(mesh.vertices[examples[used]], distinct)
