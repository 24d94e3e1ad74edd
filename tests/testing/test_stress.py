import planted_faults
import pytest
from small_agents import Answering

import sqgame
from sqgame import BadInput

CURVES = {"d": 1, "model": "fixed-point"}


@pytest.mark.parametrize("name", ["propagation", "naive", "rescaled"])
def test_the_walking_learners_survive_a_short_search(name):
    found = sqgame.stress(name, examples=6, seed=1, **CURVES)
    assert not found.failed, found
    assert found.coverage["reason"] == {"within-eps": len(found.played)}
    assert 0 < found.closest.ratio <= 1 and "closest call" in repr(found)


def test_a_failure_is_shrunk_and_its_file_plays_it_alone(tmp_path):
    agent = f"{planted_faults.__file__}:ThreeDimensions"
    found = sqgame.stress(agent, out=tmp_path, ambient=[3, 4, 9], **CURVES)
    assert found.failed and found.failure.game["ambient"] > 3
    assert found.failure.game["shape"] == "sqgame.testing:blob[d=1]"
    assert sqgame.play(tmp_path / "counterexample.toml") == found.failure.result


def test_an_adversary_fails_by_fouling():
    found = sqgame.stress(Answering(lambda ask: ask.mean * 1.01), **CURVES)
    assert found.failure.result.reason == "adversary-foul"


def test_a_users_own_file_is_not_overwritten(tmp_path):
    (tmp_path / "counterexample.toml").write_text("shape = 'torus'")
    with pytest.raises(BadInput, match="not from an earlier search"):
        sqgame.stress("naive", out=tmp_path)
