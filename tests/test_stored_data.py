"""Files that earlier releases wrote, which every later one must open whole."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import sqgame

RELEASES = sorted((Path(__file__).parent / "stored").iterdir())


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def stored(request, tmp_path):
    return Path(shutil.copytree(request.param, tmp_path / "stored"))


def test_a_saved_match_opens(stored):
    result = sqgame.load(stored / "match")
    record = json.loads((stored / "match" / "result.json").read_text())
    del record["match"]
    assert result.as_dict() == record
    assert sum(np.size(entry.answer) for entry in result.transcript) == record["queries"]
    assert len(result.estimate.vertices) == record["vertices"]


def test_a_tournaments_store_gives_the_same_rows(stored):
    table = stored / "tournament" / "results.csv"
    before = pd.read_csv(table)
    table.unlink()
    assert 'id="view-choice"' in sqgame.report(stored / "tournament").read_text(encoding="utf-8")
    assert pd.read_csv(stored / "tournament" / "tables" / "standings.csv").score.gt(0).all()
    after = pd.read_csv(table)
    pd.testing.assert_frame_equal(after.iloc[:, : before.shape[1]], before)
