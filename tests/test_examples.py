from pathlib import Path

import sqgame

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"


def test_the_example_learner_beats_the_example_adversary_on_the_example_shape():
    result = sqgame.play(EXAMPLES / "my_scenario.toml")
    assert (result.outcome, result.closed, result.betti) == ("win", True, [1, 1])


def test_the_grid_wins_the_circle_with_a_point_set():
    result = sqgame.play("circle", f"{EXAMPLES}/grid.py:Grid", eps=0.1, tau=1e-4)
    assert result.outcome == "win" and result.estimate.simplices is None
