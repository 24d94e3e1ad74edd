"""The built-in smooth surfaces."""

import numpy as np

from sqgame.geometry import Floats
from sqgame.worlds.formula import Formula

TURN = 2 * np.pi


def _globe(angles: Floats) -> Floats:
    """The unit sphere, by longitude and the angle from its pole."""
    around, down = angles.T
    ring = np.sin(down)
    return np.column_stack([ring * np.cos(around), ring * np.sin(around), np.cos(down)])


def sphere() -> Formula:
    """A sphere of radius 2."""
    return Formula(lambda angles: 2 * _globe(angles), periods=(TURN, np.pi))


def torus() -> Formula:
    """A torus of radii 2 and 1."""

    def tube(angles: Floats) -> Floats:
        around, across = angles.T
        ring = 2 + np.cos(across)
        return np.column_stack([ring * np.cos(around), ring * np.sin(around), np.sin(across)])

    return Formula(tube, periods=(TURN, TURN))


def flat_torus() -> Formula:
    """The product of two circles of radius 2, in R⁴."""
    return Formula(lambda t: 2 * np.hstack([np.cos(t), np.sin(t)]), periods=(TURN, TURN))
