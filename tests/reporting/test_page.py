import base64
import io
import shutil
from dataclasses import replace
from fnmatch import fnmatch
from functools import partial
from html import escape

import pandas as pd
import pytest
from matplotlib.image import imread
from report_rows import HOSTILE, drawn_result, html_of, record, row, season

import sqgame
from sqgame.reporting.contents import contents_of
from sqgame.reporting.figures.style import exported
from sqgame.reporting.files import REPORT_FILES, check_room_for_report, replace_exports
from sqgame.reporting.html.page import page
from sqgame.reporting.scene3d.views import view_of
from sqgame.tournaments.rows import COLUMNS, Played
from sqgame.tournaments.store import open_store

QUIET_CHROMIUM = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]


@pytest.fixture
def svg_only(monkeypatch):
    """The page needs no PDF, which takes nearly half the time."""
    monkeypatch.setattr("sqgame.reporting.contents.exported", partial(exported, formats=["svg"]))


def stored(folder, rows, missing=0):
    with open_store(folder) as store:
        store.plan("trial", (), [(str(i), {}) for i in range(len(rows) + missing)])
        store.save({str(i): Played(fields) for i, fields in enumerate(rows)})


def test_an_interrupted_run_is_reported_beside_the_users_own_files(tmp_path):
    stored(tmp_path, record("=1+1", "wwlv"), missing=3)
    (tmp_path / "figures").mkdir()
    (tmp_path / "figures" / "mine.svg").write_text("mine")
    check_room_for_report(tmp_path)
    html = sqgame.report(str(tmp_path)).read_text(encoding="utf-8")
    assert "4 of 7 matches played, 3 missing" in html
    assert "sqgame play circle --seed 2" in html and "sqgame play circle --seed 1" not in html
    results = pd.read_csv(tmp_path / "results.csv")
    assert list(results.outcome) == ["win", "win", "loss", "void"]
    assert set(results.learner) == {"'=1+1"}
    assert (tmp_path / "figures" / "win-matrix.pdf").read_bytes().startswith(b"%PDF")
    assert "2/3" in (tmp_path / "tables" / "standings.tex").read_text(encoding="utf-8")
    assert (tmp_path / "figures" / "mine.svg").read_text() == "mine"
    check_room_for_report(tmp_path)


def test_a_run_with_no_rows_has_a_page_and_a_header(tmp_path):
    stored(tmp_path, [], missing=5)
    assert "No match has been played" in sqgame.report(tmp_path).read_text(encoding="utf-8")
    assert tuple(pd.read_csv(tmp_path / "results.csv").columns) == COLUMNS


def test_a_file_in_the_way_is_named_and_kept(tmp_path):
    (tmp_path / "tables").write_text("mine")
    with pytest.raises(sqgame.BadInput, match="tables"):
        replace_exports(tmp_path, {"tables/a.csv": b""})
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_stale_exports_go_unless_the_user_has_changed_them(tmp_path):
    replace_exports(tmp_path, {f"tables/{name}": b"old" for name in ("kept", "stale", "edited")})
    (tmp_path / "tables" / "edited").write_bytes(b"mine")
    (tmp_path / "tables" / "copy").write_bytes(b"old")
    replace_exports(tmp_path, {"tables/kept": b"new"})
    left = {path.name: path.read_bytes() for path in (tmp_path / "tables").iterdir()}
    assert left == {"kept": b"new", "edited": b"mine", "copy": b"old"}


def test_non_strict_matches_change_no_main_figure_or_table(svg_only):
    strict = record("a", "ll") + record("b", "lv")
    loose = record("a", "ww", adversary="gaussian", strict=False)
    alone, both = (contents_of(rows, ()).exports() for rows in (strict, strict + loose))
    assert {name for name in alone if alone[name] != both[name]} == set()
    assert all("non-strict" in name for name in both.keys() - alone.keys())
    assert b"gaussian" in both["tables/non-strict-win-matrix.csv"]


@pytest.mark.filterwarnings("error")
def test_a_run_of_voids_against_a_non_strict_adversary_says_both(svg_only):
    rows = [row(reason="undecided", strict=False, budget=b, floor=None) for b in (None, 0, 5)]
    html = html_of(rows, ["budget"])
    assert "Only non-strict adversaries played" in html and "No match was decided" in html


def test_a_sweep_of_thousands_of_values_makes_a_small_page_and_a_whole_table(svg_only):
    rows = [row(eps=0.1 + i / 1e4) for i in range(3000)]
    contents = contents_of(rows, ["eps"])
    assert len(contents.tables["cases"].lines) == 3000
    assert len(page("trial", rows, 3000, ["eps"], {}, contents)) < 500_000


def test_ten_thousand_losses_are_all_listed_in_under_15_mb(svg_only):
    view = view_of(drawn_result("torus", 15_000))
    command = "sqgame play torus --learner '/a/long/path/" + "to/" * 40 + "mine.py:Mine' --seed {} "
    traceback = 'Traceback:\n  File "<mine>", line 1\n' * 50 + "ValueError: {}"
    rows = [row(seed=seed, reason="too-far") for seed in range(24)] + [
        row(seed=seed, reason="crash", message=traceback.format(seed), command=command.format(seed))
        for seed in range(24, 10_000)
    ]
    html = html_of(rows, views=dict.fromkeys(range(24), view))
    assert len(html.encode()) < 15e6
    assert html.count("<code>sqgame play") == 10_000 and "ValueError: 9999" in html
    assert 'id="view-choice"' in html


@pytest.fixture
def tab():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("there is no chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET_CHROMIUM)
        opened = browser.new_page(viewport={"width": 800, "height": 700})
        opened.set_default_timeout(120_000)
        yield opened
        browser.close()


def coloured_share(tab):
    """How much of the 3D canvas is in colour, once plotly has drawn it."""
    url = tab.evaluate("document.querySelector('#view')._fullLayout.scene._scene.toImage('png')")
    picture = imread(io.BytesIO(base64.b64decode(url.partition(",")[2])))[:, :, :3]
    return (picture.max(axis=2) - picture.min(axis=2) > 0.15).mean()


def test_the_page_draws_everything_offline_and_names_stay_text(tab, tmp_path, svg_only):
    rows = season(HOSTILE, scenarios=["</script><img src=x>"], seeds=1)
    rows.append(row(HOSTILE[0], seed=9, reason="crash", message="<b>\n<img src=y>", scenario="<i>"))
    cloud = drawn_result("circle", 300)
    cloud = replace(cloud, estimate=sqgame.Estimate(cloud.estimate.vertices))
    results = [drawn_result("sphere", 3000), drawn_result("trefoil", 300), cloud]
    views = dict(enumerate(map(view_of, results)))
    path = tmp_path / "report.html"
    contents = contents_of(rows, ["ambient"])
    html = page(HOSTILE[0], rows, len(rows), ["ambient"], views, contents)
    path.write_text(html, encoding="utf-8")
    assert all(any(fnmatch(name, known) for known in REPORT_FILES) for name in contents.exports())

    errors, requests = [], []
    tab.on("console", lambda message: message.type == "error" and errors.append(message.text))
    tab.on("pageerror", lambda error: errors.append(error))
    tab.on("request", lambda request: requests.append(request.url))
    tab.goto(path.as_uri())

    drawings = tab.locator("figure svg").all()
    assert len(drawings) == 7
    for drawing in drawings:
        assert drawing.bounding_box()["height"] > 50 and drawing.locator("path").count() > 5
    assert tab.locator("img").count() == 0 and tab.locator("script").count() == 3
    for place in ("#table-standings td", "#figure-win-matrix text", "#figure-sweep-ambient text"):
        assert set(HOSTILE) <= {cell.strip() for cell in tab.locator(place).all_text_contents()}
    assert escape(HOSTILE[0]) in tab.inner_html("#losses")

    whole = coloured_share(tab)
    tab.fill("#view-round", "6")
    assert 0 < coloured_share(tab) < whole / 2
    last = tab.get_attribute("#view-round", "max")
    tab.fill("#view-round", str(int(last) - 2))
    tab.click("#view-play")
    tab.get_by_text(f"round {last} of {last}").wait_for()
    tab.check("#view-truth")
    for index in (1, 2):
        tab.select_option("#view-choice", index=index)
        assert 0.002 < coloured_share(tab) < whole / 2
    assert tab.is_hidden("#view-growth")
    assert (errors, requests) == ([], [path.as_uri()])
