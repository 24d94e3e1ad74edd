"""`needle` and `dimples`, and the parts from which users build the like."""

import numpy as np
import pytest
from bump_cases import around, federer_reach, scenario
from small_agents import Script, constant

import sqgame
from sqgame import BadInput, Ball, Estimate, Query
from sqgame.adversaries.dimples import Dimples
from sqgame.adversaries.needle import Needle
from sqgame.game.model import outside_model


def opened(adversary, shape, **keys):
    game = scenario(shape, **keys)
    world = game.placed(0)
    (truth,) = adversary.open(world, game.rules, np.random.default_rng(0))
    assert outside_model(truth, game.rules) is None
    return world, truth, game.rules


def test_tangents_and_normals_of_a_round_sphere():
    world, rng = scenario("sphere").world, np.random.default_rng(0)
    points = world.sample(200, rng)
    radial = points / np.linalg.norm(points, axis=1, keepdims=True)
    tangents = world.tangents((1.1 * points).tolist())
    assert np.allclose(tangents @ tangents.mT, np.eye(2))
    assert np.allclose(tangents @ radial[..., None], 0, atol=1e-7)
    assert set(np.vecdot(world.normals(points, rng), radial).round(6)) == {-1, 1}


def test_the_narrowest_bump_follows_its_closed_form_and_a_narrower_is_illegal():
    game, rng, height = scenario("circle"), np.random.default_rng(0), 1e-6
    world, rules = game.placed(0), game.rules
    width = sqgame.narrowest_bump(world, rules, height)
    assert width == pytest.approx(np.sqrt(12 * height * rules.reach), rel=0.01)
    centre = world.sample(1, rng)
    vector = height * world.normals(centre, rng)
    assert outside_model(world.bumped(centre, vector, width), rules) is None
    assert "reach" in outside_model(world.bumped(centre, vector, 0.999 * width), rules)
    assert sqgame.narrowest_bump(world, rules, rules.reach / 2) is None
    with pytest.raises(BadInput, match="positive"):
        sqgame.narrowest_bump(world, rules, 0)


@pytest.mark.parametrize(
    ("shape", "keys"),
    [
        ("circle", {"ambient": 256, "density": 1000}),
        ("torus", {"model": "bounding-ball", "density": 3}),
        ("three-sphere", {}),
    ],
)
def test_the_needle_stands_just_above_eps(shape, keys):
    world, truth, rules = opened(Needle(), shape, **keys)
    (bump,) = truth.features
    assert world.distance(truth.map(bump.centre[None])) == pytest.approx(1.1 * rules.eps)
    assert truth.reach == pytest.approx(rules.reach)


def test_dimples_cover_the_shape_and_bend_it_to_the_declared_reach():
    world, truth, rules = opened(Dimples(), "sphere", eps=1e-3)
    rng = np.random.default_rng(0)
    assert (world.distance(truth.sample(2000, rng)) > 1e-9).mean() > 0.6
    tops = [around(truth, bump.centre, 0.1 * bump.radius, 20, rng) for bump in truth.features[:9]]
    assert 1 <= federer_reach(truth, np.vstack(tops)) / rules.reach < 1.1


@pytest.mark.parametrize("adversary", [Needle, Dimples])
def test_too_high_a_bump_is_lowered_or_left_out(adversary):
    world, truth, rules = opened(adversary(), "circle", eps=0.5)
    assert truth.height == pytest.approx(rules.reach / 7, rel=0.02)
    world, truth, _ = opened(adversary(), "circle", reach=world.reach)
    assert truth is world


def test_the_plain_shape_loses_to_the_needle_and_a_walk_wins():
    plain, angles = scenario("circle").placed(0), np.linspace(0, 2 * np.pi, 500, endpoint=False)
    ring = plain.lift(2 * np.c_[np.cos(angles), np.sin(angles), 0 * angles] - plain.anchor)
    handed = Script(estimate=Estimate(ring, np.c_[np.arange(500), np.roll(np.arange(500), 1)]))
    assert sqgame.play("circle", handed, "needle[height=0.9]").outcome == "win"
    assert sqgame.play("circle", handed, "needle").reason == "too-far"
    assert sqgame.play("circle", "rescaled", "needle").outcome == "win"


@pytest.mark.parametrize("within", [None, Ball(np.zeros(3), 5)])
@pytest.mark.parametrize(("tau", "hidden"), [(1e-2, True), (1e-4, False)])
def test_plain_answers_hide_the_bump_as_far_as_tau_allows(tau, hidden, within):
    plain = scenario("circle").placed(0)
    strayed = Query(lambda x: (plain.distance(x) / 1.2e-4) ** 2, within, smooth="continuous")
    result = sqgame.play("circle", Script(strayed), "needle", eps=1e-4, tau=tau)
    (asked,) = result.transcript
    assert asked.mean > 1e-3
    assert asked.answer == pytest.approx(0 if hidden else asked.mean - 0.9 * tau, abs=1e-9)


@pytest.mark.parametrize(
    ("answers", "errors"),
    [("bias[side=low]", {-0.9}), ("noise[kind=corners]", {-0.9, 0.9}), ("swapper", {0})],
)
def test_answers_follow_the_named_rule(answers, errors):
    learner = Script(constant(0.3, k=50))
    (asked,) = sqgame.play("circle", learner, f"dimples[answers={answers}]", tau=1e-3).transcript
    assert set(((asked.answer - asked.mean) / 1e-3).round(9)) == errors


@pytest.mark.parametrize("answers", [*sqgame.list()["adversaries"], "decoy[kind=ripple,gap=2]"])
def test_no_built_in_rule_voids_a_match(answers):
    learner = Script(Query(lambda x: x / 20, smooth=True))
    result = sqgame.play("circle", learner, f"needle[answers={answers},height=2]", tau=1e-2)
    assert result.reason == "resigned"
    assert result.world.height == pytest.approx(min(2 * result.rules.eps, 1 / 7), rel=0.02)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("height=0", "positive"),
        ("height=tall", "positive"),
        ("answers=3", "built-in"),
        ("answers=bais", "bias"),
        ("answers=bias[side=up]", "high or low"),
        ("answers=mine.py:Mine", "built-in"),
    ],
)
def test_bad_options_are_refused(options, cause):
    with pytest.raises(BadInput, match=cause):
        sqgame.play("circle", adversary=f"needle[{options}]")
