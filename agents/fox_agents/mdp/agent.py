"""A table policy as an agent.

Each `from_` function checks a user's table against the `choices`, which are the legal actions of
the states where the agent decides, and returns its chances by [state, action].
"""

from typing import Any

import numpy as np

from fox_agents.mdp.numbering import NO_STATE, Numbering
from fox_agents.value_policy import solved_form
from fox_envs import Decisions, FoxError, IllegalActionError, Policy, Rules, States
from fox_envs.arrays import Bools, Floats, Ints


class TableAgent(Policy):
    reads_state = True
    thread_safe = True

    def __init__(
        self, rules: Rules, numbering: Numbering, chances: Floats, name: str, returns: Floats | None
    ) -> None:
        self.name, self._rules, self._numbering, self._chances = name, rules, numbering, chances
        self._returns = returns

    def check(self, rules: Rules) -> None:
        if rules != self._rules and solved_form(rules) != solved_form(self._rules):
            raise FoxError(f"this {self.name} agent was made for other rules")

    def probabilities(self, decisions: Decisions) -> Floats:
        states = self._states(decisions)
        chances: Floats = self._chances[states]
        # A solver may also ask about positions that no game leads to, whoever the opponent is.
        if len(unreached := np.flatnonzero(states == NO_STATE)):
            chances[unreached] = 0
            chances[unreached, decisions.masks[unreached].argmax(axis=1)] = 1
        return chances

    def expected_returns(self, decisions: Decisions) -> Floats | None:
        if self._returns is None:
            return None
        states = self._states(decisions)
        return np.where((states == NO_STATE)[:, None], 0, self._returns[states])

    def _states(self, decisions: Decisions) -> Ints:
        self.check(decisions.rules)
        positions = States.of_records(decisions.game, decisions.records)
        return self._numbering(positions, decisions.seats)


def from_actions(table: Any, choices: Bools) -> Floats:
    advice = "; pass a table of [state, action] as probabilities= or q_values="
    actions = _checked_array("actions", table, choices.shape[:1], advice)
    chosen = choices & (actions[:, None] == np.arange(choices.shape[1]))
    if len(wrong := np.flatnonzero(choices.any(axis=1) & ~chosen.any(axis=1))):
        legal = np.flatnonzero(choices[wrong[0]]).tolist()
        raise IllegalActionError(
            f"state {wrong[0]}: action {actions[wrong[0]]:g} is illegal; its mask allows {legal}"
        )
    chances: Floats = chosen.astype(np.float64)
    return chances


def from_probabilities(table: Any, choices: Bools) -> Floats:
    decides = choices.any(axis=1, keepdims=True)
    chances = np.where(decides, _checked_array("probabilities", table, choices.shape), 0)
    if len(wrong := np.flatnonzero(((chances != 0) & ~choices).any(axis=1))):
        raise IllegalActionError(f"state {wrong[0]}: an illegal action has a probability")
    fits = (chances >= 0).all(axis=1) & np.isclose(chances.sum(axis=1), 1, rtol=0, atol=1e-4)
    if len(wrong := np.flatnonzero(choices.any(axis=1) & ~fits)):
        raise FoxError(f"state {wrong[0]}: probabilities should add up to 1, with none negative")
    return chances


def from_q_values(table: Any, choices: Bools) -> Floats:
    values = np.where(choices, _checked_array("q_values", table, choices.shape), -np.inf)
    if len(wrong := np.flatnonzero(np.isnan(values).any(axis=1))):
        raise FoxError(f"state {wrong[0]}: a legal action's Q-value is NaN")
    best = choices & (values == values.max(axis=1, keepdims=True))
    return from_actions(best.argmax(axis=1), choices)


def as_returns(q_values: Any, choices: Bools) -> Floats | None:
    """A copy of a checked table. One with infinities only ranks the actions."""
    returns: Floats = np.where(choices, np.asarray(q_values, np.float64), 0)
    return returns if np.isfinite(returns).all() else None


def _checked_array(name: str, table: Any, shape: tuple[int, ...], advice: str = "") -> Floats:
    try:
        array = np.asarray(table, np.float64)
    except (TypeError, ValueError):
        raise FoxError(f"{name} should be an array of numbers, of shape {shape}") from None
    if array.shape != shape:
        advice *= array.ndim == 2
        raise FoxError(f"{name} should have shape {shape}, not {array.shape}{advice}")
    return array
