"""Playing agents on the same games, and counting what happened."""

import dataclasses
import os
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from fox_agents import Solution, load_agent
from fox_agents.kits import Estimator, kit_for
from fox_agents.registry import AgentLike, load_opponent, respelt
from fox_agents.system.terminal import reporting
from fox_envs import FoxError, Policy
from fox_envs.catalog import RulesLike, load_game
from fox_envs.engine.game import Game
from fox_envs.engine.threads import checked_threads
from fox_envs.settings.validation import checked_number
from fox_train.evaluation.contest import Contest
from fox_train.evaluation.game_log import GameLog, csv_writer
from fox_train.evaluation.judge import costliest, with_regret
from fox_train.evaluation.live_model import Model, ModelPolicy
from fox_train.evaluation.results import Reference
from fox_train.evaluation.summary import Evaluation
from fox_train.evaluation.tally import Tally

Entrant: TypeAlias = AgentLike | Model

DEFAULT_GAMES = 10_000
MAX_GAMES = 10**12


def evaluate(
    rules: RulesLike,
    agents: Entrant | Sequence[Entrant] | Mapping[str, Entrant],
    *,
    opponent: Entrant | None = None,
    games: int = DEFAULT_GAMES,
    seed: int = 0,
    regret: bool = True,
    explain: int = 0,
    csv: str | os.PathLike[str] | None = None,
    threads: int | None = None,
    progress: bool = False,
) -> Evaluation:
    """Play every agent on the same games, from every seat equally often.

    An agent is anything that `fox_agents.load_agent` takes, or a live MaskablePPO model; a mapping
    gives them names. `games` is rounded up to a multiple of the number of seats. `regret` compares
    them with perfect play if that is cached or quick to find, and `explain` lists that many of each
    agent's costliest decisions. `csv` gets a row for each game. The results do not depend on
    `threads`, by default one a core.
    """
    game = load_game(rules)
    tally = Tally(game, agents=len(listed := _listed(agents)))
    seed = checked_number("seed", seed, lowest=0)
    explain = checked_number("explain", explain, lowest=0)
    games = checked_number("games", games, 1, MAX_GAMES)
    games += -games % tally.seats
    threads = checked_threads(threads)
    rival = opposition(opponent, game, progress)

    with reporting(progress) as report:
        # Not every solution is cached, so the one behind `optimal` is kept for the regret.
        asks_for_it = any(_is_optimal(agent, game) for _, agent in listed)
        best = (
            kit_for(game.rules).solver.optimum(game.rules, rival, report) if asks_for_it else None
        )
    names, policies = entrants(agents, game, best, progress)
    opponent_name = None if rival is None else rival.name

    with csv_writer(csv) as writer, reporting(progress) as report:
        if best is None and (regret or explain):
            best = kit_for(game.rules).solver.at_hand(game.rules, rival, report)
        judge = _judge(game, rival, best, regret, explain)
        contest = Contest(game, policies, rival, seed, judge and judge.values, explain)
        log = [] if writer is None else [GameLog(writer, game, names, opponent_name or "")]
        contest.play(games, threads, [tally, *log], report)

    results = []
    for number, (name, verdicts) in enumerate(zip(names, contest.verdicts, strict=True)):
        mistakes = costliest((each for verdict in verdicts for each in verdict.costliest), explain)
        result = dataclasses.replace(
            tally.result(number, name, policies[number]), costliest=mistakes
        )
        results.append(with_regret(result, best, verdicts) if regret and best else result)
    for result in results:
        if share := result.outcomes["truncation"]:
            warnings.warn(
                f"{result.agent}: {round(share * games):,} games reached max_turns "
                "and count as not won",
                stacklevel=2,
            )
    reference = Reference.of(best) if regret and best is not None else None
    differences, basis = tally.differences(names), _basis(judge, rival)
    return Evaluation(game.rules, opponent_name, seed, results, differences, reference, basis)


def opposition(opponent: Entrant | None, game: Game[Any], progress: bool = False) -> Policy | None:
    """The policy for the other seats, if the game has any."""
    rival = None if opponent is None else _loadable(opponent, game)
    return load_opponent(rival, game.rules, progress=progress)


def entrants(
    agents: Entrant | Sequence[Entrant] | Mapping[str, Entrant],
    game: Game[Any],
    best: Solution | None,
    progress: bool,
) -> tuple[list[str], list[Policy]]:
    """Names and policies. `optimal` plays `best`, if that is given."""
    listed = _listed(agents)
    policies = [_policy(agent, game, best, progress) for _, agent in listed]
    named = zip(listed, policies, strict=True)
    return [policy.name if name is None else name for (name, _), policy in named], policies


def _policy(agent: Entrant, game: Game[Any], best: Solution | None, progress: bool) -> Policy:
    if best is not None and best.policy is not None and _is_optimal(agent, game):
        return best.policy
    return load_agent(_loadable(agent, game), game.rules, progress=progress)


def _is_optimal(agent: Entrant, game: Game[Any]) -> bool:
    return isinstance(agent, str) and respelt(agent, game.rules) == "optimal"


def _loadable(agent: Entrant, game: Game[Any]) -> AgentLike:
    return ModelPolicy(agent, game) if isinstance(agent, Model) else agent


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


def _judge(
    game: Game[Any], rival: Policy | None, best: Solution | None, regret: bool, explain: int
) -> Estimator | None:
    """Whose action values the decisions are weighed by, if they need be."""
    solved = None if best is None else best.policy
    if solved is not None and (explain or (regret and solved.exact)):
        return Estimator(solved, rival)
    return kit_for(game.rules).estimator(game.rules, rival) if explain else None


def _basis(judge: Estimator | None, rival: Policy | None) -> str:
    if judge is None or judge.values.exact:
        return ""
    others = "" if judge.opponent is None else f" and the others play {judge.opponent.name}"
    instead = f", not {rival.name}" if rival and judge.opponent is not rival else ""
    return (
        f"Without an exact table, {judge.values.name} judges, and misses its own mistakes. "
        f"Its chances hold if it plays on{others}{instead}."
    )
