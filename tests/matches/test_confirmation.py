import textwrap

import numpy as np
import pytest
from small_agents import Moments

import sqgame
from sqgame.loading.agents import find_agent
from sqgame.loading.scenario import stream
from sqgame.matches.confirmation import blind_difference

PEEKING = """
import functools
import numpy as np
import sqgame

SEEN = []

@functools.cache
def cached():
    return []

class Peeking(sqgame.Learner):
    def __init__(self, where):
        self.where, self.kept = where, []

    def play(self, rules, rng):
        import sibling
        places = dict(closure=[], attribute=self.kept, globals=SEEN, cache=cached())
        places["sibling"] = sibling.SEEN
        store = places[self.where]

        def keep(x):
            store.append(x)
            return np.ones(len(x))

        yield sqgame.Query(keep)
        return sqgame.Estimate(np.concatenate(store) if store else np.zeros((1, rules.n)))
"""


@pytest.mark.parametrize("where", ["closure", "attribute", "globals", "cache", "sibling"])
def test_keeping_points_wins_nothing_however_often_it_is_tried(tmp_path, where):
    (tmp_path / "peeking.py").write_text(textwrap.dedent(PEEKING))
    (tmp_path / "sibling.py").write_text("SEEN = []")
    for _ in range(2):
        result = sqgame.play("circle", f"{tmp_path}/peeking.py:Peeking[where={where}]", eps=0.1)
        assert result.hausdorff[1] < 0.1, "the points were good enough to win"
        assert (result.outcome, result.reason) == ("loss", "foul")
        assert "keeps points" in result.message and "`rng`" in result.message


def test_an_object_that_keeps_points_in_an_outer_list_never_wins():
    kept = {}

    class Keeping(sqgame.Learner):
        def play(self, rules, rng):
            yield sqgame.Query(lambda x: kept.setdefault(x.tobytes(), x)[:, 0] * 0)
            return sqgame.Estimate(np.concatenate([*kept.values()]))

    assert [sqgame.play("circle", Keeping(), eps=0.1).reason for _ in range(2)] == ["foul"] * 2


@pytest.mark.parametrize(("own_randomness", "reason"), [(True, "foul"), (False, "within-eps")])
def test_randomness_must_come_from_rng(own_randomness, reason):
    class Jittering(Moments):
        def play(self, rules, rng):
            estimate = yield from super().play(rules, rng)
            source = np.random.default_rng() if own_randomness else rng
            estimate.vertices += source.normal(0, 1e-4, estimate.vertices.shape)
            return estimate

    assert sqgame.play("circle", Jittering()).reason == reason


@pytest.mark.parametrize("model", ["fixed-point", "bounding-ball"])
@pytest.mark.parametrize(
    "name", ["propagation", "naive", "rescaled", "sphere-fit", "grid", "lloyd"]
)
def test_the_built_in_learners_repeat_themselves_blind(name, model):
    result = sqgame.play("circle", name, seed=3, ambient=20, model=model)
    agent = find_agent(name, "learner")

    def difference(seed):
        rng = stream(seed, "learner", agent.class_name)
        estimate = result.estimate if seed == 3 else sqgame.Estimate(result.estimate.vertices + 1)
        return blind_difference(agent.fresh(), result.rules, rng, result.transcript, estimate)

    assert difference(3) is None
    assert difference(4) is not None
