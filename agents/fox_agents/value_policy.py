"""Policies that know or estimate the win chance after each action."""

import functools
from abc import ABC, abstractmethod

import numpy as np

from fox_envs import Decisions, FoxError, Policy, Rules
from fox_envs.arrays import Floats, Ints
from fox_envs.settings.rules import observing

# Win chances closer than this count as equal, so that rounding does not decide between them.
TIE = 1e-6


class ValuePolicy(Policy, ABC):
    """Takes the first of the actions with the highest win chance."""

    reads_state = True
    #: Whether the action values are exact, and not estimates.
    exact: bool = False
    #: For what `values_of` gives: how they are found.
    basis: str = ""
    #: Whether `action_values` only reads its rows, and gives NaN for a game that is over.
    takes_ended_games: bool = False

    def __init__(self, rules: Rules) -> None:
        self.rules = rules

    @abstractmethod
    def action_values(self, decisions: Decisions) -> Floats:
        """The mover's win chance after each action in each row; NaN where it is illegal.

        It holds if this policy plays on, and in a race the other seats play as it assumes.
        """

    def choose(self, decisions: Decisions, action_values: Floats) -> Ints:
        """What `act` takes, given these decisions' values. Advice calls this the best move."""
        return best_actions(action_values)

    def settle(self) -> None:
        """Build now what would be built on first use. After this it neither grows nor pauses."""

    def act(self, decisions: Decisions) -> Ints:
        return self.choose(decisions, checked_values(self, decisions))

    def probabilities(self, decisions: Decisions) -> Floats:
        return self.certainly(self.act(decisions), decisions)

    def expected_returns(self, decisions: Decisions) -> Floats:
        return 2 * checked_values(self, decisions) - 1

    def check(self, rules: Rules) -> None:
        if rules != self.rules and solved_form(rules) != solved_form(self.rules):
            raise FoxError(f"this {self.name} agent was made for other rules")


def is_built_in(policy: Policy) -> bool:
    return type(policy).__module__.startswith("fox_agents.")


def checked_values(policy: ValuePolicy, decisions: Decisions) -> Floats:
    """Its action values, which are finite for the legal actions and NaN for the others."""
    if is_built_in(policy):
        return policy.action_values(decisions)
    # Read first, since a user's code may change the masks.
    is_legal, given = decisions.masks != 0, policy.action_values(decisions)
    try:
        values = np.asarray(given, np.float64)
    except (TypeError, ValueError, RuntimeError) as error:
        raise FoxError(f"{policy.name}: action values should be numbers: {error}") from None
    if values.shape != is_legal.shape:
        raise FoxError(
            f"{policy.name}: expected action values of shape {is_legal.shape}, not {values.shape}"
        )
    if not np.isfinite(values[is_legal]).all():
        raise FoxError(f"{policy.name}: the value of every legal action should be finite")
    # A user's network has outputs for illegal actions too, and the best move is not among those.
    return np.where(is_legal, values, np.nan)


def best_actions(action_values: Floats) -> Ints:
    best = np.fmax.reduce(action_values, axis=1, keepdims=True)
    actions: Ints = (action_values >= best - TIE).argmax(axis=1)
    return actions


def untruncated(rules: Rules) -> Rules:
    """The same rules with the standard `max_turns`, which solvers ignore."""
    return rules.model_copy(update={"max_turns": Rules.model_fields["max_turns"].default})


@functools.lru_cache(maxsize=256)
def solved_form(rules: Rules) -> Rules:
    """Equal for rules that have the same solution."""
    return untruncated(observing(rules, False))


def is_cut_short(rules: Rules) -> bool:
    """Whether `max_turns` is below the standard, so that a solver's figures may not hold."""
    return rules.max_turns < solved_form(rules).max_turns
