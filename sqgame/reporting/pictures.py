"""The picture of one match: the truth beside the estimate, which is coloured by its error."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize, to_rgb
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke
from scipy.spatial.transform import Rotation

from ..game.result import Result
from ..geometry import Floats
from . import text
from .meshes import Mesh
from .painting import paint
from .scenes import SHOWN_NOTES, Scene, scene_of
from .style import ALARM, ERROR_MAP, INK, MUTED, exported, label, styled

# At the picture's size, a finer triangle would be only a few pixels across.
SIMPLICES = 24_000
SIZE = (9.0, 5.2)  # inches
DPI = 170

_TRUTH = np.array(to_rgb("#b9c7d8"))
_GHOST = np.array(to_rgb("#dfe4ea"))
_WON = "#17805a"
# Dots mark a curve's vertices while they stand well apart.
_DOTS_UP_TO = 250


class Picture(Figure):
    """A figure that a notebook shows though pyplot has never heard of it."""

    def _repr_png_(self) -> bytes:
        with styled():
            return exported(self, ["png"])["png"]


def picture(result: Result) -> Figure:
    """The truth and the estimate, with the point where they are farthest apart marked."""
    with styled():
        figure = Picture(figsize=SIZE, dpi=DPI)
        _headline(figure, result)
        if result.world is None:
            figure.text(0.5, 0.45, "This match left nothing to draw.", ha="center", color=MUTED)
        else:
            _panels(figure, scene_of(result, result.world, SIMPLICES, SIMPLICES), result)
    return figure


def _headline(figure: Figure, result: Result) -> None:
    rules = result.rules
    names = f"{label(result.learner, 28)} against {label(result.adversary, 28)}"
    verdict = "Win" if result.outcome == "win" else f"{result.outcome.title()}: {result.reason}"
    colour = {"win": _WON, "loss": ALARM, "void": MUTED}[result.outcome]
    facts = [
        f"d = {rules.d}, n = {rules.n}, τ = {rules.tau:.3g}, ε = {rules.eps:.3g}",
        f"{text.counted(result.queries, 'query', 'queries')} in "
        f"{text.counted(result.rounds, 'round', 'rounds')}",
    ]
    figure.text(0.03, 0.935, label(result.scenario), size=14, weight="bold")
    figure.text(0.03, 0.89, names, size=9.5)
    figure.text(0.97, 0.935, verdict, size=14, weight="bold", color=colour, ha="right")
    figure.text(0.97, 0.89, "  ·  ".join(facts), size=8.5, color=MUTED, ha="right")


def _panels(figure: Figure, scene: Scene, result: Result) -> None:
    camera = _camera(scene.truth)
    truth = Mesh(scene.truth.vertices @ camera, scene.truth.simplices)
    left, right = (figure.add_axes((x, 0.15, 0.47, 0.7)) for x in (0.02, 0.51))
    width = _strand_width(truth, result)
    paint(left, truth, _TRUTH, width, outlined=False)
    facts = [f"reach {result.true_reach:.3g}", SHOWN_NOTES[scene.shown]]
    _caption(figure, 0.255, "Truth", facts)
    in_sight = [truth.vertices]
    if scene.estimate is None:
        right.text(0.5, 0.5, "No estimate", ha="center", color=MUTED, transform=right.transAxes)
    else:
        mesh = Mesh(scene.estimate.mesh.vertices @ camera, scene.estimate.mesh.simplices)
        if result.rules.d == 1:
            paint(right, truth, _GHOST, width / 3, outlined=False)
        paint(right, mesh, ERROR_MAP(scene.estimate.errors)[:, :3], width, outlined=True)
        if mesh.simplices.shape[1] == 2 and len(mesh.vertices) <= _DOTS_UP_TO:
            right.scatter(*mesh.vertices.T[:2], s=(0.4 * width) ** 2, c="w", lw=0, zorder=3)
        _caption(figure, 0.745, "Estimate", _estimate_facts(result, scene.estimate.coarse))
        _colour_bar(figure)
        in_sight.append(mesh.vertices)
    if scene.worst is not None and result.hausdorff is not None:
        _mark_worst(right, scene.worst @ camera, result.hausdorff[1] / result.rules.eps)
    points = np.concatenate(in_sight)[:, :2]
    for axes in (left, right):
        axes.set_aspect("equal")
        axes.set_xlim(points[:, 0].min() - 0.08, points[:, 0].max() + 0.08)
        axes.set_ylim(points[:, 1].min() - 0.08, points[:, 1].max() + 0.08)
        axes.set_axis_off()


def _camera(truth: Mesh) -> Floats:
    """The (3, 3) turn to the viewer's axes: a surface from above and aside, a curve face on."""
    tilt = 48 if truth.simplices.shape[1] == 3 else 12 if truth.vertices[:, 2].any() else 0
    return Rotation.from_euler("zx", [tilt / 3, -tilt], degrees=True).as_matrix().T


def _strand_width(truth: Mesh, result: Result) -> float:
    """In points: thin enough that strands two reaches apart do not touch."""
    assert result.world is not None
    return float(np.clip(300 * result.true_reach / result.world.diameter, 1.6, 7))


def _estimate_facts(result: Result, coarse: bool) -> list[str]:
    return [
        text.counted(result.vertices or 0, "vertex", "vertices"),
        "drawn coarser" if coarse else "",
        "closed" if result.closed else "",
        f"Betti numbers {', '.join(map(str, result.betti))}" if result.betti else "",
    ]


def _caption(figure: Figure, x: float, title: str, facts: list[str]) -> None:
    figure.text(x, 0.115, title, size=10.5, weight="bold", ha="center")
    figure.text(x, 0.08, "  ·  ".join(filter(None, facts)), size=8.5, color=MUTED, ha="center")


def _colour_bar(figure: Figure) -> None:
    axes = figure.add_axes((0.67, 0.04, 0.24, 0.016))
    scale = ScalarMappable(Normalize(0, 1), ERROR_MAP)
    bar = figure.colorbar(scale, axes, orientation="horizontal", extend="max", extendfrac=0.06)
    bar.set_ticks([0, 0.5, 1], labels=["0", "ε/2", "ε"], size=7.5)
    axes.tick_params(length=0, pad=2)
    axes.spines[:].set_visible(False)
    figure.text(0.66, 0.047, "distance to truth", size=7.5, color=MUTED, ha="right", va="center")


def _mark_worst(axes: Axes, point: Floats, ratio: float) -> None:
    x, y, depth = point
    halo = [withStroke(linewidth=3, foreground="white")]
    axes.plot(x, y, "o", ms=11, mfc="none", mec=INK, mew=1.2, path_effects=halo, clip_on=False)
    # The note goes toward the middle, where it cannot leave the picture.
    axes.annotate(
        f"worst: {text.significant(ratio)} ε",
        (x, y),
        xytext=(-math.copysign(11, x), 0),
        textcoords="offset points",
        ha="right" if x > 0 else "left",
        va="center",
        size=8,
        bbox={"boxstyle": "round,pad=0.25", "fc": "white", "ec": "none", "alpha": 0.9},
        annotation_clip=False,
    )
