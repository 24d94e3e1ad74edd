"""How a tournament scales with its workers and with its number of matches."""

import argparse
import tempfile
import time
from pathlib import Path
from typing import Any

import sqgame


class Resign(sqgame.Learner):
    """A user's learner that costs nothing, which leaves only the tournament's own work."""

    def play(self, rules: sqgame.Rules, rng: Any) -> Any:
        yield from ()


def timed(**keys: Any) -> tuple[float, float]:
    """The seconds that a whole tournament takes, report included, and the report's MB."""
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        sqgame.tournament(adversaries=["noise"], out=folder, progress=False, **keys)
        return time.perf_counter() - started, (Path(folder) / "report.html").stat().st_size / 1e6


def workers(matches: int) -> None:
    keys = {"learners": ["propagation"], "scenarios": ["sphere"]}
    timed(**keys, seeds=1)  # Fills Numba's cache, and this process's imports.
    one, two = (timed(**keys, seeds=matches, jobs=jobs)[0] for jobs in (1, 2))
    print(f"{matches} matches on the sphere: {one:.1f} s with 1 worker, {two:.1f} s with 2")
    print(f"  matches a second, 2 workers over 1: {one / two:.2f}× (target: at least 1.7×)")


def length(matches: int) -> None:
    keys = {"learners": [Resign], "scenarios": ["circle"]}
    (short, _), (long, size) = (timed(**keys, seeds=seeds) for seeds in (matches // 10, matches))
    print(f"Trivial matches: {short:.1f} s for {matches // 10:,}, {long:.1f} s for {matches:,}")
    print(f"  ten times the matches: {long / short:.1f}× the time (target: at most 12×)")
    print(f"  their report: {size:.1f} MB (target: under 15 MB)")


def main(real: int = 200, trivial: int = 10_000) -> None:
    workers(real)
    length(trivial)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--real", type=int, default=200, help="matches that time the workers")
    parser.add_argument("--trivial", type=int, default=10_000, help="matches in the long run")
    main(**vars(parser.parse_args()))
