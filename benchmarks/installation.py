"""Install from a wheel and from a git URL into clean environments, and play there.

It installs the committed tree, and downloads the dependencies.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

PLUG_IN = {
    "pyproject.toml": (
        '[project]\nname = "third-party"\nversion = "1"\n'
        '[project.entry-points."sqgame.learners"]\nborrowed = "third_party:Borrowed"\n'
    ),
    "third_party.py": (
        "from sqgame.learners import Naive\n\n"
        'class Borrowed(Naive):\n    """A third party\'s learner."""\n'
    ),
}


def run(*command, cwd):
    return subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


def check(source, folder):
    folder.mkdir()
    (folder / "learners.py").write_text("raise ImportError('this file must not be imported')\n")
    (folder / "plug-in").mkdir()
    for name, text in PLUG_IN.items():
        (folder / "plug-in" / name).write_text(text)
    pip, sqgame = (folder / "env" / "bin" / name for name in ("pip", "sqgame"))
    started = time.perf_counter()
    run(sys.executable, "-m", "venv", "env", cwd=folder)
    run(pip, "install", "--quiet", "--no-compile", source, "./plug-in", cwd=folder)
    played = json.loads(
        run(sqgame, "play", "circle", "--learner", "borrowed", "--json", cwd=folder)
    )
    first = time.perf_counter()
    run(sqgame, "tournament", cwd=folder)
    report = folder / "sqgame-results" / "default" / "report.html"
    print(
        f"{folder.name}: a third party's learner gets a {played['outcome']} {first - started:.0f} s"
        f" after the start of installing; the default tournament then takes"
        f" {time.perf_counter() - first:.0f} s, and its report has {report.stat().st_size:,} bytes"
    )


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        run("git", "clone", "--quiet", ROOT, "clone", cwd=folder)
        run(sys.executable, "-m", "build", "--outdir", "dist", "clone", cwd=folder)
        check(next(folder.glob("dist/*.whl")), folder / "wheel")
        check(f"git+{ROOT.as_uri()}", folder / "git")


if __name__ == "__main__":
    main()
