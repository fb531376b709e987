"""The `forgetful` baseline of Outfoxed!."""

import numpy as np

from fox_envs import Decisions, Policy, Rules
from fox_envs.arrays import Floats, Ints
from fox_envs.games.outfoxed.game import Outfoxed
from fox_envs.games.outfoxed.records import REVEAL, Phase
from fox_envs.scripted import BaselinePolicy


class Forgetful(Policy):
    """Turns up every card before its first search, so that it need never recall an answer."""

    name = identity = "forgetful"
    manner = (
        "follows a script. It reveals if it may, or else searches if it may, or else accuses the "
        "first face-up suspect, and it keeps every card. It moves as near as it can to the nearest "
        "unused paw space, and breaks ties in reading order"
    )
    thread_safe = True

    def check(self, rules: Rules) -> None:
        Outfoxed.of(rules)

    def act(self, decisions: Decisions) -> Ints:
        masks = decisions.masks
        # The first legal action keeps a card, or searches, or else accuses.
        actions = np.where(masks[:, REVEAL], REVEAL, masks.argmax(axis=1))
        # The detective's moves depend on the board alone.
        moves = BaselinePolicy(decisions.game).act(decisions)
        return np.where(decisions.records["phase"] == Phase.MOVE.value, moves, actions)

    def probabilities(self, decisions: Decisions) -> Floats:
        return self.certainly(self.act(decisions), decisions)
