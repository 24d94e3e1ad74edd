"""The mass of a large region, which settles every smooth query that is constant on it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...geometry import Bools, Floats, Ints, Region
from ..polynomials import grid
from ..world import World
from .atlas import Block, atlas_of
from .cells import joined
from .cutting import CELL, LENGTH
from .screening import INSIDE, screen
from .surrogates import Cut, Knife, as_box, segment_nodes, slack_for

# A function is taken for constant if it is so at about this many points of each kind: along the
# region's edge, where a jump would enter, and in the cells inside it.
PROBES = 256
# A segment's end probes lie this share of it in, so as to be inside whatever the surrogate's error.
INSET = 1e-3


class Survey(NamedTuple):
    region: Region
    mass: float
    error: float
    cuts: list[tuple[Block, Ints, Cut]]  # with the rows of the block that were cut

    def probes(self, world: World) -> Floats:
        """Points of M spread over the region and along its edge."""
        points = np.concatenate([*self._across_cut_cells(world), *self._in_inner_cells(world)])
        return points[self.region.contains(points)]

    def _across_cut_cells(self, world: World) -> Iterator[Floats]:
        """A region may lie within one cell, so its segments are probed between their ends too."""
        lines = sum(len(cut.segments) for _, _, cut in self.cuts)
        ticks = np.linspace(INSET, 1 - INSET, max(3, PROBES // max(lines, 1)))
        patches, places = [], []
        for block, rows, cut in self.cuts:
            segments = cut.segments[cut.segments[:, LENGTH] > 0][:: 1 + 2 * lines // PROBES]
            cells = block.cells.take(rows[segments[:, CELL].astype(int)])
            nodes = segment_nodes(segments, world.d, ticks)
            patches.append(cells.patch.repeat(len(ticks)))
            places.append((cells.low[:, None] + cells.size[:, None] * nodes).reshape(-1, world.d))
        if len(patch := np.concatenate(patches)):
            yield world.at(patch, np.concatenate(places)).points

    def _in_inner_cells(self, world: World) -> Iterator[Floats]:
        """Their centres, or where they are few a grid in each."""
        inner = [(block, rows[cut.sides == INSIDE]) for block, rows, cut in self.cuts]
        centres = np.concatenate([block.centres[rows] for block, rows in inner])
        across = int((PROBES / max(len(centres), 1)) ** (1 / world.d))
        if across < 2 or not len(centres):
            yield centres[:: 1 + len(centres) // PROBES]
        else:
            cells = joined([block.cells.take(rows) for block, rows in inner])
            nodes = grid((np.arange(across) + 0.5) / across, world.d)
            yield cells.evaluate(world, nodes)[0].reshape(-1, world.n)


def certainly_missing(world: World, regions: list[Region], tolerance: float) -> Bools:
    """Regions that miss M, found in one batch. Some near misses are left to `survey`."""
    atlas, missing = atlas_of(world), np.ones(len(regions), dtype=bool)
    boxes, margins = map(np.array, zip(*map(as_box, regions), strict=True))
    slack = slack_for(world, tolerance)
    for number in range(-(-len(atlas.radii) // atlas.block_size)):
        _, centres, radii, fit = atlas.block(world, number, tolerance)
        screen(
            fit.coefficients, fit.spreads, fit.sides, centres, radii, boxes, margins, slack, missing
        )
    return missing


def survey(world: World, region: Region, tolerance: float) -> Survey:
    """The region's mass, with an error that is within the tolerance unless M is very rough."""
    atlas, knife = atlas_of(world), Knife(world, region, tolerance)
    touched = knife.touching(atlas.centres, atlas.radii)
    numbers = sorted(set((touched // atlas.block_size).tolist()))
    allowed = tolerance / atlas.edge_cells
    for _ in range(3):
        cuts, mass, error = [], 0.0, 0.0
        for number in numbers:
            block = atlas.block(world, number, tolerance)
            rows = knife.touching(block.centres, block.radii)
            cut = knife.cut(block.surrogates, rows, allowed)
            if cut.sides.any():
                cuts.append((block, rows, cut))
                mass, error = mass + cut.masses.sum(), error + cut.errors.sum()
        if error <= tolerance:
            break
        allowed *= (tolerance / error) ** 1.5 / 4
    return Survey(region, mass, error, cuts)
