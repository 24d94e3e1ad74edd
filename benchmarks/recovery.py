"""Tangent recovery: the fast solver against cvxpy with SCS, on the same program and data."""

import time

import numpy as np

from sqgame.geometry import Floats
from sqgame.learners.estimators.low_rank import Solver, solve_fast, solve_with_cvxpy
from sqgame.learners.estimators.pauli import PauliSample
from sqgame.learners.estimators.tangents import OVERSAMPLING

D = 2
NOISE = 0.03
"""The noise bound over the measurements' norm, as in a match at the default τ."""


def measurements(sample: PauliSample, rng: np.random.Generator) -> Floats:
    """Of the covariance of a curved patch, with errors of two thirds of the bound."""
    axes = np.linalg.qr(rng.standard_normal((sample.k, D + 1))).Q
    exact = sample.apply((axes * ([1.0] * D + [0.02])) @ axes.T)
    errors = rng.standard_normal(sample.q)
    return exact / np.linalg.norm(exact) + 2 / 3 * NOISE * errors / np.linalg.norm(errors)


def solved(solver: Solver, sample: PauliSample, data: list[Floats]) -> tuple[float, Floats]:
    """The CPU seconds for each problem, and the minimisers."""
    started = time.process_time()
    spectra = [solver(sample, y, NOISE) for y in data]
    seconds = (time.process_time() - started) / len(data)
    return seconds, np.array([(vectors * values) @ vectors.T for values, vectors in spectra])


def main(n: int = 64, problems: int = 3) -> None:
    rng = np.random.default_rng(0)
    small = PauliSample(4, 8, rng)
    for solver in (solve_fast, solve_with_cvxpy):
        solved(solver, small, [measurements(small, rng)])  # Imports and compiles.
    sample = PauliSample(n, OVERSAMPLING * D * n, rng)
    data = [measurements(sample, rng) for _ in range(problems)]
    fast, ours = solved(solve_fast, sample, data)
    slow, theirs = solved(solve_with_cvxpy, sample, data)
    gap = np.linalg.norm(ours - theirs, axis=(1, 2)).max()
    print(f"Tangent recovery at n = {n}: {1e3 * fast:.1f} ms, and {1e3 * slow:,.0f} ms with SCS")
    print(f"  faster by {slow / fast:,.0f}× (target: at least 50×)")
    print(f"  the minimisers differ by {gap:.1e}, where the noise is {NOISE}")


if __name__ == "__main__":
    main()
