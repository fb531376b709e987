"""The size of an exact solve, and its sweeps."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from fox_agents.outfoxed.solver.beside import values_beside
from fox_agents.outfoxed.solver.knowledge import Deductions, Knowledge
from fox_agents.outfoxed.solver.routes import ExactMap
from fox_agents.outfoxed.solver.sweep import (
    all_lives,
    opening_value,
    starting_lives,
    values_by_lives,
)
from fox_agents.solvers.effort import OVERHEAD
from fox_agents.solvers.resources import OnProgress, available_memory, require_memory, too_large
from fox_agents.trained.tensors import Tensors
from fox_envs import Policy
from fox_envs.arrays import Floats
from fox_envs.games.outfoxed.game import Outfoxed
from fox_envs.games.outfoxed.rules import OutfoxedRules

# Moves looked at in one sweep of all the tables: a second's worth, and a few minutes'.
_MOVES_A_SECOND = 7e8
_BEARABLE = 1e11
_MOST_QUICK_BYTES = 2e9
_FEW_NODES = 200
_BYTES_A_NODE = 400
_BYTES_A_MOVE = 100


class Problem:
    def __init__(self, rules: OutfoxedRules, most_nodes: float = math.inf) -> None:
        """Raises `TooLargeError` if there are more knowledge nodes than that, or than can fit."""
        game = Outfoxed.of(rules)
        self.game, self.rules, self.lives = game, rules, starting_lives(rules)
        self.deductions = Deductions(game, min(most_nodes, available_memory() / _BYTES_A_NODE))
        self.board, sizes = ExactMap(game), self.deductions.sizes
        if not self.deductions.is_complete:
            raise too_large(_BYTES_A_NODE * sum(sizes), "listing what the team can know", "over")
        routes = [self.board.most_nodes(clues) for clues in range(len(sizes))]
        self.positions = self.lives * sum(a * b for a, b in zip(sizes, routes, strict=True))
        spaces = len(game.board.spaces)
        # A layer with few knowledge nodes leaves vectors half empty, and is no quicker.
        rows = sum(max(a, _FEW_NODES) * b for a, b in zip(sizes, routes, strict=True))
        self.work = self.lives * rows * spaces
        # The tables are held twice while they are written to the cache.
        self.memory = 12 * self.positions + _BYTES_A_NODE * sum(sizes)
        self.memory += _BYTES_A_MOVE * spaces * max(routes)

    @property
    def decisions(self) -> int:
        """Each position comes again with every throw."""
        return self.positions * int(np.count_nonzero(self.game.tables["search_chance"]))

    @property
    def is_bearable(self) -> bool:
        return self.work <= _BEARABLE and self.memory <= available_memory()

    def seconds(self, seats: int) -> float:
        """About how long it takes with a table for each of these; infinite if they are large."""
        if seats * self.memory > _MOST_QUICK_BYTES:
            return math.inf
        return OVERHEAD + seats * self.work / _MOVES_A_SECOND

    def require_room(self, seats: int = 1) -> None:
        positions = float(seats * self.positions)
        require_memory(seats * self.memory, f"solving {positions:.1e} positions exactly")

    def tables(
        self, knowledge: Sequence[Knowledge], scripts: Sequence[Policy], report: OnProgress
    ) -> Tensors:
        """Of one perfect seat beside these partners or, without any, of a perfect team."""
        self.require_room(seats := len(scripts) + 1)
        report("Solving", 0)
        if scripts:
            sweeps = values_beside(scripts, self.deductions, knowledge, self.board)
        else:
            team = values_by_lives(self.game, knowledge, self.board.layer)
            sweeps = ([table[np.newaxis] for table in tables] for tables in team)
        by_place: list[Floats] = []

        def after_own_turn() -> Iterator[list[Floats]]:
            """All that the seat's choices need."""
            for lives, tables in enumerate(sweeps, start=1):
                report("Solving", lives / self.lives)
                by_place[:] = tables[0]
                yield [each[1 % seats] for each in tables]

        kept = all_lives(after_own_turn(), self.lives)
        openings = (by_place[-seat] for seat in range(seats))
        by_seat = [opening_value(knowledge[0], table, self.board.opening) for table in openings]
        return {"by_seat": np.array(by_seat)} | {f"clues {n}": each for n, each in enumerate(kept)}
