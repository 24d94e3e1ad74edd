import csv
import io
import shutil
import subprocess

import pandas as pd
import pytest
from report_rows import HOSTILE, record, row

from sqgame.reporting import text
from sqgame.reporting.tables import standings, standings_table


def test_csv_disarms_formulas_and_leaves_numbers_alone():
    values = ["=1+1", " @x", "-a", "+b", "\t=c", 'a,"b"\n=c', -1.5, 1e-9, None, True]
    written = text.csv_text(list("abcdefghij"), [values])
    _, cells = csv.reader(io.StringIO(written))
    assert cells[:6] == ["'=1+1", "' @x", "'-a", "'+b", "'\t=c", 'a,"b"\n=c']
    loaded = pd.read_csv(io.StringIO(written)).iloc[0]
    assert (loaded["g"], loaded["h"], pd.isna(loaded["i"]), loaded["j"]) == (-1.5, 1e-9, 1, 1)


def test_a_tables_csv_holds_unrounded_numbers_and_blanks():
    table = standings_table(record("a", "wll") + record("b", "v"))
    first, second = csv.DictReader(io.StringIO(table.csv()))
    assert float(first["win_rate"]) == 1 / 3
    assert (second["voids"], second["win_rate"], second["win_rate_low"]) == ("1", "", "")


def test_latex_escapes_what_it_would_obey():
    assert text.latex("a_b&c%") == r"a\_b\&c\%"
    assert text.latex(r"\input{$x}") == r"\textbackslash{}input\{\$x\}"
    assert text.latex("[1]\n") == r"{[}1]\textbackslash{}n"


@pytest.mark.skipif(not all(map(shutil.which, ["pdflatex", "pdftotext"])), reason="no LaTeX")
def test_latex_prints_names_as_they_were_given(tmp_path):
    names = ["<script>x</script>", "=1+1", "b&c%", "$x$", "[b]x[/b]", "*a--b#"]
    table = standings_table([row(name) for name in [*names, *HOSTILE, "ε~τ^"]]).latex()
    preamble = r"\documentclass{article}\usepackage{booktabs}\begin{document}\tiny"
    (tmp_path / "t.tex").write_text(f"{preamble}\n{table}\\end{{document}}")
    for command in (["pdflatex", "-halt-on-error", "t.tex"], ["pdftotext", "t.pdf"]):
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, timeout=60)
    printed = (tmp_path / "t.txt").read_text(encoding="utf-8").replace(" ", "")
    assert [name for name in names if name not in printed] == []


def test_the_standings_keep_non_strict_adversaries_apart():
    shown = standings(record("a", "ww") + record("a", "lll", adversary="gaussian", strict=False))
    strict, loose = shown.split("non-strict")
    assert "2/2" in strict and "0/3" in loose
    assert standings([]) == "No match has been played."


def test_the_standings_send_no_control_character_to_the_terminal():
    shown = standings([row("\x1b[2Jx\ny"), row("[bold]z")])
    assert r"\x1b[2Jx\ny" in shown and "[bold]z" in shown
    assert all(line.isprintable() for line in shown.split("\n"))


def test_a_percentage_never_rounds_to_none_or_all():
    shares = (0, 0.0004, 0.5, 0.996, 0.9999, 1)
    assert list(map(text.percent, shares)) == ["0%", "0.04%", "50%", "99.6%", "99.99%", "100%"]
