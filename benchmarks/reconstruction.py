"""`reconstruct` against GUDHI's tangential complex with its thinning and repair."""

import time
from operator import itemgetter

import gudhi
import numpy as np
from gudhi.subsampling import sparsify_point_set

import sqgame
from sqgame.geometry.complexes import betti, is_closed
from sqgame.scenarios.surfaces import torus

from .triangulation import PATIENCE, PERTURBATION

POINTS = 100_000


def ours(points):
    start = time.process_time()
    found = sqgame.reconstruct(points, d=2)
    return time.process_time() - start, found


def theirs(points, spacing):
    start = time.process_time()
    kept = sparsify_point_set(points=points, min_squared_dist=spacing**2)
    peer = gudhi.TangentialComplex(2, points=kept)
    peer.compute_tangential_complex()
    peer.fix_inconsistencies_using_perturbation(PERTURBATION * spacing, PATIENCE)
    seconds = time.process_time() - start
    tree = peer.create_simplex_tree()  # its iterators do not keep it alive
    return (
        seconds,
        len(kept),
        np.array([face for face, _ in tree.get_skeleton(2) if len(face) == 3]),
    )


def main():
    world = torus()
    points = world.sample(POINTS, np.random.default_rng(0))
    # The best of three for each, since the first may compile.
    seconds, found = min((ours(points) for _ in range(3)), key=itemgetter(0))
    print(f"  sqgame, with its checks: {seconds:.2f} s; {'; '.join(found.facts())}")
    # Thinning four draws a vertex keeps about 0.44·area/spacing² of them: as many as ours.
    spacing = np.sqrt(0.44 * world.volume / len(found.estimate.vertices))
    peer_seconds, count, triangles = min(
        (theirs(points, spacing) for _ in range(3)), key=itemgetter(0)
    )
    topology = f"closed {is_closed(triangles, count)}; Betti numbers {betti(triangles, count)}"
    print(f"  GUDHI: {peer_seconds:.2f} s; {count:,} vertices; {topology}")
    print(f"Reconstruction is {peer_seconds / seconds:.1f}× as fast as GUDHI (target: at least 2×)")


if __name__ == "__main__":
    main()
