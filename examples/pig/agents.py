"""An agent of Pig's own. The other parts of its `GameAgents` keep their defaults."""

import numpy as np

from fox_agents.game_agents import GameAgents
from fox_envs import Decisions, Policy
from fox_envs.arrays import Ints
from pig.records import HOLD, ROLL


class Chasing(Policy):
    """Holds at 20, and later the further it is behind."""

    reads_state = True

    def act(self, decisions: Decisions) -> Ints:
        scores, pots = decisions.records["score"], decisions.records["pot"]
        behind = scores.max(axis=1) - scores[np.arange(len(scores)), decisions.seats]
        return np.where(pots >= 20 + behind // 2, HOLD, ROLL)


AGENTS = GameAgents(
    agents={"chasing": lambda rules: Chasing()}, baselines=lambda rules: ["chasing"]
)
