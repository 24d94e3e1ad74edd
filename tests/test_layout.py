import ast
import importlib.util
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
LAYERS = [
    "errors",
    "keys",
    "threads",
    "compiling",
    "geometry",
    "protocol",
    "worlds",
    "integration",
    "game",
]
LAYERS += ["lower_bounds", "shape_files", "loading", "oracles", "workers", "matches", "describe"]
LAYERS += ["reporting", "tournaments", "testing", "cli"]
PLUG_INS = {
    "learners": {"compiling", "geometry", "protocol"},
    "adversaries": {"geometry", "protocol", "worlds", "game", "lower_bounds", "loading", "oracles"},
    "scenarios": {"errors", "geometry", "worlds"},
}


def imported_parts(path):
    """The parts of sqgame that a file imports."""
    folders = path.relative_to(ROOT).parent.parts
    package = ".".join(folders if folders[0] == "sqgame" else ("sqgame", *folders))
    for node in ast.walk(ast.parse(path.read_text())):
        names = []
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            module = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            names = [f"{module}.{alias.name}" for alias in node.names]
        yield from (name.split(".")[1] for name in names if name.startswith("sqgame."))


def files(folder):
    return sorted(folder.rglob("*.py")) or [folder.with_suffix(".py")]


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_point_up_the_list(layer):
    allowed = set(LAYERS[: LAYERS.index(layer) + 1])
    if "loading" in allowed:
        allowed |= set(PLUG_INS)
    for path in files(ROOT / "sqgame" / layer):
        assert set(imported_parts(path)) <= allowed, path


@pytest.mark.parametrize("folder", PLUG_INS)
def test_plug_ins_import_only_what_their_role_may_know(folder):
    for path in files(ROOT / folder):
        assert set(imported_parts(path)) <= PLUG_INS[folder] | {folder}, path


@pytest.mark.parametrize("name", ["sqgame", "sqgame.learners", "sqgame.testing", "sqgame.geometry"])
def test_no_module_shares_a_name_with_a_public_function(name):
    package = importlib.import_module(name)
    modules = {path.stem for path in Path(package.__file__).parent.iterdir()}
    assert all(getattr(package, public) is not None for public in package.__all__)
    assert not modules & set(package.__all__)


def test_the_command_line_starts_without_the_heavy_libraries():
    script = "import sys, sqgame.cli.commands; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert not loaded & {"numba", "scipy", "cvxpy", "matplotlib", "hypothesis", "trimesh"}


def test_a_star_import_hides_no_builtin_and_works_in_a_clone():
    script = "from sqgame import *; import sqgame; print(list('a'), play, sqgame.learners.Naive)"
    assert subprocess.check_output([sys.executable, "-c", script], cwd=ROOT).startswith(b"['a']")
