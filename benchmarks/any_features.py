"""How often the referee meets its guarantee: `python -m benchmarks.any_features [COUNT]`.

Each draw is a shape, a kind of feature, a region, a τ from 1e-5 to 1e-3, and a mass from τ up.
"""

import sys
from pathlib import Path

import numpy as np

from sqgame.integration import WorkLimit, means

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "support"))
from feature_cases import KINDS, REGIONS, SHAPES, feature
from integration_cases import Asked, scenario


def error_in_taus(seed):
    rng = np.random.default_rng([seed, 1])
    drawn = rng.choice(SHAPES), rng.choice(KINDS), rng.choice(list(REGIONS))
    # Light features are the hard ones, so half of the masses are below 4τ.
    tau, taus = 10 ** rng.uniform(-5, -3), 300 ** rng.random() ** 2
    case = feature(*drawn, taus * tau, rng)
    try:
        found = means([scenario(drawn[0]).world], [Asked(case.fn, case.within, False)], tau, seed)
    except WorkLimit:
        found = [np.array([[np.inf]])]
    error = abs(found[0][0, 0] - case.truth) / tau
    if error > 0.1:
        print(f"seed {seed}: {', '.join(drawn)}, τ = {tau:.2g}, {taus:.2f}τ: off by {error:.2f}τ")
    return error


def main():
    errors = np.array([error_in_taus(seed) for seed in range(int((sys.argv[1:] or [3000])[0]))])
    print(
        f"{(errors <= 0.1).sum():,} of {len(errors):,} within τ/10 (target: 999 in 1,000);"
        f" the worst is {errors.max():.3f}τ"
    )


if __name__ == "__main__":
    main()
