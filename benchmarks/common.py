"""The shapes, the adversaries and the clocks that several benchmarks use."""

import subprocess
import time
from pathlib import Path

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"

WALKED = ["trefoil", "snake", "sphere", "torus", "three-sphere"]
SHAPES = ["circle", "trefoil", "wave", "snake", "sphere", "torus", "flat-torus", "projective-plane"]
SHAPES += ["klein", "dumbbell", "three-sphere", "snake-surface"]
STRICT = ["exact", "rounding", "noise", "swapper", "packing", "decoy", "bias", "needle", "dimples"]


def timed(action, *arguments, clock=time.process_time, **keys):
    """What an action returns, and its seconds."""
    started = clock()
    return action(*arguments, **keys), clock() - started


def command_seconds(*command, runs=1):
    """The least real time that a command takes."""
    keys = {"check": True, "capture_output": True, "clock": time.perf_counter}
    return min(timed(subprocess.run, list(map(str, command)), **keys)[1] for _ in range(runs))
