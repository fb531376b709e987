"""From a network's logits to its play."""

from typing import Any

import numpy as np

from fox_agents.trained.agent import TrainedAgent
from fox_agents.trained.substitutes import with_substitutes
from fox_envs import Decisions, FoxError
from fox_envs.arrays import Bools, Floats, Ints
from fox_envs.settings.validation import checked_flag


class LogitAgent(TrainedAgent):
    """It takes its likeliest action, or draws one if `deterministic` is false.

    If it is `masked`, it chooses among the legal actions. If not, it chooses among all, and an
    illegal one is replaced as it was in the environment that it learnt in.
    """

    def __init__(self, name: str, deterministic: bool, masked: bool) -> None:
        if not isinstance(name, str):
            raise FoxError(f"name should be text, not a {type(name).__name__}")
        self.name = name
        self.deterministic = checked_flag("deterministic", deterministic)
        self.masked = checked_flag("masked", masked)

    def options(self) -> dict[str, Any]:
        """Only where they are not the default, so that files and identities stay as they are."""
        return {key: False for key in ("deterministic", "masked") if not getattr(self, key)}

    def choices(self, masks: Any) -> Bools:
        """The actions that it chooses among."""
        choices: Bools = (masks != 0) | (not self.masked)
        return choices

    def _likeliest(self, logits: Floats, decisions: Decisions) -> Ints:
        """Here and below, `logits` are −inf outside its `choices`."""
        actions: Ints = logits.argmax(axis=1)
        return actions if self.masked else with_substitutes(actions, decisions)

    def _chances(self, logits: Floats, decisions: Decisions) -> Floats:
        if self.deterministic:
            return self.certainly(self._likeliest(logits, decisions), decisions)
        logits = logits.astype(np.float64)
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        shares: Floats = odds / odds.sum(axis=1, keepdims=True)
        if not self.masked:
            is_illegal = decisions.masks == 0
            strayed = shares.sum(axis=1, where=is_illegal)
            shares[is_illegal] = 0
            substitutes = with_substitutes(is_illegal.argmax(axis=1), decisions)
            shares[np.arange(len(shares)), substitutes] += strayed
        return shares
