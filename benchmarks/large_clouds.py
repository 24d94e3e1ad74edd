"""How the time and memory of `reconstruct` grow from one million points to ten million."""

import resource
import time

import numpy as np
import psutil

import sqgame


def torus_points(count):
    """Made in pieces, so that the process has never held much more than the array."""
    points, rng = np.empty((count, 3)), np.random.default_rng(0)
    for piece in np.array_split(points, 100):
        around, across = rng.uniform(0, 2 * np.pi, (2, len(piece)))
        ring = 2 + np.cos(across)
        piece[:] = np.column_stack([ring * np.cos(around), ring * np.sin(around), np.sin(across)])
    return points


def timed(points):
    start = time.process_time()
    found = sqgame.reconstruct(points, d=2)
    seconds = time.process_time() - start
    print(f"  {len(points):,} points: {seconds:.1f} s, trusted {found.trusted}, {found.facts()}")
    return seconds


def main():
    sqgame.reconstruct(torus_points(2000), d=2)  # loads the kernels
    idle = psutil.Process().memory_info().rss
    seconds = timed(torus_points(1_000_000))
    points = torus_points(10_000_000)
    print(
        f"Ten times the points take {timed(points) / seconds:.1f}× the time (target: at most 12×)"
    )
    peak = 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(
        f"The peak, with the array, is {(peak - idle) / points.nbytes:.1f}× the array (target: at"
        f" most 3×), or {peak / points.nbytes:.1f}× with Python and its libraries"
    )


if __name__ == "__main__":
    main()
