"""Shape files: a table of points along a closed curve, or the mesh of a closed surface."""

from pathlib import Path

import numpy as np

from sqgame.errors import BadInput
from sqgame.geometry import Floats, Ints
from sqgame.worlds.world import World

TABLE_SUFFIXES = (".csv", ".dat", ".npy", ".tab", ".tsv", ".txt", ".xy", ".xyz")
MESH_SUFFIXES = (".obj", ".off", ".ply", ".stl")
SUFFIXES = TABLE_SUFFIXES + MESH_SUFFIXES

# Room for the largest table that is read, or the largest mesh as binary STL.
MAX_BYTES = 256_000_000
# Powers of a length beyond these leave the range of floats.
SMALLEST, LARGEST = 1e-30, 1e30


def read_shape(path: Path, columns: str | None = None) -> World:
    """The smooth world fitted to a file, in the file's coordinates, with its `fit` set.

    `columns` picks a table's coordinates: numbers from 1, ranges or names, with commas between.
    Raises `BadInput`, naming the file, the cause and the remedy.
    """
    try:
        _check_file(path)
        if path.suffix.lower() in MESH_SUFFIXES:
            return _read_surface(path, columns)
        return _read_curve(path, columns)
    except BadInput as error:
        raise BadInput(f"{path}: {error}") from error
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}. Give the path of a shape file.") from error


def _check_file(path: Path) -> None:
    size = path.stat().st_size
    if not path.is_file() or path.suffix.lower() not in SUFFIXES:
        raise BadInput(
            f"it is not a shape file. Give a table ({', '.join(TABLE_SUFFIXES)}) or a mesh "
            f"({', '.join(MESH_SUFFIXES)})."
        )
    if size > MAX_BYTES:
        raise BadInput(
            f"it takes {size / 1e6:,.0f} MB, and the limit is {MAX_BYTES // 10**6} MB. "
            "Save it with fewer points or triangles."
        )


def _check_units(points: Floats) -> None:
    largest = np.abs(points).max()
    if largest and not SMALLEST <= largest <= LARGEST:
        raise BadInput(
            f"its largest coordinate is {largest:.3g}. Correct it, or use other units, in which "
            f"it lies between {SMALLEST:g} and {LARGEST:g}."
        )


def _read_curve(path: Path, columns: str | None) -> World:
    from .columns import coordinates
    from .tables import read_array, read_text

    table = read_array(path) if path.suffix.lower() == ".npy" else read_text(path)
    points = coordinates(table, columns)
    _check_units(points)
    return _curve_through(points, np.array(table.rows))


def _curve_through(points: Floats, rows: Ints) -> World:
    from .loops import closed_loop
    from .splines import fit_curve

    return fit_curve(closed_loop(points, rows), measured=points)


def _read_surface(path: Path, columns: str | None) -> World:
    from .meshes import merge_seams, read_mesh
    from .smoothing import fit_surface

    if columns is not None:
        raise BadInput("it is a mesh, and only a table has columns. Leave out --columns.")
    mesh = read_mesh(path)
    _check_units(mesh.vertices)
    if len(mesh.faces):
        return fit_surface(merge_seams(mesh))
    try:
        return _curve_through(mesh.vertices, np.arange(1, len(mesh.vertices) + 1))
    except BadInput as error:
        raise BadInput(f"it has {len(mesh.vertices):,} points and no faces; {error}") from error
