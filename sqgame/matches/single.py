"""The `play` command: one match, under its limits, shown and saved."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..game.result import Result
from ..loading.scenario import build
from .limited import play_limited
from .playing import Match, match_from, run_match
from .progress import Coverage, Progress, match_progress
from .recordings import prepare_folder, save_match


def play(
    scenario: Any,
    learner: Any = None,
    adversary: Any = None,
    seed: int | None = None,
    *,
    out: str | os.PathLike[str] | None = None,
    progress: bool = False,
    **keys: Any,
) -> Result:
    """Play one match and return the referee's verdict.

    `scenario` is a built-in name, a TOML file, a dict of its keys, a shape file, `file.py:name`
    or a Formula. An agent is a name, `module:Class`, `file.py:Class`, a class or an instance.
    `keys` are scenario keys, such as `tau` and `eps`. The match is saved in the folder `out`.

    Raises BadInput where the match cannot be played. An agent's fault is a result, not an error.
    """
    match = match_from(scenario, learner, adversary, seed, keys)
    build(match.settings)
    folder = None if out is None else prepare_folder(Path(out).expanduser())
    with match_progress(enabled=progress) as show:
        result = run_within_limits(match, show)
    if folder is not None:
        save_match(match, result, folder)
    return result


def run_within_limits(match: Match, show: Callable[[Progress], None] | None = None) -> Result:
    """Play here, or in a worker that can be killed if the match has a limit on time or memory."""
    if match.settings.timeout or match.settings.memory:
        return play_limited(match, on_event=show)
    return run_match(match, [Coverage(show)] if show else [])
