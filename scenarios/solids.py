"""The built-in manifolds of dimension 3."""

import numpy as np

from sqgame.geometry import Floats
from sqgame.worlds.polynomial.formula import Formula


def three_sphere() -> Formula:
    """The three-dimensional sphere of radius 2, in R⁴."""

    def hopf(angles: Floats) -> Floats:
        tilt, first, second = angles.T
        near, far = 2 * np.cos(tilt), 2 * np.sin(tilt)
        return np.column_stack(
            [near * np.cos(first), near * np.sin(first), far * np.cos(second), far * np.sin(second)]
        )

    return Formula(hopf, periods=(np.pi / 2, 2 * np.pi, 2 * np.pi))
