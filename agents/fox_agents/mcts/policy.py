"""The `mcts` policy."""

import numpy as np

from fox_agents.mcts.search import Branch, Node, search
from fox_envs import Decisions, Policy
from fox_envs.arrays import Ints
from fox_envs.settings.validation import checked_number

MAX_SIMULATIONS = 100_000
# Compiled code cannot be interrupted, so it returns to Python after about this many simulations.
_SIMULATIONS_A_CALL = 100_000


class MCTS(Policy):
    """Monte Carlo tree search, in which the game's baseline guides the search and plays out."""

    name = "mcts"
    reads_state = True
    thread_safe = True

    def __init__(self, simulations: int = 200) -> None:
        self.simulations = checked_number("simulations", simulations, 1, MAX_SIMULATIONS)

    def act(self, decisions: Decisions) -> Ints:
        game, actions = decisions.game, np.empty(len(decisions), np.int64)
        nodes = Node.zeros(self.simulations + 1)
        branches = np.empty(len(nodes) * game.action_count, Branch.dtype())
        scratch, mask = game.state_type.zeros(), np.empty(game.action_count, np.int8)
        seeds = (decisions.random * 2**53).astype(np.uint64)
        size = _SIMULATIONS_A_CALL // self.simulations
        for first in range(0, len(actions), size):
            rows = slice(first, first + size)
            search.of(type(game))(
                game.tables,
                decisions.records[rows],
                seeds[rows],
                nodes,
                branches,
                scratch,
                mask,
                actions[rows],
            )
        return actions
