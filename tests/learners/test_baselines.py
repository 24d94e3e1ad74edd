from dataclasses import replace

import numpy as np
import pytest
from learner_oracles import Round

import sqgame

BASELINES = ["grid", "lloyd"]


@pytest.mark.parametrize("learner", BASELINES)
@pytest.mark.parametrize(
    ("shape", "adversary", "keys", "betti"),
    [
        ("trefoil", "rounding", {"eps": 0.04, "density": 10, "model": "bounding-ball"}, [1, 1]),
        ("circle", "noise[kind=corners]", {"ambient": 16}, [1, 1]),
        ("sphere", "bias", {"eps": 0.5}, [1, 0, 1]),
    ],
)
def test_a_baseline_wins_with_the_right_topology(learner, shape, adversary, keys, betti):
    result = sqgame.play(shape, learner, adversary, **keys)
    assert (result.outcome, result.closed, result.betti) == ("win", True, betti)
    assert result.rounds < 20


@pytest.mark.parametrize("learner", BASELINES)
def test_a_baseline_recovers_a_circle_from_a_sample(learner):
    world = Round(1, 5)
    points = world.sample(4000)
    rules = world.rules(eps=0.05, tau=1e-4)
    found = sqgame.run(learner, lambda asked: [q.total(points) / 4000 for q in asked], rules)
    assert world.distance(found.vertices).max() < 0.05
    assert np.linalg.norm(points[:, None] - found.vertices, axis=2).min(axis=1).max() < 0.5


@pytest.mark.parametrize("learner", BASELINES)
@pytest.mark.parametrize(("d", "n"), [(1, 2), (1, 6), (2, 3)])
@pytest.mark.parametrize("junk", [0, 1, -1, None])
def test_useless_answers_end_the_play_without_a_crash(learner, d, n, junk):
    world = Round(d, n, radius=1.0)

    def answer(query):
        size = query.total(np.zeros((1, n))).size
        return world.rng.uniform(-1, 1, size) if junk is None else np.full(size, float(junk))

    rules = replace(world.rules(eps=0.5), start=None)
    found = sqgame.run(learner, lambda asked: list(map(answer, asked)), rules)
    assert found is None or len(found.vertices) < 2000
