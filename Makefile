PYTHON ?= python3

.PHONY: run test lint docs benchmarks

run: .venv/.run
	.venv/bin/sqgame tournament

test: .venv/.dev
	.venv/bin/python -m pytest -q -n auto

lint: .venv/.dev
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy

docs: .venv/.dev
	.venv/bin/mkdocs build --strict

benchmarks: .venv/.dev
	.venv/bin/python -m benchmarks

# A .venv that uv made has no pip, so this runs on an existing one too.
.venv/bin/pip:
	$(PYTHON) -m venv .venv

.venv/.run: pyproject.toml | .venv/bin/pip
	.venv/bin/pip install --quiet --no-compile --editable .
	touch $@

.venv/.dev: pyproject.toml | .venv/bin/pip
	.venv/bin/pip install --quiet --no-compile --editable ".[dev]"
	touch $@ .venv/.run
