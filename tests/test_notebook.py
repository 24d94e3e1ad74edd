"""Runs cells in a real Jupyter kernel that has no ipywidgets."""

from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_notebook

CELLS = [
    "import sys, sqgame; sys.modules['ipywidgets'] = None",
    "sqgame.tournament(learners='naive', adversaries='exact', shape='circle', seeds=2, jobs=1)",
    "sqgame.play('circle', 'naive', progress=True)",
]


def test_bars_show_with_no_widgets_and_no_warning(tmp_path):
    notebook = new_notebook(cells=list(map(new_code_cell, CELLS)))
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    _, (bar, standings), (cleared, verdict) = (cell.outputs for cell in notebook.cells)
    assert "2/2" in bar.data["text/html"] and "Learner" in standings.data["text/plain"]
    assert "<td>2/2</td>" in standings.data["text/html"] and "<img" in standings.data["text/html"]
    assert cleared.data == {"text/plain": ""} and verdict.data["text/plain"].startswith("WIN")
