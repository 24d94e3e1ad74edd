"""What users' own queries cost, in whole matches: `python -m benchmarks.own_queries [PYTHON]`.

With another installation's Python, the wide balls are timed there too.
"""

import json
import subprocess
import sys
import time

import numpy as np

import sqgame
from sqgame import Ball, Query

BALLS = 40


def round_seconds(shape, rounds, **keys):
    """The CPU time of each round of a match, where `rounds(world, rng)` lists their queries."""
    asked = rounds(sqgame.play(shape, Timer([]), **keys).world, np.random.default_rng(0))
    result = sqgame.play(shape, Timer(asked), "exact", **keys)
    assert result.reason == "resigned", result.message
    return np.diff(Timer.times)


class Timer(sqgame.Learner):
    times = ()

    def __init__(self, rounds):
        self.rounds = rounds

    def play(self, rules, rng):
        Timer.times = [time.process_time()]
        for queries in self.rounds:
            yield queries
            Timer.times.append(time.process_time())


def wide_balls():
    """Milliseconds a ball, by radius, for 16 waves that turn a few radians across it."""
    radii = [1.2, 0.85, 1.0, 1.3, 1.8]  # the first round warms up

    def waves(centre, radius, rng):
        speeds = rng.normal(size=(3, 16)) / radius
        return Query(lambda x: np.cos((x - centre) @ speeds), Ball(centre, radius), smooth=True)

    def rounds(world, rng):
        return [[waves(centre, r, rng) for centre in world.sample(BALLS, rng)] for r in radii]

    seconds = round_seconds("torus", rounds, tau=1e-7)
    return dict(zip(map(str, radii[1:]), (1e3 * seconds[1:] / BALLS).tolist(), strict=True))


def lloyd():
    def moments(x):
        return np.c_[np.ones(len(x)), x / 8]

    def rounds(world, rng):
        cells = [sqgame.Voronoi(world.sample(64, rng)) for _ in range(3)]
        return [Query(moments, one, smooth) for one, smooth in zip(cells, [1, 1, 0], strict=True)]

    _, smooth, rough = round_seconds("torus", rounds)
    sqgame.play("torus", "rescaled")
    started = time.process_time()
    sqgame.play("torus", "rescaled")
    match = time.process_time() - started
    print(
        f"A round of Lloyd's method, 64 centres on `torus`: {smooth:.2f} s, or {smooth / match:.2f}"
        f" matches of `rescaled` (target ≤ 3); {rough / match:.2f} if it is not declared smooth"
    )


def histogram():
    edges = np.linspace(-5, 5, 65)
    plain = Query(lambda x: np.digitize(x[:, 0], edges[1:-1])[:, None] == np.arange(64))
    stated = Query(lambda x: np.ones(len(x)), sqgame.Grid([edges], [[1, 0, 0]]), smooth=True)
    told, searched = round_seconds("sphere", lambda *_: [stated, plain])
    print(f"64 bins on `sphere`: {searched:.1f} s as a one-hot function, {told:.2f} s as a Grid")


def main():
    if sys.argv[1:] == ["--json"]:
        print(json.dumps(wide_balls()))
        return
    here = wide_balls()
    there = sys.argv[1:] and json.loads(
        subprocess.check_output([sys.argv[1], "-P", __file__, "--json"])
    )
    for radius, ms in here.items():
        beside = f", {there[radius] / ms:.1f}× faster than beside" if there else ""
        print(f"A ball of radius {radius} on `torus`, 16 values at τ = 1e-7: {ms:.1f} ms{beside}")
    lloyd()
    histogram()


if __name__ == "__main__":
    main()
