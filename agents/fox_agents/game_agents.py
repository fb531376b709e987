"""What each game has besides its rules: agents, a solver and features."""

import pkgutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from numpy.random import Generator

from fox_agents.mistake_kinds import UNSORTED, MistakeKinds
from fox_agents.pool import has_pool
from fox_agents.solvers.generic import Solver
from fox_agents.solvers.pooled import PoolSolver
from fox_agents.solvers.resources import silent
from fox_agents.solvers.solution import Solution
from fox_agents.trained.move_features import MoveFeatures
from fox_agents.trained.values import LearntValues, Practice
from fox_agents.value_policy import ValuePolicy
from fox_envs import FoxError, Policy, Rules
from fox_envs.task import Others, Task


class Estimator(NamedTuple):
    values: ValuePolicy
    #: Who holds the other seats in the games that its chances are for.
    others: Others


def _solved_at_once(task: Task[Any]) -> Estimator:
    found = solver_for(task).at_hand(silent)
    if found is None or found.policy is None:
        raise FoxError(
            f"{task.rules.game} has no estimates of win chances; they need rules that are small "
            "enough for fox solve, against a built-in opponent, or else --agent optimal beside "
            "the others"
        )
    return Estimator(found.policy, task.others)


@dataclass(frozen=True)
class GameAgents:
    """A game that registers none gets these defaults."""

    #: Its own agents, each made from the rules.
    agents: Mapping[str, Callable[[Any], Policy]] = field(default_factory=dict)
    #: A line on each of them and on the baseline, for someone who has never played.
    descriptions: Mapping[str, str] = field(default_factory=dict)
    #: Those that are quick enough to show beside every trained agent, under some rules.
    baselines: Callable[[Any], Sequence[str]] = lambda rules: ()
    #: Stronger ones that need no solve and no long search.
    strong: Sequence[str] = ()
    #: The folder that holds the weights of `champion`, as PRESET.safetensors.
    champions: Path | None = None
    solver: type[Solver[Any]] = Solver
    #: The best source of action values that needs no long solve, for the task's others if it can.
    estimator: Callable[[Task[Any]], Estimator] = _solved_at_once
    #: What a diagnosis sorts an agent's losses into.
    mistakes: MistakeKinds = UNSORTED
    #: What `strong-ppo` knows the moves by. It raises `FoxError` for rules it cannot describe.
    move_features: Callable[[Any], MoveFeatures] | None = None
    #: What the value learner makes, and the games that it learns from.
    values: type[LearntValues] | None = None
    practice: Callable[[Task[Any], int, Generator], Practice] | None = None


_entry_points: dict[str, str] = {}


def register_agents(game: str, entry_point: str) -> None:
    """Give a game the `GameAgents` at `module:NAME`."""
    _entry_points[game] = entry_point


def game_agents(rules: Rules) -> GameAgents:
    if rules.game not in _entry_points:
        return GameAgents()
    found: GameAgents = pkgutil.resolve_name(_entry_points[rules.game])
    return found


def solver_for(task: Task[Any]) -> Solver[Any]:
    """For a task with one rule set."""
    kind = game_agents(task.rules).solver
    return PoolSolver(task, kind) if has_pool(task) else kind(task)


def best_values(task: Task[Any], solved: Solution | None) -> Estimator:
    """The solution's action values if it has any, and otherwise the game's estimates."""
    if solved is not None and solved.policy is not None:
        return Estimator(solved.policy, task.others)
    return game_agents(task.rules).estimator(task)
