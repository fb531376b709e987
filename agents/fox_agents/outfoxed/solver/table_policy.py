"""Perfect play from the exact tables."""

import functools
from collections.abc import Sequence

import numpy as np

from fox_agents.outfoxed.planner.policy import Planner
from fox_agents.outfoxed.solver.action_values import Layer, write_nodes, write_values
from fox_agents.outfoxed.solver.knowledge import Knowledge
from fox_agents.outfoxed.solver.misjudged import Misjudged, listing_work
from fox_agents.outfoxed.solver.problem import Problem
from fox_agents.outfoxed.solver.sweep import all_lives, starting_lives, values_by_lives
from fox_agents.outfoxed.solver.turn_policy import Positions, TurnPolicy
from fox_envs import Decisions, FoxError
from fox_envs.arrays import Floats, Ints, Records
from fox_envs.engine.records import Ending
from fox_envs.games.outfoxed.game import Outfoxed
from fox_envs.games.outfoxed.records import MAX_PAWS, Phase

# Positions after a misjudged card are solved too, if that takes a few seconds at most.
_MOST_LISTING_WORK = 1_000_000
_UNSOLVED = "no game leads to this position, so it has not been solved"
_MOST_VALUES = 50_000_000


class TablePolicy(TurnPolicy):
    name = "optimal"
    thread_safe = True

    def __init__(
        self, problem: Problem, knowledge: Sequence[Knowledge], tables: Sequence[Floats]
    ) -> None:
        """Each layer's table is [lives, knowledge node, route node], from no lives on."""
        super().__init__(problem.game)
        self.exact = self.takes_ended_games = not problem.rules.from_memory
        self._board, self._tables = problem.board, tables
        # Listed now, because threads that found them missing would list them at once.
        self._indexes = [problem.deductions.index(clues) for clues in range(len(tables))]
        self._routes = [problem.board.index(clues) for clues in range(len(tables))]
        self._layers = self._layers_of(knowledge, tables)

    def action_values(self, decisions: Decisions) -> Floats:
        if self.game.rules.from_memory:
            return super().action_values(decisions)
        # With no cards to judge, the tables hold every value as it is.
        self.check(decisions.rules)
        records = decisions.records
        values = np.full((len(records), self.game.action_count), np.nan)
        answered = np.bitwise_count(records["answered"])
        going = records["ending"] == Ending.NOT_YET.value
        going &= records["phase"] <= Phase.JUDGE.value
        if answered.max(initial=0) >= len(self._layers):
            raise FoxError(_UNSOLVED)
        for clues, layer in enumerate(self._layers):
            if len(rows := np.flatnonzero(going & (answered == clues))):
                self._write(layer, records, rows, self._nodes(clues, records, rows), values)
        return values

    def turn_values(self, positions: Positions) -> Floats:
        clues, records = positions.clues, positions.records
        nodes = self._nodes(clues, records, np.arange(len(records)))
        return self._looked_up(self._layers[clues], records, nodes)

    def misjudged_values(self, positions: Positions) -> Floats:
        if self._misjudged is None:
            return self._planner.misjudged_values(positions)
        listed, layers = self._misjudged
        return self._looked_up(layers[positions.clues], positions.records, listed.nodes(positions))

    def settle(self) -> None:
        if self.game.rules.from_memory and self._misjudged is None:
            self._planner.settle()

    @functools.cached_property
    def _misjudged(self) -> tuple[Misjudged, list[Layer]] | None:
        if listing_work(self.game) > _MOST_LISTING_WORK:
            return None
        listed, lives = Misjudged(self.game), starting_lives(self.game.rules)
        sizes = zip(listed.sizes, self._tables, strict=True)
        if lives * sum(nodes * table.shape[2] for nodes, table in sizes) > _MOST_VALUES:
            return None
        knowledge = [listed.layer(clues) for clues in range(len(self._tables))]
        tables = all_lives(values_by_lives(self.game, knowledge, self._board.layer), lives)
        return listed, self._layers_of(knowledge, tables)

    @functools.cached_property
    def _planner(self) -> Planner:
        return Planner(self.rules)

    def _layers_of(self, knowledge: Sequence[Knowledge], tables: Sequence[Floats]) -> list[Layer]:
        # No search is legal in the last layer, so what follows it is never read.
        later = [min(clues + 1, len(tables) - 1) for clues in range(len(tables))]
        return [
            Layer(each.cards, each.clues, now, tables[more], routes, self._routes[more])
            for each, now, routes, more in zip(knowledge, tables, self._routes, later, strict=True)
        ]

    def _nodes(self, clues: int, records: Records, rows: Ints) -> Ints:
        nodes = np.empty(len(rows), np.int64)
        write_nodes(self._indexes[clues], records, rows, nodes)
        return nodes

    def _looked_up(self, layer: Layer, records: Records, nodes: Ints) -> Floats:
        values = np.full((len(records), self.game.action_count), np.nan)
        self._write(layer, records, np.arange(len(records)), nodes, values)
        return values

    def _write(
        self, layer: Layer, records: Records, rows: Ints, nodes: Ints, values: Floats
    ) -> None:
        write, scratch = write_values.of(Outfoxed), np.zeros(MAX_PAWS + 2)
        if not write(self.game.tables, layer, records, rows, nodes, scratch, values):
            raise FoxError(_UNSOLVED)
