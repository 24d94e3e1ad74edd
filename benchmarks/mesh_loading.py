"""What loading a mesh costs as it grows: one torus, at ten times the triangles each step."""

import tempfile
import time
import tracemalloc
from itertools import pairwise
from pathlib import Path

import trimesh

from sqgame.shape_files.worlds import read_shape

TRIANGLES = (10_000, 100_000, 1_000_000)


def cost(folder, triangles):
    """CPU seconds and peak bytes of loading a binary STL of about that many triangles."""
    path, sections = folder / f"{triangles}.stl", round((triangles / 4) ** 0.5)
    trimesh.creation.torus(2, 1, 2 * sections, sections).export(path)
    started = time.process_time()
    world = read_shape(path)
    seconds = time.process_time() - started
    # Tracing slows the load, so memory has a run of its own.
    tracemalloc.start()
    read_shape(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    print(f"{triangles:,} triangles: {seconds:.1f} s, {peak / 1e6:.0f} MB, reach {world.reach}")
    return seconds, peak


def main():
    with tempfile.TemporaryDirectory() as name:
        warm = Path(name) / "warm.stl"
        trimesh.creation.icosphere(2).export(warm)
        read_shape(warm)
        costs = [cost(Path(name), triangles) for triangles in TRIANGLES]
    for triangles, (small, large) in zip(TRIANGLES[1:], pairwise(costs), strict=True):
        print(
            f"up to {triangles:,}: {large[0] / small[0]:.1f}× the time and"
            f" {large[1] / small[1]:.1f}× the memory (target ≤ 15)"
        )


if __name__ == "__main__":
    main()
