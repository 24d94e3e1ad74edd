"""Runs the manual: each page's blocks in order, in a folder of their own."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest
from typer.main import get_command
from typer.testing import CliRunner

from sqgame.cli.commands import app
from sqgame.loading.settings import read_toml

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r'^```(\w+)(?: title="([^"]+)")?\n(.*?)^```', re.MULTILINE | re.DOTALL)


def run_command(line):
    words = shlex.split(line, comments=True)
    if words[:1] != ["sqgame"]:
        return
    if "--scheduler" in words or re.search(r"#.*minute", line):
        # It needs a cluster, or is marked as long, so only its flags are checked.
        get_command(app).commands[words[1]].make_context(words[1], words[2:])
        return
    done = CliRunner().invoke(app, words[1:], catch_exceptions=False)
    assert done.exit_code == 0, f"{line}\n{done.output}"
    assert not done.stdout.startswith(("LOSS", "VOID")) or "# loses" in line, done.stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_snippet_runs_and_every_link_resolves(page, tmp_path, monkeypatch):
    text = page.read_text(encoding="utf-8")
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", BLOCK.sub("", text)):
        assert (page.parent / target).exists(), target
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "examples", "examples")
    namespace = {"__name__": "manual"}
    for language, title, code in BLOCK.findall(text):
        if title:
            Path(title).write_text(code, encoding="utf-8")
        if language == "toml":
            assert read_toml(Path(title)), "a TOML block has a title, and a command that uses it"
        elif language == "python" and title:
            for name, value in runpy.run_path(title).items():
                if name.startswith("test_"):
                    value()
        elif language == "python":
            exec(code, namespace)
        elif language == "sh":
            for line in code.splitlines():
                run_command(line)
