"""From a tournament's store to the files that people read."""

from os import PathLike
from pathlib import Path

from ..game.result import SCALARS
from ..reporting import text
from ..reporting.contents import contents_of
from ..reporting.files import replace_exports, write_atomically
from ..reporting.page import page
from .store import read_run

# With no row to take them from, results.csv still has these columns.
_BARE_COLUMNS = ("scenario", "learner", "adversary", "seed", *SCALARS)


def report(folder: str | PathLike[str]) -> Path:
    """Write results.csv, report.html, figures/ and tables/ for the matches played so far.

    Returns the path of report.html. Raises BadInput if `folder` holds no tournament.
    """
    folder = Path(folder)
    run = read_run(folder)
    columns = list(run.rows[0] if run.rows else _BARE_COLUMNS)
    lines = ([row[column] for column in columns] for row in run.rows)
    write_atomically(folder / "results.csv", text.encoded(text.csv_text(columns, lines)))
    contents = contents_of(run.rows, run.swept)
    replace_exports(folder, contents.exports())
    path = folder / "report.html"
    html = page(run.name, run.rows, run.planned, run.swept, run.views, contents)
    write_atomically(path, text.encoded(html))
    return path
