"""A network that values the positions of a race before a roll, as a policy."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from fox_agents.solvers.successors import played
from fox_agents.trained import (
    Layer,
    Tensors,
    TrainedAgent,
    check_layers,
    layer_tensors,
    take_layers,
)
from fox_agents.value_policy import ValuePolicy
from fox_envs import Decisions, FoxError, Rules
from fox_envs.arrays import Floats, Ints, Records
from fox_envs.catalog import load_game
from fox_envs.engine.bits import has
from fox_envs.engine.compiler import kernel
from fox_envs.engine.records import Ending
from fox_envs.games.fleeting_foxes.game import FleetingFoxes


class RaceInputs:
    """One input is on for each fox: for its place, whether it has moved, its square and its gap."""

    def __init__(self, rules: Rules) -> None:
        game = load_game(rules)
        if not isinstance(game, FleetingFoxes):
            raise FoxError(f"the value learner plays fleeting-foxes, not {rules.game}")
        self.game, self._period, self._gaps = game, game.rules.period, len(game.rules.track) + 2
        self.size = game.rules.foxes * 2 * self._period * self._gaps

    def __call__(self, records: Records) -> Ints:
        """The inputs that are on, by [record, place]. No game may be over."""
        inputs = np.empty((len(records), self.game.rules.foxes), np.int64)
        _write_inputs(self.game.tables, records, self._period, self._gaps, inputs)
        return inputs


class RaceValues(TrainedAgent, ValuePolicy):
    """Gives the die to the fox after whose move the network rates the mover best.

    The network has an output for the mover and for each later player: the win chance if this agent
    holds that seat, against the opponents that it was trained with.
    """

    kind = "race-values"
    name = "values"
    thread_safe = True

    def __init__(self, rules: Rules, layers: Sequence[Layer]) -> None:
        super().__init__(rules)
        self.layers, self._inputs = tuple(layers), RaceInputs(rules)
        check_layers("value", layers, self._inputs.size, rules.players)
        self._first = np.ascontiguousarray(layers[0].weight.T, np.float32)

    def tensors(self) -> Tensors:
        return layer_tensors("value", self.layers)

    @classmethod
    def from_tensors(cls, rules: Rules, tensors: Tensors, options: dict[str, Any]) -> Self:
        return cls(rules, take_layers(tensors, "value"))

    def reads_alike(self, rules: Rules) -> bool:
        then, now = self.rules.to_dict(), rules.to_dict()
        return all(then[key] == now[key] for key in ("players", "neutral_fox", "track"))

    def action_values(self, decisions: Decisions) -> Floats:
        if decisions.rules != self.rules and not self.reads_alike(decisions.rules):
            self.check(decisions.rules)
        rows, actions = np.nonzero(decisions.masks)
        after = played(decisions.game, decisions.records.take(rows), actions)
        going = np.flatnonzero(after["ending"] == Ending.NOT_YET.value)
        chances = (after["winners"] >> after["player"] & 1).astype(np.float64)
        chances[going] = self._chances(after.take(going))
        values = np.full(decisions.masks.shape, np.nan)
        values[rows, actions] = chances
        return values

    def _chances(self, records: Records) -> Floats:
        hidden = np.empty((len(records), self._first.shape[1]), np.float32)
        _sum_rows(self._first, self._inputs(records), hidden)
        hidden += self.layers[0].bias
        for weight, bias in self.layers[1:]:
            hidden = np.maximum(hidden, 0, out=hidden) @ weight.T
            hidden += bias
        chances: Floats = (1 + np.tanh(hidden[:, 0].astype(np.float64) / 2)) / 2
        return chances


@kernel
def _write_inputs(tables: Records, states: Records, period: int, gaps: int, inputs: Ints) -> None:
    for row in range(len(states)):
        state = states[row]
        for place in range(inputs.shape[1]):
            fox = tables[0].fox_at_place[state.player, place]
            group = 2 * place + has(state.moved, fox)
            square = np.uint32(state.square[fox]) % np.uint32(period)
            inputs[row, place] = (group * period + np.int64(square)) * gaps + state.gap[fox]


@kernel
def _sum_rows(table: Floats, inputs: Ints, sums: Floats) -> None:
    for row in range(len(inputs)):
        total = sums[row]
        for column in range(len(total)):
            total[column] = 0
        for chosen in inputs[row]:
            values = table[chosen]
            for column in range(len(total)):
                total[column] += values[column]
