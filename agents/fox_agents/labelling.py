"""Action values for a batch in which some games may be over."""

import functools

import numpy as np

from fox_agents.for_each import Kept, under
from fox_agents.kits import best_values, kit_for
from fox_agents.system.terminal import reporting
from fox_agents.value_policy import ValuePolicy, checked_values, is_built_in, is_cut_short
from fox_envs import Decisions, FoxError, Policy, Rules, States
from fox_envs.arrays import Floats
from fox_envs.rule_sets import AnyRules, members_of
from fox_envs.settings.validation import checked_flag


def checked_value_policy(policy: object, rules: Rules) -> ValuePolicy:
    if not isinstance(policy, ValuePolicy):
        raise FoxError(
            f"action values come from a ValuePolicy, such as solve(rules).policy, not {policy!r}"
        )
    policy.check(rules)
    if policy.initial_memory(rules) is not None:
        raise FoxError(f"{policy.name} has a memory, so it cannot value another agent's positions")
    return policy


def is_exact_under(policy: ValuePolicy, rules: Rules) -> bool:
    return policy.exact and not is_cut_short(rules)


def action_values_of(policy: ValuePolicy, states: States) -> Floats:
    """A new array by [row, action]. In each row a player is to move, or it is over and all NaN."""
    if policy.takes_ended_games and is_built_in(policy):
        return policy.action_values(Decisions.of_records(states.game, states.records))
    values = np.full((len(states), states.game.action_count), np.nan)
    if len(rows := np.flatnonzero(~states.is_over)):
        decisions = Decisions.of_records(states.game, states.records.take(rows))
        values[rows] = checked_values(policy, decisions)
    return values


def best_known_values(others: Policy | None, progress: bool, rules: Rules) -> ValuePolicy:
    """Perfect play, solved now if that takes a few minutes at most; or else the estimator."""
    others = under(others, rules)
    with reporting(progress) as report:
        solved = kit_for(rules).solver.within_reach(rules, others, report)
    return best_values(rules, others, solved).values


def _checked_or_best(
    others: Policy | None, given: ValuePolicy | None, progress: bool, rules: Rules
) -> ValuePolicy:
    found = best_known_values(others, progress, rules) if given is None else given
    return checked_value_policy(found, rules)


class Labeller:
    """The action values of an environment's games, under whichever rules each has."""

    def __init__(self, others: Policy | None, given: ValuePolicy | None, progress: bool) -> None:
        progress, self._is_given = checked_flag("progress", progress), given is not None
        self.policy_for = Kept(functools.partial(_checked_or_best, others, given, progress))

    def prepare(self, rules: AnyRules) -> ValuePolicy:
        """The first rule set's policy. One that was given must suit the whole of a list."""
        first, *others = members_of(rules)
        for each in others if self._is_given else []:
            self.policy_for(each)
        return self.policy_for(first)

    def __call__(self, states: States) -> tuple[Floats, bool]:
        """The values, and whether they are exact."""
        policy = self.policy_for(states.rules)
        return action_values_of(policy, states), is_exact_under(policy, states.rules)
