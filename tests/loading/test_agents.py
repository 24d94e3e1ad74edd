import os
import re
import subprocess
import sys

import pytest
from small_agents import Moments

import sqgame
from sqgame import BadInput
from sqgame.adversaries.noise import Noise
from sqgame.loading.agents import find_agent

MINE = """
import sqgame
from helper import SIZE

class Mine(sqgame.Learner):
    def __init__(self, **options):
        self.options, self.size = options, SIZE

    def play(self, rules, rng):
        return None
"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "mine.py").write_text(MINE)
    (tmp_path / "helper.py").write_text("SIZE = 1")
    return tmp_path


def test_keywords_are_read_as_values(folder):
    agent = find_agent("mine.py:Mine[a=1e-3, b=text,c=true,d=(1,2)]", "learner", folder)
    assert agent.fresh().options == {"a": 1e-3, "b": "text", "c": True, "d": (1, 2)}


def test_an_agent_keeps_the_text_that_it_was_found_with(folder):
    before = find_agent("mine.py:Mine", "learner", folder)
    (folder / "helper.py").write_text("SIZE = 2")
    after = find_agent("mine:Mine", "learner", folder)
    assert (before.fresh().size, after.fresh().size) == (1, 2)
    assert before.fingerprint() != after.fingerprint()


@pytest.mark.parametrize(
    ("spec", "role", "message"),
    [
        ("propogation", "learner", "Did you mean 'propagation'"),
        ("noise[knd=corners]", "adversary", "Did you mean 'kind'"),
        ("noise[kind=corner]", "adversary", "uniform or corners"),
        ("noise[corners]", "adversary", "noise[kind=corners]"),
        ("exact[a={[]}]", "adversary", "takes no keywords"),
        ("mine.py", "learner", "Name the class"),
        ("mine.py:Mind", "learner", "Did you mean 'Mine'"),
        ("mine.py:Mine", "adversary", "must subclass sqgame.Adversary"),
        ("absent.py:Mine", "learner", "Cannot read"),
        ("absent:Mine", "learner", "Cannot import"),
    ],
)
def test_a_bad_agent_is_refused(folder, spec, role, message):
    with pytest.raises(BadInput, match=re.escape(message)):
        find_agent(spec, role, folder)


def test_a_file_that_fails_names_its_line(folder):
    (folder / "broken.py").write_text("x = 1\ny = x / 0\n")
    with pytest.raises(BadInput, match=r"ZeroDivisionError.*line 2"):
        find_agent("broken.py:Mine", "learner", folder)


def test_every_way_to_name_an_agent_gives_one_result():
    forms = [
        "noise[kind=corners]",
        "sqgame.adversaries.noise:Noise[kind=corners]",
        Noise("corners"),
    ]
    assert len({sqgame.play("circle", adversary=form).hausdorff for form in forms}) == 1
    assert find_agent(Noise("corners"), "adversary").spec == "noise[kind=corners]"


def test_a_match_plays_a_copy():
    class Counting(Moments):
        def play(self, rules, rng):
            self.corners += 1
            return super().play(rules, rng)

    learner = Counting(50)
    assert [sqgame.play("circle", learner).vertices for _ in range(2)] == [51, 51]


SCRIPT = """
import numpy as np, sqgame
from sqgame.loading.agents import find_agent
WORDS = {"a", "b", "c"}
def step(): return %s
class Mine(sqgame.Learner):
    table = np.arange(3)
    def play(self, rules, rng):
        super().play
        return "a" in WORDS and step()
print(find_agent(Mine(), "learner").fingerprint())
"""


def test_a_scripts_agent_has_one_fingerprint_until_it_is_edited():
    def fingerprint(step, hash_seed):
        environment = os.environ | {"PYTHONHASHSEED": hash_seed}
        return subprocess.check_output([sys.executable, "-c", SCRIPT % step], env=environment)

    assert fingerprint(1, "1") == fingerprint(1, "2") != fingerprint(2, "1")


def test_an_edit_anywhere_in_a_users_package_changes_the_fingerprint(folder, monkeypatch):
    (folder / "own_lab/core").mkdir(parents=True)
    (folder / "own_lab/agents.py").write_text(MINE.replace("helper", ".core.sizes"))
    (folder / "own_lab/core/sizes.py").write_text("SIZE = 1")
    monkeypatch.syspath_prepend(folder)
    agent = find_agent("own_lab.agents:Mine", "learner")
    before = agent.fingerprint()
    (folder / "own_lab/core/sizes.py").write_text("SIZE = 2")
    assert agent.fingerprint() != before
