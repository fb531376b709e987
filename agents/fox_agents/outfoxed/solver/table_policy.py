"""Perfect play from the exact tables."""

import functools
from collections.abc import Sequence

import numpy as np

from fox_agents.outfoxed.planner.policy import Planner
from fox_agents.outfoxed.solver.case_policy import CasePolicy, Positions
from fox_agents.outfoxed.solver.knowledge import Deductions, Knowledge
from fox_agents.outfoxed.solver.misjudged import Misjudged, listing_work
from fox_agents.outfoxed.solver.routes import ExactMap
from fox_agents.outfoxed.solver.sweep import all_lives, starting_lives, values_by_lives
from fox_envs.arrays import Floats, Ints
from fox_envs.engine.records import first_record
from fox_envs.games.outfoxed.game import Outfoxed
from fox_envs.games.outfoxed.records import MISS, REVEAL, SEARCH

# Positions after a misjudged card are solved too, if that takes a few seconds at most.
_MOST_LISTING_WORK = 1_000_000
_MOST_VALUES = 50_000_000


class TablePolicy(CasePolicy):
    name = "optimal"
    thread_safe = True

    def __init__(
        self,
        game: Outfoxed,
        deductions: Deductions,
        knowledge: Sequence[Knowledge],
        board: ExactMap,
        tables: Sequence[Floats],
    ) -> None:
        """Each layer's table is [lives, knowledge node, route node], from no lives on."""
        super().__init__(game)
        self.exact = not game.rules.from_memory
        self._deductions, self._knowledge = deductions, knowledge
        self._board, self._tables = board, tables
        # Listed now, because threads that found them missing would list them at once.
        board.layer_keys(len(tables) - 1)

    def turn_values(self, positions: Positions) -> Floats:
        cards = positions.possible, positions.up, positions.blanks
        nodes = self._deductions.nodes(positions.clues, *cards)
        return self._looked_up(positions, nodes, self._knowledge, self._tables)

    def misjudged_values(self, positions: Positions) -> Floats:
        if self._misjudged is None:
            return self._planner.misjudged_values(positions)
        listed, knowledge, tables = self._misjudged
        return self._looked_up(positions, listed.nodes(positions), knowledge, tables)

    @functools.cached_property
    def _misjudged(self) -> tuple[Misjudged, list[Knowledge], list[Floats]] | None:
        if listing_work(self.game) > _MOST_LISTING_WORK:
            return None
        listed, lives = Misjudged(self.game), starting_lives(self.game.rules)
        sizes = zip(listed.sizes, self._tables, strict=True)
        if lives * sum(nodes * table.shape[2] for nodes, table in sizes) > _MOST_VALUES:
            return None
        knowledge = [listed.layer(clues) for clues in range(len(self._tables))]
        routes = [self._board.layer(clues) for clues in range(len(self._tables))]
        return listed, knowledge, all_lives(values_by_lives(self.game, knowledge, routes), lives)

    @functools.cached_property
    def _planner(self) -> Planner:
        return Planner(self.rules)

    def _looked_up(
        self,
        positions: Positions,
        nodes: Ints,
        layers: Sequence[Knowledge],
        tables: Sequence[Floats],
    ) -> Floats:
        game, case, clues = self.game, first_record(self.game.tables), positions.clues
        keys = self._board.keys(positions.hats, positions.records["unused"])
        passed = self._board.nodes(clues, self._board.passed(keys))
        table, moves = tables[clues], self._board.moves(keys)
        values = np.zeros((len(nodes), game.action_count))

        # Moves that are out of reach may lead outside the tables, so they are clipped.
        staying = self._board.nodes(clues, moves.keys).clip(max=table.shape[2] - 1)
        after_move = table[positions.lives[:, None], nodes[:, None], staying].astype(np.float64)
        after_cards = np.zeros(len(nodes))
        for lives in np.unique(positions.lives):
            rows, knowledge = np.flatnonzero(positions.lives == lives), layers[clues]
            cards = knowledge.cards.means(nodes[rows], table[lives], passed[rows, None])
            after_cards[rows] = cards[:, 0]
            if clues + 1 < len(tables):
                later = tables[clues + 1][lives]
                found = self._board.nodes(clues + 1, moves.keys[rows]).clip(max=later.shape[1] - 1)
                answered = knowledge.clues.means(nodes[rows], later, found)
                after_move[rows] = np.where(moves.finds_clue[rows], answered, after_move[rows])

        after_miss = table[positions.lives - 1, nodes, passed].astype(np.float64)
        values[:, REVEAL] = case.reveal_chance * after_cards + (1 - case.reveal_chance) * after_miss
        values[:, SEARCH] = case.search_chance[MISS] * after_miss
        for paws in np.flatnonzero(case.search_chance[1:]) + 1:
            best = after_move.max(axis=1, where=moves.steps <= paws, initial=0)
            values[:, SEARCH] += case.search_chance[paws] * best
        values[:, game.first_move : game.keep] = after_move
        if game.rules.from_memory:
            values[:, game.keep] = table[positions.lives, nodes, passed]
        return values
