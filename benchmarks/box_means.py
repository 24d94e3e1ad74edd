"""The cost of a box that misses the manifold beside one that meets it, and of a search's box."""

from itertools import product

import numpy as np

from sqgame import Box
from sqgame.integration import means
from sqgame.loading.scenario import build
from sqgame.loading.settings import settings_from

from .ball_means import timed

TAU = 1e-6


class Mass:
    smooth = True

    def __init__(self, box):
        self.within = box

    def values(self, points):
        return np.ones((len(points), 1))

    def width(self):
        return 1


def masses(world, boxes):
    """The boxes' masses, and the CPU time of each."""
    found, seconds = timed(lambda: means([world], [Mass(box) for box in boxes], TAU))
    return found.ravel(), seconds / len(boxes)


def grid_boxes(world, radius, levels=6):
    """What a grid learner asks: the children of every cell that holds mass."""
    corners, side = np.full((1, world.n), -radius), 2 * radius
    for _ in range(levels):
        side /= 2
        steps = side * np.array(list(product([0, 1], repeat=world.n)))
        corners = (corners[:, None] + steps).reshape(-1, world.n)
        boxes = [Box(corner, corner + side) for corner in corners]
        held = masses(world, boxes)[0] > 0
        corners = corners[held]
    return [
        [box for box, holds in zip(boxes, held, strict=True) if holds == kind] for kind in (0, 1)
    ]


def search_boxes(world, radius, rng, count=200):
    """Boxes about points of M, narrowed in some coordinates and with a margin, as in a search."""
    halves = radius * 0.5 ** rng.integers(1, 6, (count, 1)) * rng.choice([1, 0.5], (count, world.n))
    centres = world.sample(count, rng) + halves * rng.uniform(-1, 1, halves.shape)
    return [Box(c - half, c + half, 0.05) for c, half in zip(centres, halves, strict=True)]


def main():
    for name in "circle", "sphere":
        scenario = build(settings_from(name, {}))
        world = scenario.placed(0)
        missing, meeting = (masses(world, b)[1] for b in grid_boxes(world, scenario.rules.radius))
        print(
            f"{name}: a grid's box takes {1e6 * meeting:.0f} µs if it meets M and "
            f"{1e6 * missing:.0f} µs if it misses, a ratio of {missing / meeting:.3f} "
            "(target: under 0.1)"
        )
    scenario = build(settings_from("torus", {"ambient": 32, "model": "bounding-ball"}))
    world = scenario.placed(0)
    boxes = search_boxes(world, scenario.rules.radius, np.random.default_rng(0))
    print(f"torus in R^32: a search's box takes {1e3 * masses(world, boxes)[1]:.1f} ms")


if __name__ == "__main__":
    main()
