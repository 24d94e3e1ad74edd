import math
from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from learner_oracles import Round, drive, width

from sqgame import Box
from sqgame.learners import find_seed


def hidden(d, n, seed, eps=1 / 30):
    world = Round(d, n, seed)
    offset = world.rng.normal(size=n)
    world.centre = 13 * world.rng.random() * offset / np.linalg.norm(offset)
    return world, replace(world.rules(eps), start=None, radius=16.0)


def test_the_fixed_point_costs_no_query():
    rules = Round(1, 3).rules(0.1)
    found, rounds = drive(find_seed(rules), None)
    assert found is rules.start
    assert rounds == []


@given(st.integers(0, 10**6), st.integers(2, 12), st.lists(st.floats(-1, 1), min_size=1))
def test_the_search_finds_the_circle_within_its_count_under_any_answers(seed, n, errors):
    world, rules = hidden(1, n, seed)
    turns = np.linspace(0, 2 * np.pi, 2000, endpoint=False)
    cloud = world.centre + 2 * np.column_stack([np.cos(turns), np.sin(turns)]) @ world.axes
    places = iter(np.resize(errors, 10_000))

    def answer(query):
        mean = query(cloud).mean() if isinstance(query.within, Box) else world.mean(query)
        return mean + rules.tau * next(places)

    found, rounds = drive(find_seed(rules), answer)
    searching = sum(query.label == "seed" for (query,) in rounds)
    assert world.distance(found) < rules.eps / 2
    assert searching <= 2 * n * math.log2(8 * n**0.5 * rules.radius / rules.reach)


def test_the_search_gives_up_when_every_box_seems_empty():
    _, rules = hidden(2, 8, seed=0)
    assert drive(find_seed(rules), lambda query: np.zeros(width(query, 8)))[0] is None
