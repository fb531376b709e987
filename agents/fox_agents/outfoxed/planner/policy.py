"""The `planner` policy."""

import functools

import numpy as np

from fox_agents.outfoxed.planner.counts import Counts
from fox_agents.outfoxed.planner.rating import Hats, make_atlas
from fox_agents.outfoxed.planner.readiness import Readiness
from fox_agents.outfoxed.planner.search import Layer, Rows, write_turn_values
from fox_agents.outfoxed.solver.knowledge import last_card_matters
from fox_agents.outfoxed.solver.sweep import all_lives, starting_lives, values_by_lives
from fox_agents.outfoxed.solver.turn_policy import Positions, TurnPolicy
from fox_envs import Rules
from fox_envs.arrays import Floats
from fox_envs.games.outfoxed.game import Outfoxed

# With more lives than its tables have room for, the planner plays as if it had only that many.
_MOST_VALUES = 50_000_000
_FEWEST_LIVES = 12


class Planner(TurnPolicy):
    """Solves a simpler game exactly, and searches one turn of the real one."""

    name = identity = "planner"
    manner = "weighs every route and clue, and plays almost perfectly, as if its partners did too"
    thread_safe = True

    def __init__(self, rules: Rules) -> None:
        game = Outfoxed.of(rules)
        super().__init__(game)
        self._simpler = _SimplerGame(game, Counts(game))

    def turn_values(self, positions: Positions) -> Floats:
        return self._simpler.turn_values(positions)

    def misjudged_values(self, positions: Positions) -> Floats:
        values = self._after_removing.turn_values(positions)
        if (has_kept := positions.kept != 0).any():
            values[has_kept] = self._after_keeping.turn_values(positions)[has_kept]
        return values

    def settle(self) -> None:
        if self.game.rules.from_memory:
            _ = self._after_removing
            if last_card_matters(self.game):
                _ = self._after_keeping

    @functools.cached_property
    def _after_removing(self) -> "_SimplerGame":
        return _SimplerGame(self.game, Counts(self.game, thinned=True))

    @functools.cached_property
    def _after_keeping(self) -> "_SimplerGame":
        return _SimplerGame(self.game, Counts(self.game, thinned=True, kept=True))


class _SimplerGame:
    """Its solved tables, and the search of one real turn over them."""

    def __init__(self, game: Outfoxed, counts: Counts) -> None:
        self.game, self._counts, readiness = game, counts, Readiness(game)
        self._atlas = make_atlas(game, readiness)
        knowledge = self._counts.layers
        size = sum(len(layer.guess) for layer in knowledge) * len(readiness.routes(0).passed)
        self._lives = min(starting_lives(game.rules), max(_MOST_VALUES // size, _FEWEST_LIVES))
        tables = all_lives(values_by_lives(game, knowledge, readiness.routes), self._lives)
        self._layers = [
            Layer(layer.cards, layer.clues, now, later)
            for layer, now, later in zip(knowledge, tables, tables[1:] + tables[-1:], strict=True)
        ]

    def turn_values(self, positions: Positions) -> Floats:
        layer, nodes = self._layers[positions.clues], self._counts.nodes(positions)
        rows = Rows(positions.records, nodes, positions.lives.clip(max=self._lives), positions.hats)
        values = np.zeros((len(nodes), self.game.action_count))
        scratch = np.empty(layer.now.shape[2], np.float32)
        write_turn_values.of(Outfoxed)(
            self.game.tables, self._atlas, layer, rows, Hats.zeros(), scratch, values
        )
        return values
