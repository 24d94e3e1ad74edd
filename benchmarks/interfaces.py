"""Each feature through each interface, over the work that it needs, with the widest gap first.

`python -m benchmarks.interfaces [SEED]`. The shapes and the clouds are drawn from the seed, so
nothing was tuned to them. Times are real, on all cores.
"""

import os
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import distributed
import numpy as np
from scipy.spatial import KDTree

import sqgame
from sqgame.tournaments.store import read_run, reading

from .common import command_seconds, timed
from .match_costs import own_seconds

SHAPES = """
import numpy as np
import sqgame

A, B, C, D = {}

def loop():
    def points(t):
        radius = 2 + A * np.cos(2 * t + 6 * B) + C * np.sin(3 * t)
        return np.hstack([radius * np.cos(t), radius * np.sin(t), D * np.sin(2 * t)])
    return sqgame.Formula(points, periods=2 * np.pi)

def ring_points(t):
    u, v = t[:, :1], t[:, 1:]
    tube = 1 + A / 3 * np.cos(2 * u + 6 * B)
    radius = 3 + C * np.sin(u) + tube * np.cos(v)
    return np.hstack([radius * np.cos(u), radius * np.sin(u), tube * np.sin(v) + D * np.cos(u)])

def ring():
    return sqgame.Formula(ring_points, periods=[2 * np.pi] * 2)
"""
JOBS = os.cpu_count()

real = partial(timed, clock=time.perf_counter)
command = partial(command_seconds, Path(sys.executable).with_name("sqgame"))


def matches(shapes, importing):
    for size, shape in shapes.items():
        for learner in ("atlas", "rescaled"):
            sqgame.play(shape, learner, budget=2000)
            result, own = own_seconds(shape, learner)
            yield f"play {learner}", "Python", size, result.seconds, own, "the learner's own time"
            seconds = command("play", shape, "--learner", learner)
            needed = importing + result.seconds
            yield f"play {learner}", "command", size, seconds, needed, "the match, and imports"


def tournaments(shapes, folder):
    def needed(out):
        return sum(row["seconds"] for row in read_run(out).rows) / JOBS

    local = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_port": 0}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=JOBS, **local) as cluster:
        for size, seeds in ("small", 8), ("large", 2):
            keys = {"learners": ["atlas", "rescaled"], "adversaries": ["noise"], "seeds": seeds}
            for interface, more in (
                ("Python", {}),
                ("Dask", {"scheduler": cluster.scheduler_address}),
            ):
                out = folder / f"{interface}-{size}"
                _, seconds = real(sqgame.tournament, shape=shapes[size], out=out, **keys, **more)
                yield "tournament", interface, size, seconds, needed(out), "its matches"
            out, plan = folder / f"command-{size}", folder / f"{size}.toml"
            plan.write_text(
                "".join(f"{k} = {v!r}\n" for k, v in (keys | {"shape": shapes[size]}).items())
            )
            seconds = command("tournament", plan, "--out", out)
            yield "tournament", "command", size, seconds, needed(out), "its matches"


def frontiers(shapes, folder):
    for size, shape in shapes.items():
        reach = sqgame.bound(shape).rules.reach
        eps = [reach / 8, reach / 16] if size == "large" else [reach / 30, reach / 300]
        keys = {"learners": "rescaled", "adversaries": ["bias", "rounding"], "dimensions": []}
        out = folder / f"frontier-{size}"
        _, seconds = real(sqgame.frontier, shape, eps=eps, seeds=1, out=out, **keys)
        # Each step of its search waits for the last.
        with reading(out) as store:
            (needed,) = store.execute("SELECT sum(fields ->> 'seconds') FROM matches").fetchone()
        yield "frontier", "Python", size, seconds, needed, "its matches, on one core"


def searches(importing):
    for size, d, examples in ("small", 1, 30), ("large", 2, 6):
        found, seconds = real(sqgame.stress, "rescaled", examples=examples, d=d)
        needed = sum(example.result.seconds for example in found.played)
        yield "stress", "Python", size, seconds, needed, "its matches"
        seconds = command("stress", "rescaled", "--examples", examples, "--d", d)
        yield "stress", "command", size, seconds, importing + needed, "its matches, and imports"


def clouds(world, folder, rng, importing):
    sqgame.reconstruct(world.sample(2000, rng), d=2)
    for size, count in ("small", 10_000), ("large", 300_000):
        points = world.sample(count, rng)
        _, needed = real(lambda cloud: KDTree(cloud).query(cloud, 10), points)
        _, seconds = real(sqgame.reconstruct, points, d=2)
        yield "reconstruct", "Python", size, seconds, needed, "ten neighbours of each point"
        np.savetxt(path := folder / f"{size}.csv", points, delimiter=",")
        whole = command("reconstruct", path, "--d", 2, "--out", folder / f"{size}.ply")
        yield "reconstruct", "command", size, whole, importing + seconds, "the call, and imports"


def main(seed=0):
    rng = np.random.default_rng(int(seed))
    importing = command_seconds(sys.executable, "-c", "import numpy, scipy.spatial", runs=3)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "drawn.py").write_text(SHAPES.format(rng.uniform(0.1, 0.4, 4).round(3).tolist()))
        shapes = {"small": f"{folder}/drawn.py:loop", "large": f"{folder}/drawn.py:ring"}
        ring = sqgame.play(shapes["large"], budget=1).world
        rows = [
            *matches(shapes, importing),
            *tournaments(shapes, folder),
            *frontiers(shapes, folder),
            *searches(importing),
            *clouds(ring, folder, rng, importing),
        ]
    print("| Feature | Interface | Input | Seconds | Gap | Over |\n|---|---|---|---|---|---|")
    for *names, seconds, needed, work in sorted(rows, key=lambda row: row[4] / row[3]):
        cells = " | ".join([*names, f"{seconds:.2g}", f"{seconds / needed:.1f}×", work])
        print(f"| {cells} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
