from functools import reduce
from itertools import product

import numpy as np
import pytest
from learner_oracles import Round, drive, tilt, width

from sqgame.learners import project, tangent
from sqgame.learners.estimators.low_rank import solve_fast, solve_with_cvxpy
from sqgame.learners.estimators.pauli import PauliSample
from sqgame.learners.estimators.scales import projection_radius
from sqgame.learners.estimators.tangents import EntrySensor, PauliSensor

SIGMAS = [
    np.array(m) for m in ([[0, 1], [1, 0]], [[0, -1j], [1j, 0]], [[1, 0], [0, -1]], np.eye(2))
]


def matrix_of(spectrum):
    values, vectors = spectrum
    return (vectors * values) @ vectors.T


def test_a_complete_sample_is_the_real_kronecker_products_up_to_sign():
    rng = np.random.default_rng(0)
    vector = rng.normal(size=8)
    paulis = [reduce(np.kron, factors) for factors in product(SIGMAS, repeat=3)]
    forms = [vector @ pauli.real @ vector for pauli in paulis if not pauli.imag.any()]
    found = PauliSample(8, 64, rng).forms(vector[None])[0]
    assert np.allclose(np.sort(np.abs(found)), np.sort(np.abs(forms)))


def test_the_forms_the_operator_its_matrix_and_its_adjoint_agree():
    rng = np.random.default_rng(1)
    sample, vector, weights = PauliSample(16, 50, rng), rng.normal(size=16), rng.normal(size=50)
    matrix = np.outer(vector, vector)
    assert np.allclose(sample.apply(matrix), sample.scale * sample.forms(vector[None])[0])
    assert np.allclose(sample.apply(matrix), sample.as_matrix() @ matrix.ravel())
    assert np.allclose(sample.adjoint(weights).ravel(), weights @ sample.as_matrix())


@pytest.mark.parametrize(("k", "q", "d"), [(8, 64, 2), (16, 100, 1), (32, 256, 1)])
@pytest.mark.parametrize("noise", [0.01, 0.2])
def test_the_fast_solver_finds_the_minimiser_that_cvxpy_does(k, q, d, noise):
    rng = np.random.default_rng(k)
    sample = PauliSample(k, q, rng)
    axes = np.linalg.qr(rng.normal(size=(k, d + 1))).Q
    errors = rng.normal(size=sample.q)
    measurements = sample.apply(matrix_of(([1] * d + [0.05], axes)))
    measurements += 0.8 * noise * errors / np.linalg.norm(errors)
    fast = matrix_of(solve_fast(sample, measurements, noise))
    reference = matrix_of(solve_with_cvxpy(sample, measurements, noise))
    assert np.linalg.norm(fast - reference) < 0.1 * noise
    assert np.linalg.norm(sample.apply(fast) - measurements) == pytest.approx(noise, rel=0.02)


@pytest.mark.parametrize(("d", "n"), [(1, 2), (2, 3), (2, 16), (1, 24), (2, 32), (2, 64)])
def test_both_sensors_find_the_tangent_against_the_worst_errors(d, n):
    world = Round(d, n)
    rules = world.rules(eps=0.01)
    for sensor in (None, EntrySensor(n, d)):
        routine = tangent(rules.start, rules, sensor=sensor)
        found, _ = drive(routine, world.corners(rules.tau))
        assert np.allclose(found @ found.T, np.eye(d))
        assert tilt(found, world.tangent(rules.start)) < 0.08


def test_pauli_queries_grow_as_n_and_entry_queries_as_its_square():
    def queries(sensor, n):
        return width(next(tangent(np.zeros(n), Round(2, n).rules(0.01), sensor=sensor)), n)[0]

    rng = np.random.default_rng(0)
    assert [queries(EntrySensor(n, 2), n) for n in (3, 32, 64)] == [18, 2048, 8192]
    assert [queries(PauliSensor(n, 2, rng), n) for n in (32, 64, 128)] == [1056, 2048, 4096]


@pytest.mark.parametrize(("d", "n"), [(1, 2), (2, 3), (2, 40)])
def test_a_projection_lands_within_its_bias_and_noise(d, n):
    world = Round(d, n)
    rules = world.rules(eps=0.01)
    off = world.axes[0] * projection_radius(rules) / 3
    found, _ = drive(project(off, rules), world.corners(rules.tau))
    assert np.linalg.norm(found - world.foot(off)) < rules.eps / 2 < np.linalg.norm(off) / 4


def test_a_projection_from_an_empty_ball_is_none():
    world = Round(2, 3)
    rules = world.rules(eps=0.01)
    assert drive(project(world.axes[0], rules), lambda q: world.mean(q) + rules.tau)[0] is None


@pytest.mark.parametrize("junk", [0.0, 1.0, None])
def test_useless_answers_still_give_orthonormal_rows(junk):
    rng = np.random.default_rng(0)
    sensor = PauliSensor(40, 2, rng)
    answers = rng.uniform(-1, 1, 2048) if junk is None else np.full(2048, junk)
    found = sensor.directions(answers, tau=1e-6)
    assert np.allclose(found @ found.T, np.eye(2))


@pytest.mark.parametrize("n", [32, 64])
def test_tangent_queries_are_quadratic_on_a_typical_surface(n):
    """A query that clips has kinks, and is a hundred times slower to judge."""
    rng = np.random.default_rng(n)
    directions = rng.normal(size=(30, 3))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    for sensor in (PauliSensor(n, 2, rng), EntrySensor(n, 2)):
        for _ in range(20):
            offsets = directions @ np.linalg.qr(rng.normal(size=(n, 3))).Q.T
            assert np.allclose(sensor.measure(offsets), 100 * sensor.measure(offsets / 10))
