"""The checks, on estimates that are wrong in known ways."""

import clouds
import numpy as np
import pytest
from scipy.spatial import ConvexHull

import sqgame
from sqgame.oracles import Private, Sample
from sqgame.oracles.running import drive
from sqgame.reconstruction.trust import Precision, examine

POINTS = clouds.sphere(20_000, np.random.default_rng(0))
VERTICES = clouds.sphere(1500, np.random.default_rng(1))
TRIANGLES = ConvexHull(VERTICES).simplices


def exactly(points, eps=None, triangles=TRIANGLES):
    return drive(examine(VERTICES, triangles, 2, eps, Precision(len(points))), Sample(points))


def privately(points):
    oracle = Private(points, 2, 1e-6, budget=1)
    return drive(
        examine(VERTICES, TRIANGLES, 2, None, Precision(oracle.size, oracle.noise, 0.9)), oracle
    )


@pytest.mark.parametrize("judged", [exactly, privately])
def test_a_lost_part_and_a_bare_part_are_measured_and_placed(judged):
    assert not judged(POINTS).doubts

    verdict = judged(np.vstack([POINTS, POINTS[:600] / 20 + [2, 0, 0]]))
    (doubt,) = verdict.doubts
    assert verdict.unexplained == pytest.approx(600 / 20_600, abs=0.02)
    assert "farther than" in doubt.why and doubt.where[0] > 0.9

    verdict = judged(POINTS[POINTS[:, 2] < 0.5])
    (doubt,) = verdict.doubts
    assert 0.1 < verdict.bare < 0.3  # the cap is a quarter of the sphere
    assert "no data near" in doubt.why and doubt.where[2] > 0.4


def test_a_given_eps_is_kept_and_distances_are_to_the_faces():
    hull = ConvexHull(VERTICES)
    inside = 0.9 * POINTS[:2000] * np.linspace(0.9, 1.05, 2000)[:, None]
    depths = -(inside @ hull.equations[:, :3].T + hull.equations[:, 3]).max(axis=1)
    verdict = exactly(inside, eps=0.1)
    assert (verdict.eps, verdict.unexplained) == (0.1, pytest.approx(np.mean(depths > 0.1)))


def test_eps_widens_for_noise_but_not_for_a_solid():
    rng = np.random.default_rng(2)
    noisy = exactly(clouds.spoilt(POINTS[:4000], rng, noise=0.1))
    assert not noisy.doubts and 0.25 < noisy.eps < 0.35
    assert exactly(clouds.solid_ball(4000, rng)).unexplained > 0.5


def test_a_fin_is_no_manifold():
    a, b, _ = TRIANGLES[0]
    fin = [a, b, np.argsort(np.linalg.norm(VERTICES - VERTICES[a], axis=1))[14]]
    assert "branches" in exactly(POINTS[:4000], triangles=np.vstack([TRIANGLES, fin])).doubts[0].why


def test_a_learner_that_gives_up_is_quoted():
    class Quitter(sqgame.Learner):
        def play(self, rules, rng):
            return self.resign("No luck.")

    found = sqgame.reconstruct(POINTS[:300], 2, learner=Quitter)
    assert (found.trusted, found.estimate, found.message) == (False, None, "No luck.")
    assert sqgame.play("circle", Quitter).message == "No luck."
