"""Action values for a batch in which some games may be over."""

import functools
from typing import Any

import numpy as np

from fox_agents.for_each import Kept
from fox_agents.game_agents import Estimator, best_values, solver_for
from fox_agents.system.terminal import reporting
from fox_agents.value_policy import ValuePolicy, checked_values, is_built_in, is_cut_short
from fox_envs import Decisions, FoxError, Rules, States
from fox_envs.arrays import Floats
from fox_envs.settings.validation import checked_flag
from fox_envs.task import Others, Task


def checked_value_policy(policy: object, rules: Rules) -> ValuePolicy:
    if not isinstance(policy, ValuePolicy):
        raise FoxError(
            f"action values come from a ValuePolicy, such as solve(rules).policy, not {policy!r}"
        )
    policy.check(rules)
    if policy.initial_memory(rules) is not None:
        raise FoxError(f"{policy.name} has a memory, so it cannot value another agent's positions")
    return policy


def action_values_of(policy: ValuePolicy, states: States) -> Floats:
    """A new array by [row, action]. In each row a player is to move, or it is over and all NaN."""
    if policy.takes_ended_games and is_built_in(policy):
        return policy.action_values(Decisions.of_records(states.game, states.records))
    values = np.full((len(states), states.game.action_count), np.nan)
    if len(rows := np.flatnonzero(~states.is_over)):
        decisions = Decisions.of_records(states.game, states.records.take(rows))
        values[rows] = checked_values(policy, decisions)
    return values


def _values_under(
    task: Task[Any], given: ValuePolicy | None, progress: bool, rules: Rules
) -> Estimator:
    if given is not None:
        return Estimator(checked_value_policy(given, rules), Others())
    with reporting(progress) as report:
        solved = solver_for(task := task.under(rules)).within_reach(report)
    return best_values(task, solved)


class Labeller:
    """The action values of a task's games, under whichever rules each has.

    Unless a policy is `given`, they are those of perfect play, solved now if that takes a few
    minutes at most, or else the game's estimates.
    """

    def __init__(self, task: Task[Any], given: ValuePolicy | None, progress: bool) -> None:
        progress = checked_flag("progress", progress)
        self._under = Kept(functools.partial(_values_under, task, given, progress))
        for rules in () if given is None else task.rule_sets.members[1:]:
            self._under(rules)
        #: That of the first rule set.
        self.first = self._under(task.rules)
        #: Whether all the values so far were exact.
        self.was_exact = True

    def __call__(self, states: States) -> tuple[Floats, bool]:
        """The values, and whether they are exact."""
        policy = self._under(states.rules).values
        self.was_exact &= (is_exact := policy.exact and not is_cut_short(states.rules))
        return action_values_of(policy, states), is_exact
