"""The few directions that a cloud in a high dimension occupies."""

import numpy as np

from .arrays import Floats

# Points enough to find a smooth shape's main directions, whatever the size of the cloud.
_SAMPLE = 2000


def principal_axes(points: Floats) -> Floats:
    """Orthonormal rows (n, n) for (m, n) points, from the widest direction to the narrowest."""
    sample = points[:: 1 + len(points) // _SAMPLE]
    sample = sample - sample.mean(axis=0)
    return np.linalg.eigh(sample.T @ sample)[1].T[::-1].copy()
