"""Playing agents on the same games, and counting what happened."""

import itertools
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from fox_agents import load_agent
from fox_agents.registry import AgentLike
from fox_agents.terminal import progress_bar
from fox_envs import FoxError, Policy
from fox_envs.adapters.one_seat import opponent_for
from fox_envs.arrays import Ints
from fox_envs.catalog import RulesLike, load_game
from fox_envs.engine.game import Game
from fox_envs.engine.records import Ending
from fox_envs.validation import checked_number
from fox_train.evaluation.games import GameRunner
from fox_train.evaluation.intervals import paired, wilson
from fox_train.evaluation.live_model import Model, ModelPolicy
from fox_train.evaluation.results import AgentResult, Difference, Evaluation

Entrant: TypeAlias = AgentLike | Model

DEFAULT_GAMES = 10_000
MAX_GAMES = 10**12
# Games played at once. Only counts are kept, so memory does not grow with the number of games.
BATCH_SIZE = 4096


def evaluate(
    rules: RulesLike,
    agents: Entrant | Sequence[Entrant] | Mapping[str, Entrant],
    *,
    opponent: Entrant | None = None,
    games: int = DEFAULT_GAMES,
    seed: int = 0,
    progress: bool = False,
) -> Evaluation:
    """Play every agent on the same games, from every seat equally often.

    An agent is anything that `fox_agents.load_agent` takes, or a live MaskablePPO model; a mapping
    gives them names. `games` is rounded up to a multiple of the number of seats.
    """
    game = load_game(rules)
    entrants = _named_policies(agents, game)
    rival = opposition(opponent, game)
    seed = checked_number("seed", seed, lowest=0)
    tally = _Tally(game, len(entrants))
    games = checked_number("games", games, 1, MAX_GAMES)
    games += -games % tally.seats

    size = min(games, BATCH_SIZE)
    runners = [GameRunner(game, policy, rival, seed, size) for _, policy in entrants]
    with progress_bar(progress) as bar:
        for first in bar.track(range(0, games, size), description="Playing"):
            count = min(size, games - first)
            tally.add(first, np.stack([runner.outcomes(first, count) for runner in runners]))

    results = [tally.result(number, *entrant) for number, entrant in enumerate(entrants)]
    for result in results:
        if share := result.outcomes["truncation"]:
            warnings.warn(
                f"{result.agent}: {round(share * games):,} games reached max_turns "
                "and count as not won",
                stacklevel=2,
            )
    names = [name for name, _ in entrants]
    opponent_name = None if rival is None else rival.name
    return Evaluation(game.rules, opponent_name, seed, results, tally.differences(names))


def opposition(opponent: Entrant | None, game: Game[Any]) -> Policy | None:
    """The policy for the other seats, if the game has any."""
    if opponent is None or game.cooperative:
        return opponent_for(game, None if opponent is None else str(opponent))
    return _policy(opponent, game)


def _policy(agent: Entrant, game: Game[Any]) -> Policy:
    return load_agent(ModelPolicy(agent) if isinstance(agent, Model) else agent, game.rules)


def _named_policies(
    agents: Entrant | Sequence[Entrant] | Mapping[str, Entrant], game: Game[Any]
) -> list[tuple[str, Policy]]:
    if isinstance(agents, Mapping):
        named = [(str(name), _policy(agent, game)) for name, agent in agents.items()]
    else:
        listed = (
            agents if isinstance(agents, Sequence) and not isinstance(agents, str) else [agents]
        )
        named = [(policy.name, policy) for policy in (_policy(agent, game) for agent in listed)]
    if not named:
        raise FoxError("there is no agent to evaluate")
    return named


class _Tally:
    def __init__(self, game: Game[Any], agents: int) -> None:
        self._game = game
        self.seats = 1 if game.cooperative else game.rules.players
        self._endings = np.zeros((agents, self.seats, len(game.ending_names)), np.int64)
        self._both_won = np.zeros((agents, agents), np.int64)

    def add(self, first_game: int, outcomes: Ints) -> None:
        """Count one row of outcomes for each agent."""
        seats = (first_game + np.arange(outcomes.shape[1])) % self.seats
        for counts, row in zip(self._endings, outcomes, strict=True):
            cells = np.bincount(seats * counts.shape[1] + row, minlength=counts.size)
            counts += cells.reshape(counts.shape)
        won = (outcomes == Ending.WIN.value).astype(np.int64)
        self._both_won += won @ won.T

    def result(self, agent: int, name: str, policy: Policy) -> AgentResult:
        counts, game = self._endings[agent], self._game
        games, wins = int(counts.sum()), int(counts[:, Ending.WIN].sum())
        return AgentResult(
            agent=name,
            games=games,
            wins=wins,
            win_rate=wins / games,
            ci95=wilson(wins, games),
            by_seat=(counts[:, Ending.WIN] / counts.sum(axis=1)).tolist(),
            outcomes={
                str(game.ending_names[code]): int(counts[:, code].sum()) / games
                for code in game.outcome_codes()
            },
            perfect_recall=policy.reads_state and game.hides_the_past,
        )

    def differences(self, names: list[str]) -> list[Difference]:
        games = int(self._endings[0].sum())
        only = (self._both_won.diagonal()[:, None] - self._both_won).tolist()
        return [
            Difference(
                names[first],
                names[second],
                (only[first][second] - only[second][first]) / games,
                paired(only[first][second], only[second][first], games),
            )
            for first, second in itertools.combinations(range(len(names)), 2)
        ]
