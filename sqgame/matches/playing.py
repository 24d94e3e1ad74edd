"""Playing one match in this process, from the user's words to a confirmed result."""

import operator
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..errors import BadInput
from ..game.endings import AGENT_ERRORS, MatchOver, crash
from ..game.match import Game, Observer, Service
from ..game.result import Result
from ..game.transcript import Transcript
from ..game.turns import Turn, TurnCell
from ..loading.agents import Agent, Role, find_agent
from ..loading.scenario import Scenario, build, stream
from ..loading.settings import Settings, scenario_file, scenario_table, settings_from
from ..loading.trust import check_agent, check_record, is_counterexample
from ..threads import one_thread
from ..worlds.world import World
from .confirmation import confirm, witnessing

DEFAULT_AGENTS: dict[Role, str] = {"learner": "rescaled", "adversary": "noise"}


@dataclass(frozen=True)
class Match:
    """Everything that decides a result."""

    settings: Settings
    learner: Agent
    adversary: Agent
    seed: int


def match_from(
    scenario: Any, learner: Any, adversary: Any, seed: Any, keys: dict[str, Any]
) -> Match:
    """The match that the arguments describe. Where one is None, a scenario file may supply it."""
    table, folder = scenario_table(scenario, Path())
    settings = settings_from(table, keys, folder)

    given: dict[Role, Any] = {"learner": learner, "adversary": adversary}
    from_table = [role for role in given if given[role] is None and role in table]
    if path := scenario_file(scenario, Path()):
        if is_counterexample(path):
            check_record(path, {role: str(table[role]) for role in from_table}, folder)
        for role in from_table:
            check_agent(table[role], folder)

    def agent(role: Role) -> Agent:
        if role in from_table:
            return find_agent(table[role], role, folder)
        return find_agent(DEFAULT_AGENTS[role] if given[role] is None else given[role], role)

    seed = table.get("seed", 0) if seed is None else seed
    try:
        seed = operator.index(seed)
    except TypeError:
        raise BadInput(f"seed cannot be {seed!r}. It must be a whole number.") from None
    return Match(settings, agent("learner"), agent("adversary"), seed)


def unplayed(match: Match, reason: str, message: str = "") -> Result:
    """A result that holds only what is known before the first query."""
    return _opening(match, build(match.settings), reason, message)


def _opening(match: Match, scenario: Scenario, reason: str, message: str = "") -> Result:
    fit = scenario.world.fit
    return Result(
        reason=reason,
        message=message,
        rules=scenario.rules,
        true_reach=float(scenario.world.reach),
        floor=scenario.floor,
        eps_floor=scenario.eps_floor,
        fit_distance=float(fit.distance) if fit else None,
        columns=list(fit.columns) if fit and fit.columns else None,
        scenario=scenario.name,
        learner=match.learner.name,
        adversary=match.adversary.name,
        seed=match.seed,
    )


@one_thread()
def run_match(
    match: Match,
    observers: Sequence[Observer] = (),
    turn: TurnCell | None = None,
    record: bool = True,
) -> Result:
    """Play in this process. Without `record`, the result holds no transcript."""
    turn = bytearray(1) if turn is None else turn
    # Built once: a shape that is a function need not give the same world twice.
    scenario = build(match.settings)
    result = _opening(match, scenario, "undecided")
    started = time.perf_counter()
    world = result.placement = result.world = scenario.placed(match.seed)
    if record or not match.learner.builtin:
        transcript = result.transcript = Transcript()
        observers = [lambda event: transcript.append(event.record), *observers]
    with witnessing(match.learner, match.seed) as witness:
        try:
            new_game(match, world, observers, turn, result).play()
        except MatchOver as over:
            result.reason, result.message = over.ending
    if witness and result.outcome == "win":
        turn[0] = Turn.LEARNER
        confirm(witness, result, time.perf_counter() - started)
    turn[0] = Turn.REFEREE
    if not record:
        result.transcript = None
    result.seconds = time.perf_counter() - started
    return result


def new_game(
    match: Match, world: World, observers: Sequence[Observer], turn: TurnCell, result: Result
) -> Game:
    """The game between fresh copies of the match's agents."""

    def fresh(agent: Agent, whose: Turn, reason: str) -> Any:
        turn[0] = whose
        try:
            return agent.fresh()
        except AGENT_ERRORS as error:
            raise crash(error, reason) from None

    settings = match.settings
    return Game(
        world=world,
        learner=fresh(match.learner, Turn.LEARNER, "crash"),
        adversary=fresh(match.adversary, Turn.ADVERSARY, "adversary-crash"),
        learner_rng=stream(match.seed, "learner", match.learner.class_name),
        adversary_rng=stream(match.seed, "adversary", match.adversary.class_name),
        service=Service(settings.latency, settings.service, settings.channels),
        observers=observers,
        turn=turn,
        result=result,
    )
