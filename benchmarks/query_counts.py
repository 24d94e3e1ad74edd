"""How the learners' queries grow with the ambient dimension and with precision."""

import math

import numpy as np

import sqgame


def growth_with_dimension():
    played = {
        (learner, n): sqgame.play("sphere", learner, "noise", ambient=n)
        for learner in ("naive", "propagation", "rescaled")
        for n in (32, 64)
    }
    each = {key: result.queries / result.vertices for key, result in played.items()}
    print("sphere, all won:", all(result.outcome == "win" for result in played.values()))
    for learner, target in (("naive", "about 4"), ("propagation", "≤ 2.5"), ("rescaled", "none")):
        growth = each[learner, 64] / each[learner, 32]
        print(f"  {learner}: queries a vertex, n = 64 over n = 32: {growth:.2f} (target {target})")
    pairs = [
        ("propagation", "naive", 3),
        ("rescaled", "propagation", 2.5),
        ("rescaled", "naive", 10),
    ]
    for fewer, more, target in pairs:
        ratio = played[more, 64].queries / played[fewer, 64].queries
        print(f"  n = 64: {fewer} asks {ratio:.1f}× fewer than {more} (target ≥ {target})")


def growth_with_precision():
    for shape, d, eps in (("trefoil", 1, (1e-2, 1e-4)), ("sphere", 2, (3e-2, 3e-3))):
        values = np.geomspace(*eps, 4)
        for learner in ("propagation", "rescaled"):
            queries = [sqgame.play(shape, learner, eps=one).queries for one in values]
            slope = np.polyfit(np.log(values), np.log(queries), 1)[0]
            print(f"{shape}, {learner}: queries ~ ε^{slope:.3f} (target {-d / 2} ± 0.1)")


def seed_search():
    for shape in ("circle", "sphere", "torus"):
        for n in (3, 32):
            result = sqgame.play(shape, "rescaled", "rounding", ambient=n, model="bounding-ball")
            asked = sum(entry.label == "seed" for entry in result.transcript)
            rules = result.rules
            bound = 4 * n * math.log2(10 * math.sqrt(n) * rules.radius / rules.reach)
            print(f"{shape}, n = {n}: the seed search asks {asked} (target ≤ {bound:.0f})")


def main():
    growth_with_dimension()
    growth_with_precision()
    seed_search()


if __name__ == "__main__":
    main()
