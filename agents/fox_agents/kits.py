"""What each game has besides its rules, and the way from rules to that."""

import pkgutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from numpy.random import Generator

from fox_agents.solvers.generic import Solver
from fox_agents.solvers.resources import silent
from fox_agents.solvers.solution import Solution
from fox_agents.trained.move_features import MoveFeatures
from fox_agents.trained.values import LearntValues, Practice
from fox_agents.value_policy import ValuePolicy
from fox_envs import FoxError, Policy, Rules


class Estimator(NamedTuple):
    values: ValuePolicy
    #: Who holds the other seats in the games that its chances are for.
    opponent: Policy | None


def _solved_at_once(rules: Rules, opponent: Policy | None) -> Estimator:
    found = kit_for(rules).solver.at_hand(rules, opponent, silent)
    if found is None or found.policy is None:
        raise FoxError(
            f"{rules.game} has no estimates of win chances; they need rules that are small enough "
            "for fox solve, against a built-in opponent, or else --agent optimal beside the others"
        )
    return Estimator(found.policy, opponent)


@dataclass(frozen=True)
class Kit:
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
    solver: Solver[Any] = field(default_factory=Solver)
    #: The best source of action values that needs no long solve, against an opponent if it can.
    estimator: Callable[[Any, Policy | None], Estimator] = _solved_at_once
    #: What `strong-ppo` knows the moves by.
    move_features: Callable[[Any], MoveFeatures] | None = None
    #: What the value learner makes, and the games that it learns from.
    values: type[LearntValues] | None = None
    practice: Callable[[Any, Policy | None, int, Generator], Practice] | None = None


_kits: dict[str, str] = {}


def register_kit(game: str, entry_point: str) -> None:
    """Give a game the `Kit` at `module:NAME`."""
    _kits[game] = entry_point


def kit_for(rules: Rules) -> Kit:
    kit: Kit = pkgutil.resolve_name(_kits[rules.game]) if rules.game in _kits else Kit()
    return kit


def best_values(rules: Rules, opponent: Policy | None, solved: Solution | None) -> Estimator:
    """The solution's action values if it has any, and otherwise the game's estimates."""
    if solved is not None and solved.policy is not None:
        return Estimator(solved.policy, opponent)
    return kit_for(rules).estimator(rules, opponent)
