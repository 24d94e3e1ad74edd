"""A learner built from the public subroutines, which projects twice to get closer to M.

sqgame play trefoil --learner examples/my_learner.py:Careful
"""

import sqgame
from sqgame.learners import find_seed, project, tangent, triangulate, walk


def project_twice(point, rules):
    point = yield from project(point, rules)
    return None if point is None else (yield from project(point, rules))


class Careful(sqgame.Learner):
    def play(self, rules, rng):
        seed = yield from find_seed(rules)
        if seed is None:
            return None
        net = yield from walk(rules, seed, project_twice, tangent)
        return triangulate(net.points, net.tangents, rules, rng)
