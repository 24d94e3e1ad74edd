"""What a file holds: points, and any triangles or segments between them. Nothing is fitted here."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..errors import BadInput
from ..geometry import Floats, Ints
from .meshes.formats import READERS, Elements
from .meshes.polygons import triangulated
from .tables.columns import Table, coordinates
from .tables.reading import read_array, read_text

TABLE_SUFFIXES = (".csv", ".dat", ".npy", ".tab", ".tsv", ".txt", ".xy", ".xyz")
MESH_SUFFIXES = tuple(READERS)
# The coordinates that an ending promises. Columns after them are most often something else.
PROMISED = {".xy": 2, ".xyz": 3}

# Room for the largest table that is read, or the largest mesh as binary STL.
MAX_BYTES = 256_000_000
# Scans reach a million or two; a smooth surface that can be played needs a hundredth of that.
MAX_TRIANGLES = 4_000_000
# Powers of a length beyond these leave the range of floats.
SMALLEST, LARGEST = 1e-30, 1e30


class Contents(NamedTuple):
    """The points of a file are the `columns` of its `table`, in the file's order."""

    table: Table
    columns: list[int]
    faces: Ints  # (F, 3)
    segments: Ints  # (E, 2)
    chosen: bool  # False where the format itself says which numbers are coordinates

    @property
    def points(self) -> Floats:
        return self.table.values[:, self.columns]

    @property
    def labels(self) -> tuple[str, ...] | None:
        """The columns as a user would name them, if there was a choice."""
        return tuple(map(self.table.label, self.columns)) if self.chosen else None


def read_contents(path: Path, columns: str | None = None) -> Contents:
    """`columns` picks the coordinates: numbers from 1, ranges or names, with commas between.

    Raises `OSError`, or `BadInput` with a message that reads on from the file's name.
    """
    _check_file(path)
    suffix = path.suffix.lower()
    if suffix in MESH_SUFFIXES:
        contents = _from_elements(READERS[suffix](path), columns, suffix)
    else:
        table = read_array(path) if suffix == ".npy" else read_text(path)
        table, chosen = coordinates(table, columns, PROMISED.get(suffix))
        contents = Contents(table, chosen, np.empty((0, 3), int), np.empty((0, 2), int), True)
    _check_units(contents.points)
    return contents


def _check_file(path: Path) -> None:
    size = path.stat().st_size
    if not path.is_file() or path.suffix.lower() not in TABLE_SUFFIXES + MESH_SUFFIXES:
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
    largest = np.abs(points).max(initial=0)
    if largest and not SMALLEST <= largest <= LARGEST:
        raise BadInput(
            f"its largest coordinate is {largest:.3g}. Correct it, or use other units, in which "
            f"it lies between {SMALLEST:g} and {LARGEST:g}."
        )


def _from_elements(elements: Elements, columns: str | None, suffix: str) -> Contents:
    table, polygons, lines, dimension = elements
    if columns is not None and suffix != ".off":
        raise BadInput("it is a mesh, and only a table has columns. Leave out --columns.")
    if not len(table.rows):
        raise BadInput(f"it holds no vertices. Export the mesh again as {suffix[1:].upper()}.")
    declared = f"1-{dimension}" if dimension else None
    table, chosen = coordinates(table, declared if columns is None else columns)
    if (count := sum(len(one) * (one.shape[1] - 2) for one in polygons)) > MAX_TRIANGLES:
        raise BadInput(
            f"it has {count:,} triangles, and the limit is {MAX_TRIANGLES:,}. "
            "Decimate it in a mesh editor."
        )
    for corners in (*polygons, lines):
        if corners.size and not 0 <= corners.min() <= corners.max() < len(table.rows):
            raise BadInput(
                f"it is damaged: a face or a line names a vertex that is not among its "
                f"{len(table.rows):,}. Export it again."
            )
    faces = triangulated(table.values[:, chosen], polygons)
    return Contents(table, chosen, faces, lines, columns is not None or table.width > 3)
