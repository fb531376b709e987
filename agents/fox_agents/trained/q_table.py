"""A table of action values, as a policy."""

from typing import Any, Self

import numpy as np

from fox_agents.trained.agent import TrainedAgent, evenly
from fox_agents.trained.state_ids import keys_of
from fox_agents.trained.tensors import Tensors, take_tensor
from fox_envs import Decisions, FoxError, Rules
from fox_envs.arrays import Floats, Ints
from fox_envs.rule_lists import first_game
from fox_envs.rule_sets import RuleSetsLike


class QTable(TrainedAgent):
    """Takes the best legal action, or the first in a state that it never met."""

    kind = "q-table"
    name = "table"
    thread_safe = True

    def __init__(self, rules: RuleSetsLike, keys: Ints, values: Floats) -> None:
        game = first_game(rules)
        # In the types that a weights file keeps.
        keys, values = np.asarray(keys, np.uint64), np.asarray(values, np.float32)
        shape = (keys.size, game.action_count)
        if keys.ndim != 1 or not keys.size or values.shape != shape:
            raise FoxError(f"the table has shape {values.shape}, for keys of shape {keys.shape}")
        if not np.isfinite(values).all():
            raise FoxError("the table holds values that are not finite")
        order = np.argsort(keys)
        self.rules, self.keys, self.values = game.rules, keys[order], values[order]

    def tensors(self) -> Tensors:
        return {"keys": self.keys, "values": self.values}

    @classmethod
    def from_tensors(cls, rules: Rules, tensors: Tensors, options: dict[str, Any]) -> Self:
        keys = take_tensor(tensors, "keys", np.uint64)
        return cls(rules, keys, take_tensor(tensors, "values", np.float32))

    def returns(self, decisions: Decisions) -> Floats:
        """The table's rows, or zeros for a state that it never met."""
        keys = keys_of(decisions.observations_for(self.rules))
        rows = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
        values: Floats = self.values[rows] * (self.keys[rows] == keys)[:, None]
        return values

    def best_actions(self, decisions: Decisions) -> Ints:
        actions: Ints = self._legal_returns(decisions).argmax(axis=1)
        return actions

    def preferences(self, decisions: Decisions) -> Floats:
        returns = self._legal_returns(decisions)
        return evenly(returns == returns.max(axis=1, keepdims=True))

    def _own_values(self, decisions: Decisions) -> Floats:
        return self.returns(decisions)

    def _legal_returns(self, decisions: Decisions) -> Floats:
        return np.where(decisions.masks, self.returns(decisions), -np.inf)
