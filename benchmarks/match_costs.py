"""What a match costs: beside the learner, by adversary, with size, and at start-up."""

import json
import subprocess
import sys
import time
from pathlib import Path
from unittest.mock import patch

import sqgame
from sqgame.game import match
from sqgame.game.queries import begin

from .common import DATA, STRICT, WALKED, command_seconds, timed

MESH = DATA / "torus.STL"

MEASURED = """
import json, resource, sys, time, sqgame
shape, learner, keys = json.loads(sys.argv[1])
def peak(): return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
sqgame.play(shape, learner, **keys | {"eps": 0.1})
started = time.process_time()
result = sqgame.play(shape, learner, **keys)
assert result.outcome == "win", result
print(json.dumps([result.vertices, time.process_time() - started, peak()]))
"""


def own_seconds(shape, learner, **keys):
    """A match, and the seconds of it that the learner's generator and its functions took."""
    own = 0.0

    def counted(action):
        def run(*arguments):
            nonlocal own
            started = time.perf_counter()
            try:
                return action(*arguments)
            finally:
                own += time.perf_counter() - started

        return run

    def watched(routine):
        send, answers = counted(routine.send), None
        while True:
            try:
                asked = send(answers)
            except StopIteration as finished:
                return finished.value
            for query in asked if isinstance(asked, list) else [asked]:
                query.fn = counted(query.fn)
            answers = yield asked

    with patch.object(match, "begin", lambda *arguments: watched(begin(*arguments))):
        result = sqgame.play(shape, learner, "noise", **keys)
    assert result.outcome == "win", result
    return result, own


def referee_overhead():
    a_vertex = {}
    for shape in [*WALKED, *[MESH] * MESH.exists()]:
        own_seconds(shape, "rescaled", eps=sqgame.bound(shape).rules.reach / 5)
        result, own = own_seconds(shape, "rescaled")
        a_vertex[shape] = result.seconds / result.vertices
        print(
            f"{Path(shape).name}: {result.vertices:,} vertices in {result.seconds:.2f} s,"
            f" {result.seconds / own:.2f}× the learner's own time (target ≤ 2.5)"
        )
    if MESH in a_vertex:
        ratio = a_vertex[MESH] / a_vertex["torus"]
        print(f"a vertex on torus.STL costs {ratio:.2f}× one on torus (target ≤ 5)")


def adversaries():
    names = [*STRICT, "gaussian", "laplace", "sample", "private"]
    for name in names:
        sqgame.play("sphere", "rescaled", name, eps=0.2)
    for shape in WALKED:
        runs = 1 if shape == "three-sphere" else 3
        seconds = {
            name: min(timed(sqgame.play, shape, "rescaled", name)[1] for _ in range(runs))
            for name in names
        }
        ratios = sorted((own / seconds["noise"], name) for name, own in seconds.items())
        dearest = ", ".join(f"{name} {ratio:.1f}×" for ratio, name in ratios[:-6:-1])
        print(f"{shape}, over noise (target ≤ 2.5): {dearest}")


def measured(learner, **keys):
    """Vertices, seconds and peak bytes of a warm match in a process of its own."""
    job = json.dumps(["sphere", learner, keys])
    return json.loads(subprocess.check_output([sys.executable, "-c", MEASURED, job]))


def growth():
    for learner in ("propagation", "rescaled"):
        small, large = measured(learner, eps=1e-2), measured(learner, eps=1e-3)
        vertices, seconds, peak = (b / a for a, b in zip(small, large, strict=True))
        print(
            f"{learner}: {vertices:.1f}× the vertices cost {seconds:.1f}× the time (target ≤ 12)"
            f" and {peak:.1f}× the peak memory (target ≤ 10)"
        )
        wide = measured(learner, ambient=256)
        print(
            f"{learner}: sphere peaks at {large[2] / 1e9:.2f} GB at ε = 1e-3, and at"
            f" {wide[2] / 1e9:.2f} GB in {wide[1]:.0f} s at n = 256 (target ≤ 2 GB)"
        )


def start_up():
    peer = command_seconds(sys.executable, "-c", "import numpy, scipy.spatial", runs=7)
    for arguments, target in (["--help"], 1.5), (["play", "circle"], 2.5):
        ours = command_seconds(Path(sys.executable).with_name("sqgame"), *arguments, runs=7)
        print(f"{' '.join(arguments)}: {ours / peer:.2f}× importing NumPy and SciPy (≤ {target})")


def main():
    start_up()
    # A child's peak starts at its parent's, so this comes while the parent is still small.
    growth()
    referee_overhead()
    adversaries()


if __name__ == "__main__":
    main()
