"""Matches and the fit of a mesh, against another release that is installed beside this one.

`python -m benchmarks.beside PYTHON`, where PYTHON is the interpreter that has the other release.
The two take turns, and each figure is the least CPU time of a few runs.
"""

import json
import subprocess
import sys
import tempfile

import numpy as np

from .common import DATA, WALKED

TURNS = 3

# It runs on either release, and answers each line of its input with one.
SERVER = """
import json, sys, time, sqgame
for line in sys.stdin:
    shape, learner = json.loads(line)
    started = time.process_time()
    found = sqgame.play(shape, learner, "noise") if learner else sqgame.bound(shape)
    verdict = learner and [found.reason, found.queries, found.vertices, found.betti]
    print(json.dumps([time.process_time() - started, verdict]), flush=True)
"""


class Release:
    def __init__(self, python, folder):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = subprocess.Popen([python, "-c", SERVER], cwd=folder, text=True, **pipes)

    def timed(self, shape, learner=None):
        print(json.dumps([str(shape), learner]), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())


def walks(old, new):
    gains = []
    for shape in WALKED:
        for learner in ("rescaled", "propagation"):
            runs = [[one.timed(shape, learner) for one in (old, new)] for _ in range(TURNS)]
            (before, was), (after, now) = map(min, zip(*runs, strict=True))
            gains.append(before / after)
            verdict = "the same verdict" if was == now else f"{was} became {now}"
            print(f"{learner} on {shape}: {after:.2f} s, {gains[-1]:.2f}× faster, {verdict}")
    mean = np.exp(np.log(gains).mean())
    print(f"{mean:.2f}× faster in geometric mean (target 2), and at least {min(gains):.2f}× (1)")


def fitting(old, new):
    if (DATA / "spot.obj").exists():
        before, after = (
            [one.timed(DATA / name)[0] for name in ("eight.off", "spot.obj")][-1]
            for one in (old, new)
        )
        print(f"Fitting spot.obj: {after:.1f} s, {before / after:.1f}× faster (target 2)")


def main(other):
    with tempfile.TemporaryDirectory() as folder:
        old, new = Release(other, folder), Release(sys.executable, folder)
        walks(old, new)
        fitting(old, new)
        for release in old, new:
            release.process.communicate()


if __name__ == "__main__":
    main(*sys.argv[1:])
