import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from learner_oracles import drive
from scipy.linalg import hadamard

from sqgame.learners import vector_mean
from sqgame.learners.estimators.hadamard import butterflies
from sqgame.learners.estimators.kashin import LEVEL, KashinFrame


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def test_butterflies_are_the_walsh_hadamard_transform():
    values = np.random.default_rng(0).normal(size=64)
    assert np.allclose(butterflies(values.copy(), np.empty(64), 6)[0], hadamard(64) @ values)


@pytest.mark.parametrize("k", [1, 4, 9, 20, 21, 33, 100, 528, 1024])
def test_hard_vectors_are_represented_exactly_inside_the_cube(k):
    frame = KashinFrame(k)
    own = unit(frame.decode(np.eye(2 * k)[:200]) + 1e-9)
    vectors = np.vstack([own, np.eye(k)[:50], unit(np.ones(k)), unit(own[:-1] + 0.9 * own[1:])])
    values = frame.encode(vectors)
    assert values.shape == (len(vectors), 2 * k)
    assert np.abs(values).max() <= 1
    assert np.abs(frame.decode(values) - vectors).max() < 1e-12


def test_a_vector_is_encoded_alike_whatever_else_is_in_the_batch():
    frame = KashinFrame(64)
    vectors = unit(frame.decode(np.eye(128)[:9]))
    alone = np.vstack([frame.encode(vector[None]) for vector in vectors])
    assert np.array_equal(frame.encode(vectors), alone)


@given(st.data(), st.integers(1, 150), st.floats(1e-9, 0.1))
def test_the_error_is_bounded_under_any_legal_answers(data, k, tau):
    atoms = data.draw(arrays(float, (3, k), elements=st.floats(-1, 1)))
    atoms /= np.maximum(np.linalg.norm(atoms, axis=1, keepdims=True), 1)

    def answer(query):
        values = query.fn(atoms)
        assert np.abs(values).max() <= 1
        errors = arrays(
            float, values.shape[1], elements=st.sampled_from([1, -1]) | st.floats(-1, 1)
        )
        return values.mean(axis=0) + tau * data.draw(errors)

    found, rounds = drive(vector_mean(lambda x: x, k), answer)
    assert len(rounds) == 1
    assert np.linalg.norm(found - atoms.mean(axis=0)) <= min(k**0.5, LEVEL) * tau + 1e-13


def test_the_worst_answers_err_far_less_than_by_coordinates():
    k, frame = 4096, KashinFrame(4096)
    errors = np.ones((1, 2 * k))
    for _ in range(10):
        errors = np.sign(frame.encode(unit(frame.decode(errors)) / 10))
    assert LEVEL / 2 < np.linalg.norm(frame.decode(errors)) <= LEVEL
