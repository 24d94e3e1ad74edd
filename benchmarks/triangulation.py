"""Triangulation against GUDHI's tangential complex with its repair, and its growth with size."""

import time

import gudhi
import numpy as np
from scipy.spatial import KDTree

from sqgame.geometry.complexes import betti, is_closed
from sqgame.learners.nets.triangulation import triangulate
from sqgame.protocol import Rules
from sqgame.scenarios.surfaces import torus

POINTS = 20_000
# GUDHI's repair moves points by up to this share of their spacing, for at most this many seconds.
PERTURBATION, PATIENCE = 0.1, 60.0


def net(count, rng):
    """A random net of the torus, with its tangents, rules and spacing."""
    world = torus()
    # Random sequential packing from 20 draws a point keeps about 0.6·area/spacing² of them.
    spacing = np.sqrt(0.6 * world.volume / count)
    draws = world.sample(20 * count, rng)
    tree, free, kept = KDTree(draws), np.ones(len(draws), bool), []
    for index, point in enumerate(draws):
        if free[index]:
            kept.append(index)
            free[tree.query_ball_point(point, spacing)] = False
    points, tangents, _ = world.nearest(draws[kept])
    reach = world.reach / 2
    eps = spacing**2 / reach
    points = points + rng.normal(scale=eps / 10, size=points.shape)
    return points, tangents, Rules(3, 2, 1e-6, eps, reach, 0.01, 0.02, 0.0, 8.0, None), spacing


def ours(points, tangents, rules):
    """The best of three timings, since the first may compile, and the simplices."""
    timings = []
    for _ in range(3):
        start = time.process_time()
        simplices = triangulate(points, tangents, rules, np.random.default_rng(0)).simplices
        timings.append(time.process_time() - start)
    return min(timings), simplices


def theirs(points, spacing):
    start = time.process_time()
    peer = gudhi.TangentialComplex(2, points=points)
    peer.compute_tangential_complex()
    peer.fix_inconsistencies_using_perturbation(PERTURBATION * spacing, PATIENCE)
    seconds = time.process_time() - start
    tree = peer.create_simplex_tree()  # its iterators do not keep it alive
    return seconds, np.array([face for face, _ in tree.get_skeleton(2) if len(face) == 3])


def report(name, seconds, simplices, count):
    topology = f"closed {is_closed(simplices, count)}, Betti {betti(simplices, count)}"
    print(f"  {name}: {count:,} points in {seconds:.3f} s, {topology}")


def main():
    rng = np.random.default_rng(0)
    points, tangents, rules, spacing = net(POINTS, rng)
    seconds, simplices = ours(points, tangents, rules)
    report("sqgame", seconds, simplices, len(points))
    peer_seconds, peer_simplices = theirs(points, spacing)
    report("GUDHI", peer_seconds, peer_simplices, len(points))
    print(f"Triangulation is {peer_seconds / seconds:.1f}× as fast as GUDHI (target: at least 2×)")

    more = net(10 * POINTS, rng)[:3]
    more_seconds, simplices = ours(*more)
    report("sqgame", more_seconds, simplices, len(more[0]))
    growth = 10 * (more_seconds / len(more[0])) / (seconds / len(points))
    print(f"Ten times the points take {growth:.1f}× the time (target: at most 12×)")


if __name__ == "__main__":
    main()
