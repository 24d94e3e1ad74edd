"""The cells from which every large region starts, kept for as long as their world lives.

Whatever is kept depends on the world and the tolerance alone, never on what was asked before.
"""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from scipy.spatial import KDTree

from ...geometry import Floats
from ..world import World
from .cells import Cells, joined, resolving, tiling
from .features import features_of
from .integrand import CHUNK
from .lines import ORDER
from .surrogates import Surrogates, fit_surrogates

# Cells across a diameter, at least, by dimension.
ACROSS = {1: 12, 2: 6, 3: 4}
# Cells are no wider than half the reach, unless that would take more than this many.
PLENTY = 4_000
# Halving a cell gains a digit even across a kink, so more would be chasing rounding errors.
MOST_HALVINGS = 6
KEPT_BYTES = 400e6


class Block(NamedTuple):
    """A run of neighbouring cells, halved until their surrogates are accurate."""

    cells: Cells
    centres: Floats
    radii: Floats
    surrogates: Surrogates


class Atlas:
    """Cells that tile a world and resolve its features, with their centres and radii."""

    def __init__(self, world: World) -> None:
        plenty = (world.background.volume / PLENTY) ** (1 / world.d)
        side = max(world.background.reach / (2 if world.d < 3 else 1), plenty)
        cells = tiling(world, min(side, world.diameter / ACROSS[world.d]))
        self.edge_cells = 8 * len(cells.patch) ** (1 - 1 / world.d)  # that a long edge might cut
        cells = resolving(world, cells, features_of(world))
        centres = cells.centres(world)
        order = KDTree(centres).indices
        self.cells, self.centres = cells.take(order), centres[order]
        self.radii = self.cells.radii
        self.block_size = max(1, min(CHUNK // (ORDER**world.d * world.n), 1024))
        self._blocks: dict[tuple[int, float], Block] = {}
        self._bytes = 0

    def block(self, world: World, number: int, tolerance: float) -> Block:
        if (number, tolerance) in self._blocks:
            return self._blocks[number, tolerance]
        cells = self.cells.take(slice(number * self.block_size, (number + 1) * self.block_size))
        block = self._fitted(world, cells, tolerance / self.edge_cells)
        if self._bytes < KEPT_BYTES:
            self._blocks[number, tolerance] = block
            self._bytes += block.surrogates.coefficients.nbytes
        return block

    def _fitted(self, world: World, cells: Cells, allowed: float) -> Block:
        kept, fits = [], []
        waiting = [(cells, 0)]
        while waiting:
            cells, depth = waiting.pop()
            fit = fit_surrogates(world, cells)
            poor = (fit.errors > allowed / 2**depth) & (depth < MOST_HALVINGS)
            kept.append(cells.take(~poor))
            fits.append(fit.take(np.flatnonzero(~poor)))
            waiting += [
                (part, depth + 1) for part in cells.take(poor).halved().runs(self.block_size)
            ]
        cells = joined(kept)
        surrogates = Surrogates(*map(np.concatenate, zip(*fits, strict=True)))
        return Block(cells, surrogates.coefficients[:, 0, :-1].copy(), cells.radii, surrogates)


_known: WeakKeyDictionary[World, Atlas] = WeakKeyDictionary()


def atlas_of(world: World) -> Atlas:
    if world not in _known:
        _known[world] = Atlas(world)
    return _known[world]
