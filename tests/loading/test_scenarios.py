import re

import numpy as np
import pytest
from small_agents import Script

import sqgame
from sqgame import BadInput
from sqgame.loading.scenario import build
from sqgame.loading.settings import settings_from


def rules(shape, **keys):
    return build(settings_from(shape, keys)).rules


def test_the_spheres_default_rules():
    found, density = rules("sphere"), 1 / (16 * np.pi)
    assert (found.n, found.d, found.reach, found.eps) == (3, 2, 1, 1 / 30)
    assert (found.f_min, found.f_max) == pytest.approx((0.8 * density, 1.25 * density))
    assert found.tau == pytest.approx(0.1 * 0.8 * density / 30**1.5)
    assert found.radius == pytest.approx(5, rel=0.01) and found.start.tolist() == [0, 0, 0]
    ball = rules("sphere", model="bounding-ball")
    assert ball.start is None and ball.radius == pytest.approx(16, rel=0.01)


def test_eps_follows_tau_up_to_a_fifth_of_the_reach():
    assert rules("torus", tau=rules("torus", eps=0.004).tau).eps == pytest.approx(0.004)
    assert rules("torus", tau=0.1).eps == pytest.approx(0.1)


@pytest.mark.parametrize(
    ("shape", "keys", "message"),
    [
        ("sphre", {}, "Did you mean 'sphere'"),
        ("nowhere/curve.csv", {}, "No such file"),
        (".", {}, "is a folder"),
        ("circle", {"tau": 0}, "tau cannot be 0. It must be positive"),
        ("circle", {"tau": float("nan")}, "tau cannot be nan"),
        ("circle", {"eps": 1}, "below the declared reach, 1"),
        ("circle", {"reach": 2.1}, "above the true reach"),
        ("circle", {"epsilon": 0.1}, "Did you mean 'eps'"),
        ("circle", {"model": "ball"}, "bounding-ball"),
        ("circle", {"budget": True}, "budget cannot be True"),
        ("circle", {"columns": "1,2"}, "table of points"),
        ("circle", {"ambient": 10**6}, "at most 1024"),
        ("flat-torus", {"ambient": 3}, "4 or more"),
    ],
)
def test_bad_input_names_the_cause_and_the_way_out(shape, keys, message):
    with pytest.raises(BadInput, match=re.escape(message)):
        sqgame.play(shape, **keys)


@pytest.mark.parametrize("eps", [1e-6, 1e-300])
def test_a_match_past_the_limit_is_refused_with_an_eps_that_fits(eps):
    with pytest.raises(BadInput, match="the limit is") as refusal:
        sqgame.play("torus", eps=eps)
    advice = float(re.search(r"--eps (\S+)", str(refusal.value))[1])
    assert rules("torus", eps=advice).eps == advice
    with pytest.raises(BadInput):
        rules("torus", eps=advice / 1.3)


def test_a_scenario_file_saved_on_windows_supplies_defaults_that_arguments_override(tmp_path):
    angles = np.linspace(0, 2 * np.pi, 60, endpoint=False)
    np.savetxt(tmp_path / "ring.txt", np.c_[np.cos(angles), np.sin(angles)])
    text = "Shape = 'ring.txt'\nEPS = 0.05\nambient = 5\nadversary = 'Rounding'\nseed = 7\n"
    path = tmp_path / "game.TOML"
    path.write_text(text, encoding="utf-8-sig", newline="\r\n")
    result = sqgame.play(path, ambient=4)
    assert (result.rules.eps, result.rules.n, result.seed) == (0.05, 4, 7)
    assert (result.adversary, result.outcome) == ("rounding", "win")
    assert result.as_dict()["fit_distance"] == result.fit_distance < 1e-3
    assert "ring.txt (columns 1, 2; fitted within" in repr(result)


def test_all_learners_meet_one_world_at_a_seed_and_another_at_the_next():
    def points(learner, seed):
        return sqgame.play("circle", learner, seed=seed).world.sample(5, np.random.default_rng(0))

    assert (points("naive", 1) == points(Script(), 1)).all()
    assert not np.allclose(points(Script(), 1), points(Script(), 2))


def test_a_formula_in_a_file_plays(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "shapes.py").write_text(
        "import numpy as np, sqgame\n"
        "oval = sqgame.Formula(lambda t: np.c_[2 * np.cos(t), np.sin(t)], periods=[2 * np.pi])\n"
    )
    result = sqgame.play(f"{tmp_path}/shapes.py:oval")
    assert result.outcome == "win" and result.true_reach == pytest.approx(1 / 2, rel=0.01)
    with pytest.raises(BadInput, match="Did you mean 'oval'"):
        sqgame.play(f"{tmp_path}/shapes.py:ovel")
    assert sqgame.play("shapes:oval", Script()).true_reach == result.true_reach


def oval(scale=1, shift=0):
    def points(t):
        return shift + scale * np.hstack([3 * np.cos(t), 2 * np.sin(t), np.sin(2 * t) / 2])

    return sqgame.Formula(points, periods=2 * np.pi)


@pytest.mark.parametrize("adversary", ["rounding", "swapper"])
@pytest.mark.parametrize(("scale", "shift"), [(1e-6, 0), (1e6, 0), (1, 5e6)])
def test_units_and_position_change_nothing(adversary, scale, shift):
    shapes = oval(), oval(scale, shift)
    assert sqgame.play(shapes[1], "atlas", adversary).certified
    plain, other = (sqgame.play(one, "rescaled", adversary) for one in shapes)
    assert (other.outcome, other.betti, other.floor) == ("win", plain.betti, plain.floor)
    assert other.hausdorff[0] / scale == pytest.approx(plain.hausdorff[0], rel=0.1)


def test_the_rules_fit_the_world_even_if_a_function_gives_a_new_shape_each_time():
    scales = iter(range(1, 9))
    result = sqgame.play(lambda: oval(next(scales)), Script())
    assert result.true_reach == result.world.reach


def test_a_large_file_is_read_again_after_a_quick_rewrite(tmp_path):
    angles = np.linspace(0, 2 * np.pi, 60, endpoint=False)
    path, reaches = tmp_path / "ring.txt", []
    for radius in (1, 2):
        points = radius * np.c_[np.cos(angles), np.sin(angles)]
        np.savetxt(path, points, header="\n".join(["padding" * 100] * 1600))
        reaches.append(rules(path).reach)
    assert reaches == pytest.approx([0.5, 1], rel=0.01)


def test_the_circle_plays_in_the_plane_and_no_lower():
    assert sqgame.play("circle", ambient=2).outcome == "win"
    with pytest.raises(BadInput, match="2 or more"):
        sqgame.play("circle", ambient=1)
