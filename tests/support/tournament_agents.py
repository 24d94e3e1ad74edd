"""Cheap agents, sound and faulty, for the tests of tournaments."""

import ctypes
import os
import time

import numpy as np

from sqgame import Adversary, Estimate, Learner, Query


class Guess(Learner):
    """Asks once and returns one point, so that its row depends on the world and the answer."""

    def __init__(self, scale=1.0):
        self.scale = scale

    def play(self, rules, rng):
        mean = yield Query(lambda x: x / rules.radius, smooth=True)
        return Estimate([self.scale * rules.radius * mean + rng.normal(size=rules.n) / 100])


class Logged(Guess):
    """Adds a line to a file for each match that it begins."""

    def __init__(self, log, pause=0.0):
        super().__init__()
        self.log, self.pause = log, pause

    def play(self, rules, rng):
        with open(self.log, "a") as file:
            print(rng.bit_generator.state["state"]["state"], file=file)
        time.sleep(self.pause)
        return (yield from super().play(rules, rng))


class Awkward(Exception):
    def __init__(self, first, second):
        super().__init__(f"{first} {second}")


def commit(fault):
    if fault == "loop":
        sum(range(10**12))
    elif fault == "exit":
        os._exit(0)
    elif fault == "segfault":
        ctypes.string_at(0)
    elif fault == "hog":
        kept = [np.ones(1_000_000) for _ in range(100)]
        time.sleep(len(kept))
    raise Awkward("two", "arguments")


class FaultyLearner(Learner):
    def __init__(self, fault):
        self.fault = fault

    def play(self, rules, rng):
        yield Query(lambda x: x[:, 0] / rules.radius, smooth=True)
        commit(self.fault)


class FaultyAdversary(Adversary):
    def __init__(self, fault):
        self.fault = fault

    def answer(self, ask):
        commit(self.fault)


class Meddler(Learner):
    """Breaks the referee for whoever comes next in its process."""

    def play(self, rules, rng):
        import sqgame.game.match

        sqgame.game.match.scored = None


def timeless(rows):
    return [{key: value for key, value in row.items() if key != "seconds"} for row in rows]
