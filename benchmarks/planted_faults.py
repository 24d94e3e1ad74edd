"""How soon `stress` finds and shrinks each planted fault, with its default settings."""

import sys
import time
from pathlib import Path

import sqgame

FILE = Path(__file__).resolve().parents[1] / "tests" / "support" / "planted_faults.py"
FAULTS = ["LongStep", "UniformDensity", "ThreeDimensions", "TrustsMass", "MergesAcrossNecks"]


def main():
    for seed in map(int, sys.argv[1:] or [0]):
        for fault in FAULTS:
            started = time.perf_counter()
            found = sqgame.stress(f"{FILE}:{fault}", seed=seed)
            seconds = time.perf_counter() - started
            smallest = found.failure and {
                **found.failure.game,
                "learner": found.failure.result.reason,
            }
            print(
                f"{fault}, seed {seed}: {len(found.played)} games, {seconds:.0f} s (target ≤ 120)"
            )
            print(f"  {smallest or 'NOT FOUND'}", flush=True)


if __name__ == "__main__":
    main()
