"""An attack on learners that count on a shape being smoother than the rules declare."""

from sqgame.geometry import Floats
from sqgame.lower_bounds.packings import packed_centres
from sqgame.worlds.world import World

from .bumping import Bumping


class Dimples(Bumping):
    """Covers the shape in bumps that bend it to the declared reach.

    Args:
        answers: A built-in adversary, such as "noise[kind=corners]", whose rule gives the answers.
            "plain" answers as nearly as is legal as if there were no bumps.
        height: In units of ε. At 1 a bump is a few of a walk's steps across.
    """

    def __init__(self, answers: str = "bias", height: float = 1.0) -> None:
        super().__init__(answers, height)

    def bumps(self, world: World, width: float) -> tuple[Floats, Floats]:
        centres = packed_centres(world, self.rules, width, self.rng)
        return centres, world.normals(centres, self.rng)
