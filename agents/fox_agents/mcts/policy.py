"""The `mcts` policy."""

from numbers import Real
from typing import Any

import numpy as np

from fox_agents.mcts.guided import Guide, guided_search
from fox_agents.mcts.search import search
from fox_agents.mcts.tree import Branch, Node
from fox_envs import Decisions, FoxError, Policy
from fox_envs.arrays import Floats, Ints
from fox_envs.identity import Identity
from fox_envs.settings.validation import checked_number

MAX_SIMULATIONS = 100_000
# Compiled code cannot be interrupted, so it returns to Python after about this many simulations.
_SIMULATIONS_A_CALL = 100_000
# Trees that grow in step have room for this many branches together, which is 130 MB.
_BRANCHES_AT_ONCE = 4_000_000


class MCTS(Policy):
    """Monte Carlo tree search. Without a `guide`, the baseline gives the prior and plays out.

    `explore` is the share of a guide's prior at the root that is spread evenly.
    `act` takes the most tried action, and breaks ties evenly, by `Decisions.random`.
    """

    name = "mcts"
    reads_state = True
    thread_safe = True
    guide: Guide | None = None
    explore: float = 0.0

    def __init__(
        self, simulations: int = 200, *, guide: Guide | None = None, explore: float = 0.0
    ) -> None:
        self.simulations = checked_number("simulations", simulations, 1, MAX_SIMULATIONS)
        if isinstance(guide, type) or not (guide is None or callable(guide)):
            raise FoxError(f"guide should be a function of Decisions, not a {type(guide).__name__}")
        if isinstance(explore, bool) or not (isinstance(explore, Real) and 0 <= explore <= 1):
            raise FoxError(f"explore should be a number from 0 to 1, not {explore!r}")
        if explore and guide is None:
            raise FoxError("explore changes a guide's prior, so it needs a guide")
        self.guide, self.explore = guide, float(explore)
        self.thread_safe = guide is None and self.thread_safe

    def act(self, decisions: Decisions) -> Ints:
        return self._search(decisions)[2]

    def identify(self) -> Identity:
        guided = "" if self.guide is None else f" guided {self.explore}"
        essence = f"mcts with even ties {self.simulations}{guided}{getattr(self, 'identity', '')}"
        is_plain = type(self) is MCTS and self.guide is None
        return Identity(essence.encode(), is_plain or super().identify().is_sure)

    def visits(self, decisions: Decisions) -> Ints:
        """How often the search tried each [row, action]. A row adds up to `simulations`."""
        return self.search(decisions)[0]

    def search(self, decisions: Decisions) -> tuple[Ints, Floats]:
        """The visits, and their mean win chances by [row, action, player].

        The mover is the first player. An action that no simulation tried has NaN.
        """
        visits, totals, actions = self._search(decisions)
        values = totals / np.where(visits, visits, np.nan)[:, :, None]
        # Without a guide, a forced move is not searched.
        visits[np.arange(len(actions)), actions] += self.simulations - visits.sum(axis=1)
        return visits, values

    def _search(self, decisions: Decisions) -> tuple[Ints, Floats, Ints]:
        if not isinstance(decisions, Decisions):
            raise FoxError(f"a search takes Decisions.of(states), not {type(decisions).__name__}")
        game, count = decisions.game, len(decisions)
        visits, actions = np.zeros((count, game.action_count), np.int64), np.empty(count, np.int64)
        totals = np.zeros((*visits.shape, game.rules.players))
        seeds = (decisions.random * 2**53).astype(np.uint64)
        size = _SIMULATIONS_A_CALL // self.simulations
        if self.guide is not None:
            size = max(_BRANCHES_AT_ONCE // ((self.simulations + 1) * game.action_count), 1)
        found = visits, totals, actions
        for first in range(0, count, size):
            rows = slice(first, first + size)
            some = decisions.records[rows], decisions.random[rows], decisions.games[rows]
            self._fill(Decisions(game, *some), seeds[rows], *(each[rows] for each in found))
        return found

    def _fill(self, roots: Decisions, seeds: Ints, *found: Any) -> None:
        if self.guide is not None:
            guided_search(self.guide, roots, seeds, self.simulations, self.explore, *found)
            return
        game, nodes = roots.game, Node.zeros(self.simulations + 1)
        branches = np.empty(len(nodes) * game.action_count, Branch.dtype())
        mask, chances = np.empty(game.action_count, np.int8), np.empty(game.rules.players)
        scratch = nodes, branches, game.state_type.zeros(), mask, chances
        search.of(type(game))(game.tables, roots.records, seeds, *scratch, *found)
