"""Playing from an end table: the rest of the turn is searched, or tabulated once that pays."""

import hashlib
import threading
from typing import Any

import numpy as np

from fox_agents.fleeting_foxes.solver.action_values import Lookups, looked_up, searched
from fox_agents.fleeting_foxes.solver.grid import Grid
from fox_agents.fleeting_foxes.solver.sweeper import Sweeper, scratch_bytes
from fox_agents.solvers.resources import available_memory
from fox_agents.value_policy import ValuePolicy
from fox_envs import Decisions
from fox_envs.arrays import Floats

# Searching one row takes about as long as tabulating this many positions.
_POSITIONS_A_SEARCH = 32
# The layers only save time, so they leave most of the memory alone.
_MOST_BYTES = 1e9
_SHARE_OF_MEMORY = 0.25

_tabulating = threading.Lock()


class TablePolicy(ValuePolicy):
    thread_safe = True
    takes_ended_games = True
    _may_tabulate = True

    def __init__(self, grid: Grid, ends: Floats, name: str, exact: bool) -> None:
        """`ends` has an end table for each seat, or one that stands for all."""
        super().__init__(grid.rules)
        self.name, self.exact = name, exact
        self.grid, self.ends = grid, ends
        self._lookups = Lookups.of(grid)
        self._layers: Floats | None = None
        self._rows_searched = 0

    def __getstate__(self) -> dict[str, Any]:
        """A copy tabulates for itself, which is cheaper than sending the layers."""
        return vars(self) | {"_layers": None, "_rows_searched": 0}

    @property
    def identity(self) -> str:
        return f"table {hashlib.sha256(self.ends.data).hexdigest()}"

    def action_values(self, decisions: Decisions) -> Floats:
        self.check(decisions.rules)
        tables, records = decisions.game.tables, decisions.records
        if self._layers is None and self._may_tabulate:
            self._rows_searched += len(records)
            if self._rows_searched * _POSITIONS_A_SEARCH >= self.ends.size:
                self._tabulate()
        if self._layers is None:
            return searched(tables, self._lookups, self.ends, records)
        return looked_up(tables, self._lookups, self._layers, records)

    def settle(self) -> None:
        self._may_tabulate = False

    def _tabulate(self) -> None:
        """If there is room. Other threads go on searching meanwhile."""
        if not _tabulating.acquire(blocking=False):
            return
        try:
            grid, self._rows_searched = self.grid, 0
            needed = (self.ends.nbytes << grid.foxes) + scratch_bytes(grid)
            room = min(_MOST_BYTES, _SHARE_OF_MEMORY * available_memory())
            if self._layers is None and needed <= room:
                shape = len(self.ends), grid.hens, 1 << grid.foxes, grid.row_size
                layers, sweeper = np.empty(shape, np.float32), Sweeper(grid)
                for end, of_seat in zip(self.ends, layers, strict=True):
                    sweeper.write_layers(end, of_seat)
                self._layers = layers
        finally:
            _tabulating.release()
