"""Putting files, data and drawings inside the page, so that it can be sent alone."""

import base64
import gzip
import io
import json
import re
import zipfile
from pathlib import PurePosixPath
from typing import NamedTuple

from markupsafe import Markup

from ..figures import style

# A larger file is zipped, and one that is larger still is left in the folder.
PLAIN_BYTES = 500_000
ZIPPED_BYTES = 3_000_000

_TYPES = {".csv": "text/csv", ".tex": "application/x-tex", ".svg": "image/svg+xml"}
_TYPES |= {".pdf": "application/pdf", ".zip": "application/zip"}
# The figures' colours that page.css changes on a dark screen.
_VARIABLES = {
    "#ffffff": "paper",
    style.INK: "ink",
    style.MUTED: "muted",
    style.FAINT: "grid",
    style.FLOOR_FILL: "floor",
    style.ALARM: "alarm",
    style.LEARNER_COLOURS[0]: "first-learner",
    style.LEARNER_COLOURS[-1]: "last-learner",
}


class Download(NamedTuple):
    name: str
    address: str


def download(path: str, content: bytes) -> Download | None:
    """A file as a link that holds it, unless it is too large."""
    name = PurePosixPath(path).name
    if len(content) > PLAIN_BYTES:
        stream = io.BytesIO()
        with zipfile.ZipFile(stream, "w") as archive:
            # A bare ZipInfo has a fixed date, so the same rows give the same page.
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
        name, content = f"{name}.zip", stream.getvalue()
    return Download(name, data_address(name, content)) if len(content) <= ZIPPED_BYTES else None


def data_address(name: str, content: bytes) -> str:
    return f"data:{_TYPES[PurePosixPath(name).suffix]};base64,{base64.b64encode(content).decode()}"


def packed(data: object) -> str:
    """JSON, compressed and in base 64: what `unpacked` reads in page.js."""
    source = json.dumps(data, separators=(",", ":"), allow_nan=False).encode()
    return base64.b64encode(gzip.compress(source, 6, mtime=0)).decode()


def inline(name: str, svg: bytes) -> Markup:
    """An SVG file as an element in the page's colours, with ids that no other figure has."""
    source = svg.decode()

    def coloured(colour: re.Match[str]) -> str:
        return f"var(--{_VARIABLES[colour[0]]})" if colour[0] in _VARIABLES else colour[0]

    def adapted(tag: re.Match[str]) -> str:
        renamed = re.sub(r'( id="|href="#|url\(#)', rf"\1{name}-", tag[0])
        return re.sub(r"(?<=: )#[0-9a-f]{6}\b", coloured, renamed)

    # matplotlib escapes < and > in text, so this touches tags alone.
    return Markup(re.sub(r"<[^>]*>", adapted, source[source.index("<svg") :]))
