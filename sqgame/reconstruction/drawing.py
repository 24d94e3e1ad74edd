"""The picture of a reconstruction: the estimate from two sides, and no point of the data."""

import textwrap

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from scipy.spatial.transform import Rotation

from ..geometry import Floats
from ..geometry.linear import principal_axes
from ..reporting.figures.style import ALARM, MUTED, exported, styled
from ..reporting.scene3d.meshes import Mesh, coarsened, section
from ..reporting.scene3d.painting import faces_of, paint, paint_dots
from ..reporting.text import printable, shortened
from .result import Reconstruction

MOST_SIMPLICES = 60_000
MOST_OUTLINED = 8000
TUBE = 0.012

_COLOUR, _TRUSTED = np.array(to_rgb("#7fa6d6")), "#17805a"
_VIEWS = Rotation.from_euler("zx", [(5, -25), (35, -115)], degrees=True).as_matrix()


def picture_of(found: Reconstruction, name: str) -> bytes:
    """A PNG file. The places that the message names are ringed."""
    mesh, places = _in_space(found)
    with styled():
        figure = Figure(figsize=(9, 5.4), dpi=170)
        figure.text(0.03, 0.935, shortened(printable(name), 45), size=14, weight="bold")
        verdict, colour = ("Trusted", _TRUSTED) if found.trusted else ("Not trusted", ALARM)
        figure.text(0.97, 0.935, verdict, size=14, weight="bold", color=colour, ha="right")
        seen = ["a section"] * (found.d == 3) + [f"projected from R^{found.n}"] * (found.n > 3)
        figure.text(0.03, 0.89, "  ·  ".join(found.facts() + seen), size=9, color=MUTED)
        figure.text(0.03, 0.03, textwrap.fill(found.message, 145, max_lines=3), size=8)
        for left, view in zip((0.02, 0.51), _VIEWS, strict=True):
            axes = figure.add_axes((left, 0.13, 0.47, 0.73))
            _paint(axes, mesh._replace(vertices=mesh.vertices @ view.T), places @ view.T)
        return exported(figure, ["png"])["png"]


def _in_space(found: Reconstruction) -> tuple[Mesh, Floats]:
    """The estimate and its doubtful places along its three widest axes, in the unit ball."""
    assert found.estimate is not None
    vertices, simplices = found.estimate.vertices, found.estimate.simplices
    if simplices is None or simplices.shape[1] > 4:
        simplices = np.arange(len(vertices))[:, None]
    axes = principal_axes(vertices)
    axes[0] *= np.linalg.slogdet(axes)[0]  # a mirror would show the wrong knot
    points = (np.vstack([vertices, *found.places]) - vertices.mean(axis=0)) @ axes[:4].T
    points = np.pad(points, ((0, 0), (0, 4 - points.shape[1])))
    points /= np.linalg.norm(points[:, :3], axis=1).max() or 1
    mesh = Mesh(points[: len(vertices), :3], simplices)
    if simplices.shape[1] == 4:
        heights = points[: len(vertices), 3]
        mesh = section(mesh, heights - np.median(heights))[0]
    return coarsened(mesh, MOST_SIMPLICES)[0], points[len(vertices) :, :3]


def _paint(axes: Axes, mesh: Mesh, places: Floats) -> None:
    if mesh.simplices.shape[1] == 1:
        paint_dots(axes, mesh.vertices, np.tile(_COLOUR, (len(mesh.vertices), 1)))
    elif len(mesh.simplices):
        paint(axes, faces_of(mesh, _COLOUR, TUBE, outlined=len(mesh.simplices) < MOST_OUTLINED))
    axes.plot(places[:, 0], places[:, 1], "o", ms=16, mfc="none", mec=ALARM, mew=1.8)
    axes.set(xlim=(-1.05, 1.05), ylim=(-1.05, 1.05), aspect="equal")
    axes.set_axis_off()
