import inspect
import re
from pathlib import Path

import pytest
from typer.main import get_command

import sqgame
from sqgame.cli.commands import app
from sqgame.keys import KEYS


def test_every_key_is_a_keyword_a_flag_and_a_row_of_the_manual():
    flags = {option.name: option for option in get_command(app).commands["play"].params}
    page = (Path(__file__).parents[1] / "docs" / "scenarios.md").read_text(encoding="utf-8")
    rows = " ".join(re.findall(r"^\| (`.*?) \|", page, re.MULTILINE))
    for name in KEYS:
        assert inspect.signature(sqgame.play).parameters[name].default is None
        assert flags[name].help.endswith(".") and f"`{name}`" in rows


@pytest.mark.parametrize("command", [sqgame.play, sqgame.inspect, sqgame.bound])
def test_a_misspelt_key_is_bad_input(command):
    with pytest.raises(sqgame.BadInput, match="Did you mean 'ambient'"):
        command("circle", ambiant=4)
