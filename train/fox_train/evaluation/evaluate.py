"""Playing agents on the same games, and counting what happened."""

import dataclasses
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from fox_agents import Solution, load_agent
from fox_agents.registry import AgentLike, load_opponent
from fox_agents.solvers import by_game
from fox_agents.terminal import reporting
from fox_envs import FoxError, Policy
from fox_envs.catalog import RulesLike, load_game
from fox_envs.engine.game import Game
from fox_envs.validation import checked_number
from fox_train.evaluation.games import GameRunner
from fox_train.evaluation.judge import Judge
from fox_train.evaluation.live_model import Model, ModelPolicy
from fox_train.evaluation.results import AgentResult, Evaluation, Reference
from fox_train.evaluation.tally import Tally

Entrant: TypeAlias = AgentLike | Model

DEFAULT_GAMES = 10_000
MAX_GAMES = 10**12
# Games played at once. Only counts are kept, so memory does not grow with the number of games.
BATCH_SIZE = 4096
# Judging decisions costs more than playing them, so only the first games are judged. They are whole
# batches, and hold every seat equally often.
JUDGED_GAMES = 24 * BATCH_SIZE


def evaluate(
    rules: RulesLike,
    agents: Entrant | Sequence[Entrant] | Mapping[str, Entrant],
    *,
    opponent: Entrant | None = None,
    games: int = DEFAULT_GAMES,
    seed: int = 0,
    regret: bool = True,
    explain: int = 0,
    progress: bool = False,
) -> Evaluation:
    """Play every agent on the same games, from every seat equally often.

    An agent is anything that `fox_agents.load_agent` takes, or a live MaskablePPO model; a mapping
    gives them names. `games` is rounded up to a multiple of the number of seats. `regret` compares
    them with perfect play if that is cached or quick to find, and `explain` lists that many of each
    agent's costliest decisions.
    """
    game = load_game(rules)
    tally = Tally(game, agents=len(listed := _listed(agents)))
    seed = checked_number("seed", seed, lowest=0)
    explain = checked_number("explain", explain, lowest=0)
    games = checked_number("games", games, 1, MAX_GAMES)
    games += -games % tally.seats
    rival = opposition(opponent, game, progress)
    policies = [
        load_agent(_loadable(agent), game.rules, opponent=rival, progress=progress)
        for _, agent in listed
    ]
    names = [
        policy.name if name is None else name
        for (name, _), policy in zip(listed, policies, strict=True)
    ]

    with reporting(progress) as report:
        best = by_game.at_hand(game.rules, rival, report) if regret or explain else None
        judges = [_judge(game, best, explain) for _ in policies]
        size = min(games, BATCH_SIZE)
        runners = [GameRunner(game, policy, rival, seed, size) for policy in policies]
        for first in range(0, games, size):
            report("Playing", first / games)
            count = min(size, games - first)
            outcomes = [
                runner.outcomes(first, count, judge if first < JUDGED_GAMES else None)
                for runner, judge in zip(runners, judges, strict=True)
            ]
            tally.add(first, np.stack(outcomes))

    results = [
        _judged(tally.result(number, name, policy), best if regret else None, judge)
        for number, (name, policy, judge) in enumerate(zip(names, policies, judges, strict=True))
    ]
    for result in results:
        if share := result.outcomes["truncation"]:
            warnings.warn(
                f"{result.agent}: {round(share * games):,} games reached max_turns "
                "and count as not won",
                stacklevel=2,
            )
    reference = Reference.of(best) if regret and best is not None else None
    opponent_name = None if rival is None else rival.name
    return Evaluation(game.rules, opponent_name, seed, results, tally.differences(names), reference)


def opposition(opponent: Entrant | None, game: Game[Any], progress: bool = False) -> Policy | None:
    """The policy for the other seats, if the game has any."""
    rival = None if opponent is None else _loadable(opponent)
    return load_opponent(rival, game.rules, progress=progress)


def _loadable(agent: Entrant) -> AgentLike:
    return ModelPolicy(agent) if isinstance(agent, Model) else agent


def _listed(
    agents: Entrant | Sequence[Entrant] | Mapping[str, Entrant],
) -> list[tuple[str | None, Entrant]]:
    """Each agent, with its name if it was given one."""
    listed: list[tuple[str | None, Entrant]]
    if isinstance(agents, Mapping):
        listed = [(str(name), agent) for name, agent in agents.items()]
    elif isinstance(agents, Sequence) and not isinstance(agents, str):
        listed = [(None, agent) for agent in agents]
    else:
        listed = [(None, agents)]
    if not listed:
        raise FoxError("there is no agent to evaluate")
    return listed


def _judge(game: Game[Any], best: Solution | None, explain: int) -> Judge | None:
    solved = None if best is None else best.policy
    if solved is not None and (solved.exact or explain):
        return Judge(solved, explain)
    return Judge(by_game.estimator(game.rules), explain) if explain else None


def _judged(result: AgentResult, best: Solution | None, judge: Judge | None) -> AgentResult:
    if judge is not None:
        result = dataclasses.replace(result, costliest=judge.costliest())
    if best is None:
        return result
    win_rate, (low, high), adjusted = result.win_rate, result.ci95, None
    # The solvers ignore max_turns, so their values say nothing of games that it cut short.
    if judge is not None and judge.is_exact and not result.outcomes["truncation"]:
        adjusted = judge.estimate(best)
        if adjusted.ci95[1] - adjusted.ci95[0] < high - low:
            win_rate, (low, high) = adjusted.win_rate, adjusted.ci95
    return dataclasses.replace(
        result,
        adjusted=adjusted,
        regret=best.value - win_rate,
        regret_ci95=(max(best.value - high, 0.0), max(best.value - low, 0.0)),
    )
