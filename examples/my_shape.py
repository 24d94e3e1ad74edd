"""A shape of one's own: a coil wound around a ring.

sqgame play examples/my_shape.py:coil[turns=7]
"""

import numpy as np

import sqgame


def coil(turns=5):
    def points(t):
        radius = 3 + np.cos(turns * t)
        return np.hstack([radius * np.cos(t), radius * np.sin(t), np.sin(turns * t)])

    return sqgame.Formula(points, periods=2 * np.pi)
