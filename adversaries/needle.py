"""An attack on learners that skip any part of the shape."""

from sqgame.geometry import Floats
from sqgame.lower_bounds.packings import free_points
from sqgame.worlds.world import World

from .bumping import PLAIN, Bumping

PLACES = 8
"""Of about this many random places, the bump takes the one of lowest density."""


class Needle(Bumping):
    """Hides one bump, just higher than ε and as narrow as the model allows.

    Args:
        answers: "plain" answers as nearly as is legal as if there were no bump. Any built-in
            adversary, such as "noise[kind=corners]", answers by its own rule.
        height: In units of ε. Above 1, an estimate of the shape without the bump loses.
    """

    def __init__(self, answers: str = PLAIN, height: float = 1.1) -> None:
        super().__init__(answers, height)

    def bumps(self, world: World, width: float) -> tuple[Floats, Floats]:
        places = free_points(world, self.rules, width, PLACES, self.rng)
        centre = places[[world.nearest(places).density.argmin()]]
        return centre, world.normals(centre, self.rng)
