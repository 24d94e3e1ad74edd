"""What a whole match costs: against the learner's own time, with size, and at start-up."""

import json
import subprocess
import sys
import time
from pathlib import Path

import sqgame
from sqgame.game.match import Game
from sqgame.game.queries import CheckedQuery
from sqgame.game.turns import Turn

MESH = Path(__file__).resolve().parents[2] / "shared" / "data" / "torus.STL"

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


def timed_match(shape, **keys):
    """The match, its seconds, and those spent in the learner's generator and its functions."""
    own = 0.0

    def timed(action):
        def run(*arguments):
            nonlocal own
            started = time.perf_counter()
            try:
                return action(*arguments)
            finally:
                own += time.perf_counter() - started

        return run

    def act(game, turn, action, *arguments):
        return plain_act(game, turn, timed(action) if turn == Turn.LEARNER else action, *arguments)

    def wrap(checked, *arguments, **keywords):
        plain_wrap(checked, *arguments, **keywords)
        checked.fn = timed(checked.fn)

    plain_act, plain_wrap = Game._act, CheckedQuery.__init__
    Game._act, CheckedQuery.__init__ = act, wrap
    try:
        result = sqgame.play(shape, "rescaled", "noise", **keys)
    finally:
        Game._act, CheckedQuery.__init__ = plain_act, plain_wrap
    assert result.outcome == "win", result
    return result, own


def referee_overhead():
    timed_match("sphere", eps=0.1)
    a_vertex = {}
    for name, shape in (("sphere", "sphere"), ("torus", "torus"), ("torus.STL", MESH)):
        if shape is MESH and not MESH.exists():
            continue
        result, own = timed_match(shape, eps=sqgame.inspect(shape).reach / 100)
        a_vertex[name] = result.seconds / result.vertices
        target = "" if shape is MESH else " (target ≤ 3)"
        print(
            f"{name}: {result.vertices:,} vertices in {result.seconds:.1f} s,"
            f" {result.seconds / own:.2f}× the learner's own time{target}"
        )
    if "torus.STL" in a_vertex:
        ratio = a_vertex["torus.STL"] / a_vertex["torus"]
        print(f"a vertex on torus.STL costs {ratio:.2f}× one on torus (target ≤ 5)")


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
    def best(*command):
        def once():
            started = time.perf_counter()
            subprocess.run(command, check=True, capture_output=True)
            return time.perf_counter() - started

        return min(once() for _ in range(7))

    ours = best(Path(sys.executable).with_name("sqgame"), "--help")
    peer = best(sys.executable, "-c", "import numpy, scipy.spatial")
    print(f"sqgame --help takes {ours / peer:.2f}× importing NumPy and SciPy (target ≤ 1.5)")


def main():
    start_up()
    # A child's peak starts at its parent's, so this comes while the parent is still small.
    growth()
    referee_overhead()


if __name__ == "__main__":
    main()
