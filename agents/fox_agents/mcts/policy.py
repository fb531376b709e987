"""The `mcts` policy."""

import numpy as np

from fox_agents.mcts.guided import Guide, guided_search
from fox_agents.mcts.search import search
from fox_agents.mcts.tree import Branch, Node
from fox_envs import Decisions, FoxError, Policy
from fox_envs.arrays import Ints
from fox_envs.settings.validation import checked_number

MAX_SIMULATIONS = 100_000
# Compiled code cannot be interrupted, so it returns to Python after about this many simulations.
_SIMULATIONS_A_CALL = 100_000
# Trees that grow in step have room for this many branches together, which is 130 MB.
_BRANCHES_AT_ONCE = 4_000_000


class MCTS(Policy):
    """Monte Carlo tree search. Without a `guide`, the baseline gives the prior and plays out."""

    name = "mcts"
    reads_state = True
    thread_safe = True
    guide: Guide | None = None

    def __init__(self, simulations: int = 200, *, guide: Guide | None = None) -> None:
        self.simulations = checked_number("simulations", simulations, 1, MAX_SIMULATIONS)
        if not (guide is None or callable(guide)):
            raise FoxError(f"guide should be a function of Decisions, not a {type(guide).__name__}")
        self.guide = guide
        self.thread_safe = guide is None and self.thread_safe

    def act(self, decisions: Decisions) -> Ints:
        return self._search(decisions)[1]

    def visits(self, decisions: Decisions) -> Ints:
        """By [row, action]. Each row adds up to `simulations`."""
        visits, actions = self._search(decisions)
        # A forced move is not searched.
        visits[np.arange(len(actions)), actions] += self.simulations - visits.sum(axis=1)
        return visits

    def _search(self, decisions: Decisions) -> tuple[Ints, Ints]:
        game, count = decisions.game, len(decisions)
        visits, actions = np.zeros((count, game.action_count), np.int64), np.empty(count, np.int64)
        seeds = (decisions.random * 2**53).astype(np.uint64)
        size = _SIMULATIONS_A_CALL // self.simulations
        if self.guide is not None:
            size = max(_BRANCHES_AT_ONCE // ((self.simulations + 1) * game.action_count), 1)
        for first in range(0, count, size):
            rows = slice(first, first + size)
            some = decisions.records[rows], decisions.random[rows], decisions.games[rows]
            self._fill(Decisions(game, *some), seeds[rows], visits[rows], actions[rows])
        return visits, actions

    def _fill(self, roots: Decisions, seeds: Ints, visits: Ints, actions: Ints) -> None:
        if self.guide is not None:
            guided_search(self.guide, roots, seeds, self.simulations, visits, actions)
            return
        game, nodes = roots.game, Node.zeros(self.simulations + 1)
        branches = np.empty(len(nodes) * game.action_count, Branch.dtype())
        mask, chances = np.empty(game.action_count, np.int8), np.empty(game.rules.players)
        scratch = nodes, branches, game.state_type.zeros(), mask, chances
        search.of(type(game))(game.tables, roots.records, seeds, *scratch, visits, actions)
