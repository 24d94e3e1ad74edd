"""PLY files, rearranged so that trimesh reads them whole.

trimesh takes no blank line, no comment outside UTF-8 and no byte after the data, and in a binary
element it takes every list to be as long as the first.
"""

import io
import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

import numpy as np
from trimesh.exchange.ply import load_ply

from ...errors import BadInput
from ...geometry import Ints

# The bytes of the types whose names do not give their bits.
SIZES = {"char": 1, "short": 2, "int": 4, "float": 4, "double": 8}


class Element(NamedTuple):
    """As the header declares it. A property is a type and a name, after any list's count type."""

    name: str
    length: int
    properties: list[list[str]]


def read_parts(data: bytes) -> tuple[Any, Any, Any]:
    """The (V, 3) vertices, the polygons and the (E, 2) edges. Raises many errors if damaged."""
    parts: dict[str, list[Any]] = defaultdict(list)
    for name, element in _read_elements(data):
        columns, length = element["data"], element["length"]
        lists = [key for key, kind in element["properties"].items() if "(" in kind]
        if names := {"vertex": "xyz", "edge": ("vertex1", "vertex2")}.get(name):
            parts[name].append(np.column_stack([np.ravel(columns[key]) for key in names]))
        elif lists or name == "face":
            rows = columns[next((key for key in lists if key.startswith("vertex_ind")), lists[0])]
            rows = rows["f1"] if rows.dtype.names else rows
            parts[name].append(rows if rows.dtype == object else rows.reshape(length, -1))
    vertices, edges = (np.concatenate(parts.pop(key, [[]])) for key in ("vertex", "edge"))
    groups = parts.pop("face", []) + [_triangles(strips) for strips in parts.pop("tristrips", [])]
    if parts and not groups:
        raise BadInput(f"it joins its vertices by '{min(parts)}'. Save it with faces.")
    return vertices, groups[0] if len(groups) == 1 else [x for rows in groups for x in rows], edges


def _read_elements(data: bytes) -> list[tuple[str, dict[str, Any]]]:
    """Each element's name, and the element as trimesh reads it. One name may come several times."""
    head, body = re.split(rb"(?<=[\r\n])end_header[ \t]*(?:\r\n|\r|\n|\Z)", data, maxsplit=1)
    form, elements = "", list[Element]()
    for line in head.splitlines():
        match line.decode(errors="replace").split():
            case ["format", form, *_]:
                pass
            case ["element", name, length, *_]:
                elements.append(Element(name, int(length), []))
            case ["property", *words]:
                elements[-1].properties.append(words)
    elements = [element for element in elements if element.length]
    if form == "ascii":
        rows = [row for row in body.splitlines() if row.strip()]
        if len(rows) != (count := sum(element.length for element in elements)):
            raise BadInput(
                f"it is damaged: its header declares {count:,} rows, and {len(rows):,} follow. "
                "Export it again."
            )
        body = b"\n".join(rows)
    else:
        elements, body = _even_elements(elements, body, "big" if "big" in form else "little")
    # Under their own names, trimesh would go on to cut polygons into fans and to build paths.
    lines = ["ply", f"format {form} 1.0"]
    for k, (_, length, properties) in enumerate(elements):
        lines += [f"element part{k} {length}", *(" ".join(["property", *x]) for x in properties)]
    header = "\n".join([*lines, "end_header\n"]).encode()
    found = load_ply(io.BytesIO(header + body), skip_materials=True)["metadata"]["_ply_raw"]
    return [(element.name, found[f"part{k}"]) for k, element in enumerate(elements)]


def _even_elements(
    elements: list[Element], body: bytes, order: Literal["big", "little"]
) -> tuple[list[Element], bytes]:
    """Binary elements, each parted into those whose records have lists of the same lengths."""
    even, records, at = [], [], 0
    for element in elements:
        # The bytes of each property's count, which are none unless it is a list, and of an item.
        sizes = [(_size(x[1]) if x[0] == "list" else 0, _size(x[-2])) for x in element.properties]
        if not any(counter for counter, _ in sizes):
            start, at = at, at + element.length * sum(item for _, item in sizes)
            even.append(element)
            records.append(body[start:at])
            continue
        groups = defaultdict(list)
        for _ in range(element.length):
            start, counts = at, []
            for counter, item in sizes:
                counts.append(int.from_bytes(body[at : at + counter], order) if counter else 1)
                at += counter + counts[-1] * item
            groups[tuple(counts)].append(body[start:at])
            _check_length(body, at)
        even += [element._replace(length=len(group)) for group in groups.values()]
        records += [b"".join(group) for group in groups.values()]
    _check_length(body, at)
    if body[at:].strip(b"\0\t\n\r "):
        raise BadInput("it is damaged: it holds more than its header declares. Export it again.")
    return even, b"".join(records)


def _size(kind: str) -> int:
    bits = re.search(r"\d+", kind)
    return int(bits[0]) // 8 if bits else SIZES[kind.removeprefix("u")]


def _check_length(body: bytes, needed: int) -> None:
    if len(body) < needed:
        raise BadInput(
            "it is damaged: it ends before all that its header declares. Export it again."
        )


def _triangles(strips: Iterable[Ints]) -> Ints:
    """In a strip each three vertices in a row are a triangle. A −1 begins a new strip."""
    chain = np.concatenate([np.append(strip, -1) for strip in strips]).astype(np.int64)
    triples = np.lib.stride_tricks.sliding_window_view(chain, 3)
    return triples[(triples != -1).all(axis=1)]
