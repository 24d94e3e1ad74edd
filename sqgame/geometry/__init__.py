"""Regions, simplicial complexes and distances: geometry that knows nothing of the game."""

from .arrays import Bools, Floats, Ints
from .partitions import Grid, Partition, Voronoi
from .regions import Ball, Box, Region

__all__ = ["Ball", "Bools", "Box", "Floats", "Grid", "Ints", "Partition", "Region", "Voronoi"]
