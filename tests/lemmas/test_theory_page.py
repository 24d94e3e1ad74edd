import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def test_the_files_and_tests_that_the_theory_page_names_exist():
    named = re.findall(r"`([\w/]+\.py)(?:::(\w+))?`", (ROOT / "docs/theory.md").read_text("utf-8"))
    assert len(named) > 40
    for file, test in named:
        if test:
            assert f"def {test}(" in (ROOT / "tests" / file).read_text("utf-8"), (file, test)
        else:
            assert (ROOT / file).is_file(), file
