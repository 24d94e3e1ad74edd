"""Orthonormal frames."""

import numpy as np

from .arrays import Floats


def orthonormal(frames: Floats) -> Floats:
    """Gram–Schmidt on the rows of (m, d, n) frames. A dependent row may become zero."""
    rows = np.array(frames)
    for i in range(rows.shape[1]):
        row = rows[:, i]
        for j in range(i):
            row -= np.einsum("mn,mn->m", row, rows[:, j])[:, None] * rows[:, j]
        row /= np.sqrt(np.einsum("mn,mn->m", row, row) + np.finfo(float).tiny)[:, None]
    return rows
