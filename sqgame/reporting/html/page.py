"""report.html: one file that needs nothing else."""

import re
from collections.abc import Sequence
from importlib import metadata, resources

import jinja2
from markupsafe import Markup

from .. import text
from ..contents import Contents
from ..figures.style import ALARM, ERROR_COLOURS
from ..stats.rates import Tally
from ..stats.rows import Row, by
from .defeats import defeat_groups
from .gallery import Views, gallery

# 3D views get what the figures and losses leave of this. With plotly's 5 MB that is under 15 MB.
CONTENT_BYTES = 8_500_000
# Nobody reads a longer table on a page. Its files hold every line.
TABLE_LINES = 500


def page(
    name: str,
    rows: Sequence[Row],
    planned: int,
    swept: Sequence[str],
    views: Views,
    contents: Contents,
) -> str:
    """The page's HTML. Everything that is not marked as markup here is escaped."""
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(_asset),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"whole": text.whole, "counted": text.counted}
    tally = Tally.of(rows)
    losses = environment.get_template("losses.jinja").render(
        groups=defeat_groups(rows, swept), tally=tally
    )
    drawings = {n: _inline(n, plate.files["svg"]) for n, plate in contents.figures.items()}
    room = CONTENT_BYTES - sum(len(text.encoded(part)) for part in (losses, *drawings.values()))
    best = contents.ranked[0].learner if contents.ranked else ""
    shown = gallery(rows, views, swept, best, room)
    return environment.get_template("page.jinja").render(
        name=name,
        version=metadata.version("sqgame"),
        played=len(rows),
        planned=planned,
        tally=tally,
        count={key: len(by(rows, key)) for key in ("learner", "adversary", "scenario", "seed")},
        contents=contents,
        drawings=drawings,
        table_lines=TABLE_LINES,
        sweeps=[n for n in contents.figures if n.startswith("sweep-")],
        losses=Markup(losses),
        viewer={"views": shown, "colours": ERROR_COLOURS, "alarm": ALARM},
        style=Markup(_asset("page.css")),
        scripts=[Markup(_plotly()), Markup(_asset("viewer.js"))] if shown else [],
    )


def _asset(name: str) -> str:
    return (resources.files(__package__) / name).read_text(encoding="utf-8")


def _plotly() -> str:
    from plotly.offline import get_plotlyjs

    return get_plotlyjs()


def _inline(name: str, svg: bytes) -> Markup:
    """An SVG file as an element, with ids that no other figure on the page has."""
    source = svg.decode()

    def renamed(tag: re.Match[str]) -> str:
        return re.sub(r'( id="|href="#|url\(#)', rf"\1{name}-", tag[0])

    # matplotlib escapes < and > in text, so this touches tags alone.
    return Markup(re.sub(r"<[^>]*>", renamed, source[source.index("<svg") :]))
