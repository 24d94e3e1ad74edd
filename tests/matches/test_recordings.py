import json

import numpy as np
import pytest
from small_agents import Moments, Script

import sqgame
from sqgame import BadInput

LEARNER = """
import sqgame
class Mine(sqgame.Learner):
    def play(self, rules, rng):
        yield sqgame.Query(lambda x: x / 10, smooth=True)
        yield [sqgame.Query(lambda x, s=s: x / s, smooth=True, label="far") for s in (10, %s)]
"""


def test_a_saved_match_opens_whole_in_the_shapes_own_coordinates(tmp_path):
    result = sqgame.play("circle", seed=5, ambient=6, out=tmp_path)
    again = sqgame.load(tmp_path)
    assert again == result and len(again.transcript) == len(result.transcript)
    vertices = again.estimate.vertices
    assert np.hypot(*vertices[:, :2].T) == pytest.approx(2, abs=result.rules.eps)
    assert vertices.shape[1] == 6 and np.abs(vertices[:, 2:]).max() < result.rules.eps
    assert (tmp_path / "picture.png").read_bytes().startswith(b"\x89PNG")
    assert sqgame.replay(tmp_path).same


def test_a_new_match_leaves_nothing_of_the_old_and_all_of_the_users(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    sqgame.play("circle", out=tmp_path)
    sqgame.play("circle", Script(), out=tmp_path)
    assert not (tmp_path / "estimate.npz").exists() and (tmp_path / "notes.txt").exists()


def test_someone_elses_result_is_not_overwritten(tmp_path):
    (tmp_path / "result.json").write_text('{"accuracy": 0.9}')
    with pytest.raises(BadInput, match="would be overwritten"):
        sqgame.play("circle", out=tmp_path)
    assert json.loads((tmp_path / "result.json").read_text()) == {"accuracy": 0.9}


def test_replay_names_the_first_query_that_differs(tmp_path):
    source = tmp_path / "mine.py"
    source.write_text(LEARNER % 20)
    sqgame.play("circle", f"{source}:Mine", out=tmp_path / "out")
    source.write_text(LEARNER % 30)
    again = sqgame.replay(tmp_path / "out", learner=f"{source}:Mine")
    assert again.difference.startswith("query 2 ('far') of round 2")


def test_replay_notices_an_estimate_that_is_cut_moved_or_missing(tmp_path):
    sqgame.play("circle", eps=0.2, out=tmp_path)
    path, whole = tmp_path / "estimate.npz", sqgame.load(tmp_path).estimate
    content = path.read_bytes()
    for length in (0, 3, len(content) // 2, len(content) - 1):
        path.write_bytes(content[:length])
        with pytest.raises(BadInput, match=r"estimate\.npz is damaged"):
            sqgame.replay(tmp_path)
    for vertices, simplices in [
        (whole.vertices + 1e-4, whole.simplices),
        (whole.vertices[:-1], whole.simplices),
        (whole.vertices, whole.simplices[:-1]),
    ]:
        np.savez(path, vertices=vertices, simplices=simplices)
        assert "another estimate" in sqgame.replay(tmp_path).difference
    path.unlink()
    assert "is missing" in sqgame.replay(tmp_path).difference


def test_replay_needs_an_object_again_and_notices_another_estimate(tmp_path):
    sqgame.play("circle", Moments(), out=tmp_path)
    with pytest.raises(BadInput, match="Python object"):
        sqgame.replay(tmp_path)
    assert "`vertices` was 100" in sqgame.replay(tmp_path, learner=Moments(90)).difference


def test_a_newer_format_is_refused(tmp_path):
    (tmp_path / "result.json").write_text('{"format_version": 99}')
    with pytest.raises(BadInput, match="newer"):
        sqgame.load(tmp_path)


@pytest.mark.parametrize("damage", [{"match": {}}, {"rules": 3}, {"reason": "luck"}])
def test_a_damaged_record_is_refused(tmp_path, damage):
    record = sqgame.play("circle", Script()).as_dict()
    record["match"] = {"shape": "circle", "learner": "naive", "adversary": "exact", "keys": {}}
    (tmp_path / "result.json").write_text(json.dumps(record))
    assert sqgame.load(tmp_path).reason == "resigned"
    (tmp_path / "estimate.npz").write_bytes(b"PK\x03\x04")
    with pytest.raises(BadInput, match=r"estimate\.npz is damaged"):
        sqgame.load(tmp_path)
    (tmp_path / "result.json").write_text(json.dumps(record | damage))
    with pytest.raises(BadInput, match="damaged"):
        sqgame.replay(tmp_path)
