"""The lower bounds, played: a learner under the query floor, and a game under the floor on ε."""

import sys

import sqgame

FINE = {"eps": 1e-5, "ambient": 16, "tau": 1e-8}
HOPELESS = {"eps": 1e-4, "tau": 1e-2}

# The game, the learner, the adversary, and whether every seed should be won or none.
MATCHES = [
    (FINE, "sphere-fit", "rounding", True),
    (FINE, "sphere-fit", "packing", False),
    (FINE, "propagation", "rounding", True),
    (FINE, "propagation", "packing", True),
    (HOPELESS, "propagation", "swapper", False),
    (HOPELESS, "naive", "swapper", False),
]


def main(seeds=20):
    for keys, learner, adversary, winning in MATCHES:
        results = [sqgame.play("circle", learner, adversary, seed, **keys) for seed in range(seeds)]
        outcomes = [result.outcome for result in results]
        print(
            f"circle, ε = {keys['eps']:g}, τ = {keys['tau']:g}: {learner} against {adversary} "
            f"won {outcomes.count('win')} of {seeds} (target {seeds * winning}), "
            f"{outcomes.count('void')} void, at most {max(r.queries for r in results):,} queries; "
            f"floor {results[0].floor}, floor on ε {results[0].eps_floor:.2g}"
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
