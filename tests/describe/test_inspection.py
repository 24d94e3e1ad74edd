import numpy as np
import pytest

import sqgame


def test_the_torus_is_described_by_its_closed_forms():
    found = sqgame.inspect("torus", ambient=5)
    assert (found.d, found.n, found.betti, found.refusal) == (2, 5, [1, 2, 1], None)
    assert (found.volume, found.diameter, found.true_reach) == pytest.approx((8 * np.pi**2, 6, 1))
    assert "Betti  1,2,1" in repr(found) and found.expected_seconds > 0


@pytest.mark.parametrize("learner", ["atlas", "rescaled"])
@pytest.mark.parametrize(("shape", "eps"), [("sphere", 0.06), ("trefoil", 1e-3)])
def test_the_expected_size_is_near_that_of_the_learners_match(learner, shape, eps):
    expected = sqgame.inspect(shape, learner, eps=eps).expected_vertices
    assert sqgame.play(shape, learner, eps=eps).vertices == pytest.approx(expected, rel=0.25)


def test_a_match_too_large_to_play_is_still_described():
    assert "--eps" in sqgame.inspect("sphere", eps=1e-5).refusal
    absurd = sqgame.inspect("circle", eps=1e-300)
    assert "--eps" in absurd.refusal and absurd.eps == 1e-300
