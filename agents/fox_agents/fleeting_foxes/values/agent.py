"""A network that values the positions of a race before a roll, as a policy."""

import numpy as np

from fox_agents.trained.values import LearntValues
from fox_envs import Decisions, Rules, States
from fox_envs.arrays import Floats, Ints, Records
from fox_envs.engine.bits import has
from fox_envs.engine.compiler import kernel
from fox_envs.games.fleeting_foxes.game import FleetingFoxes


class RaceInputs:
    """One input is on for each fox: for its place, whether it has moved, its square and its gap."""

    def __init__(self, rules: Rules) -> None:
        game = FleetingFoxes.of(rules)
        self.game, self._period, self._gaps = game, game.rules.period, len(game.rules.track) + 2
        self.size = game.rules.foxes * 2 * self._period * self._gaps
        self.outputs = rules.players

    def __call__(self, records: Records) -> Ints:
        inputs = np.empty((len(records), self.game.rules.foxes), np.int64)
        _write_inputs(self.game.tables, records, self._period, self._gaps, inputs)
        return inputs


class RaceValues(LearntValues):
    """Gives the die to the fox after whose move the network rates the mover best.

    The network has an output for the mover and for each later player: the win chance if this agent
    holds that seat, against the opponents that it was trained with.
    """

    kind = "race-values"

    @staticmethod
    def inputs_for(rules: Rules) -> RaceInputs:
        return RaceInputs(rules)

    def reads_alike(self, rules: Rules) -> bool:
        return self._has_same(rules, "players", "neutral_fox", "track")

    def _values(self, decisions: Decisions) -> Floats:
        rows, actions = np.nonzero(decisions.masks)
        after = States.of_records(decisions.game, decisions.records)[rows]
        after.apply(actions)
        going = ~after.is_over
        chances = (after.records["winners"] >> after.players & 1).astype(np.float64)
        chances[going] = self._network(RaceInputs(decisions.rules)(after[going].records))
        values = np.full(decisions.masks.shape, np.nan)
        values[rows, actions] = chances
        return values


@kernel
def _write_inputs(tables: Records, states: Records, period: int, gaps: int, inputs: Ints) -> None:
    for row in range(len(states)):
        state = states[row]
        for place in range(inputs.shape[1]):
            fox = tables[0].fox_at_place[state.player, place]
            group = 2 * place + has(state.moved, fox)
            square = np.uint32(state.square[fox]) % np.uint32(period)
            inputs[row, place] = (group * period + np.int64(square)) * gaps + state.gap[fox]
