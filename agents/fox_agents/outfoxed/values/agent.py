"""A network that values the positions of Outfoxed! at the start of a turn, as a policy."""

import functools

import numpy as np

from fox_agents.outfoxed.solver.turn_policy import accusing_when_sure
from fox_agents.outfoxed.values.inputs import OutfoxedInputs
from fox_agents.outfoxed.values.turn import turn_values
from fox_agents.trained.values import LearntValues
from fox_envs import Decisions, Rules
from fox_envs.arrays import Floats, Ints


class OutfoxedValues(LearntValues):
    """Looks one turn ahead with the known odds, and lets the network rate where that ends."""

    kind = "case-values"
    thread_safe = True
    fixed_keys = "players", "board", "suspects", "from_memory"

    @staticmethod
    @functools.lru_cache(maxsize=32)
    def inputs_for(rules: Rules) -> OutfoxedInputs:
        return OutfoxedInputs(rules)

    def choose(self, decisions: Decisions, action_values: Floats) -> Ints:
        return accusing_when_sure(decisions, super().choose(decisions, action_values))

    def _values(self, decisions: Decisions) -> Floats:
        values = turn_values(self.inputs_for(decisions.rules), self._network, decisions.records)
        values[decisions.masks == 0] = np.nan
        return values
