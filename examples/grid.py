"""The obvious first baseline: refine the cells that hold mass, and return their centres.

    sqgame play sphere --learner examples/grid.py:Grid --eps 0.1 --tau 1e-6

It needs τ well below the mass of one cell, and asks 2^n queries for each cell that it refines.
"""

import itertools

import numpy as np

import sqgame
from sqgame import Box, Estimate, Query

# A kept cell meets M, so its centre is within this share of ε. The rest of ε covers the slivers
# of M in cells too light to be told from empty ones.
HALF_DIAGONAL = 0.8


def ones(x):
    return np.ones(len(x))


class Grid(sqgame.Learner):
    def play(self, rules, rng):
        finest = HALF_DIAGONAL * rules.eps / np.sqrt(rules.n)
        levels = int(np.ceil(np.log2(rules.radius / finest)))
        corners = np.array(list(itertools.product((-1, 1), repeat=rules.n)))
        centres = np.zeros((1, rules.n))
        for level in reversed(range(levels)):
            half = finest * 2**level
            centres = (centres[:, None] + half * corners).reshape(-1, rules.n)
            masses = yield [Query(ones, Box(c - half, c + half), smooth=True) for c in centres]
            centres = centres[np.array(masses) > rules.tau]
            if not len(centres):
                return None
        return Estimate(centres)
