"""From a network's logits to its play."""

from abc import abstractmethod
from typing import Any

import numpy as np

from fox_agents.critics import checked_discount
from fox_agents.trained.agent import TrainedAgent, softmax
from fox_agents.trained.substitutes import with_substitutes
from fox_envs import Decisions, FoxError
from fox_envs.arrays import Bools, Floats, Ints
from fox_envs.settings.validation import checked_flag


class LogitAgent(TrainedAgent):
    """A network with an output for every action.

    If it is `masked`, it chooses among the legal actions. If not, it chooses among all, and an
    illegal one is replaced as it was in the environment that it learnt in.
    """

    def __init__(self, name: str, deterministic: bool, masked: bool, discount: float) -> None:
        if not isinstance(name, str):
            raise FoxError(f"name should be text, not a {type(name).__name__}")
        self.name = name
        self.deterministic = checked_flag("deterministic", deterministic)
        self.masked = checked_flag("masked", masked)
        self.discount = checked_discount(name, discount)

    def options(self) -> dict[str, Any]:
        return super().options() | ({} if self.masked else {"masked": False})

    def choices(self, masks: Any) -> Bools:
        """The actions that it chooses among."""
        choices: Bools = (masks != 0) | (not self.masked)
        return choices

    @abstractmethod
    def _logits_of_choices(self, decisions: Decisions) -> Floats:
        """With −inf outside its `choices`."""

    def _likeliest(self, logits: Floats, decisions: Decisions) -> Ints:
        actions: Ints = logits.argmax(axis=1)
        return actions if self.masked else with_substitutes(actions, decisions)

    def best_actions(self, decisions: Decisions) -> Ints:
        return self._likeliest(self._logits_of_choices(decisions), decisions)

    def preferences(self, decisions: Decisions) -> Floats:
        shares = softmax(self._logits_of_choices(decisions))
        if not self.masked:
            is_illegal = decisions.masks == 0
            strayed = shares.sum(axis=1, where=is_illegal)
            shares[is_illegal] = 0
            substitutes = with_substitutes(is_illegal.argmax(axis=1), decisions)
            shares[np.arange(len(shares)), substitutes] += strayed
        return shares
