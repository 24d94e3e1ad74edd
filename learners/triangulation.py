"""The tangential Delaunay complex of a net, with weight repair (Theorem 2.1)."""

import numpy as np

from sqgame.geometry import Bools, Floats, Ints
from sqgame.geometry.faces import distinct_rows
from sqgame.protocol import Estimate, Rules

from .neighbourhoods import fitted_tangents, nearest_neighbours

# By dimension: neighbours that may join a star, those that fit its plane, and its most simplices.
_SIZES = {1: (6, 2, 2), 2: (20, 12, 15), 3: (48, 24, 63)}
_HIGHER_SIZES = (56, 40, 400)
_ROUNDS = 60
_WEIGHT = 0.25


def triangulate(
    points: Floats, tangents: Floats, rules: Rules, rng: np.random.Generator
) -> Estimate:
    """Join (V, n) points of a net, with (V, d, n) tangents, into d-simplices."""
    points = np.ascontiguousarray(points, dtype=float)
    stars = _Stars(points, np.asarray(tangents, dtype=float), rules, rng)
    stars.repair(rng)
    simplices, agreed = stars.simplices(np.arange(len(points)))
    return Estimate(points, distinct_rows(np.sort(simplices, axis=1))[0])


class _Stars:
    def __init__(
        self, points: Floats, tangents: Floats, rules: Rules, rng: np.random.Generator
    ) -> None:
        self.points, self.radius = points, float(rules.reach)
        slots, fitting, room = _SIZES.get(rules.d, _HIGHER_SIZES)
        self.neighbours = nearest_neighbours(points, slots, 1.5 * rules.reach, rules.eps, rng)
        self.tangents = fitted_tangents(points, tangents, self.neighbours[:, :fitting])
        nearest = np.minimum(self.neighbours[:, 0], len(points) - 1)
        self.heaviest = _WEIGHT * np.square(points[nearest] - points).sum(axis=1)
        self.weights = 1e-6 * self.heaviest * rng.random(len(points))
        self.masks = np.zeros((len(points), room + 1), np.int64)
        self.build(np.arange(len(points)))

    def build(self, chosen: Ints) -> None:
        from .stars import build_stars

        build_stars(
            chosen,
            self.points,
            self.tangents,
            self.neighbours,
            self.weights,
            self.radius,
            self.masks,
        )

    def simplices(self, chosen: Ints) -> tuple[Ints, Bools]:
        from .stars import list_simplices

        count = np.count_nonzero(self.masks[chosen])
        simplices = np.empty((count, self.tangents.shape[1] + 1), np.int64)
        agreed = np.empty(count, bool)
        list_simplices(chosen, self.neighbours, self.masks, simplices, agreed)
        return simplices, agreed

    def around(self, chosen: Ints) -> Ints:
        near = np.union1d(chosen, self.neighbours[chosen])
        return near[near < len(self.points)]

    def repair(self, rng: np.random.Generator) -> None:
        suspects = np.arange(len(self.points))
        for _ in range(_ROUNDS):
            simplices, agreed = self.simplices(suspects)
            disputed = simplices[~agreed]
            if not len(disputed):
                return
            priority = rng.random(len(self.points))[disputed]
            redrawn = np.unique(disputed[np.arange(len(disputed)), priority.argmax(axis=1)])
            self.weights[redrawn] = self.heaviest[redrawn] * rng.random(len(redrawn))
            suspects = np.union1d(self.around(redrawn), disputed)
            self.build(suspects)
