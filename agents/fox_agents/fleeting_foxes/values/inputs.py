"""What a value network sees of a race before a roll."""

import numpy as np

from fox_envs import Rules
from fox_envs.arrays import Ints, Records
from fox_envs.engine.bits import has
from fox_envs.engine.compiler import compiled, kernel
from fox_envs.games.fleeting_foxes.game import FleetingFoxes
from fox_envs.games.fleeting_foxes.records import RaceState, RaceTables


class RaceInputs:
    """One input is on for each fox: for its place, whether it has moved, its square and its gap."""

    def __init__(self, rules: Rules) -> None:
        self.game = FleetingFoxes.of(rules)
        period, length = self.game.rules.period, len(self.game.rules.track)
        self.groups, self.outputs = self.game.rules.foxes, rules.players
        self._shape = 2, period, length + 2
        numbers = np.arange(self.groups * np.prod(self._shape)).reshape(-1, *self._shape)
        self.size = numbers.size
        #: By [place, moved, square]: the input for a gap of 0.
        self.firsts: Ints = numbers[:, :, np.arange(length) % period, 0].copy()

    def __call__(self, records: Records) -> Ints:
        inputs = np.empty((len(records), self.groups), np.int64)
        _write_inputs(self.game.tables, self.firsts, records, inputs)
        return inputs

    def traits(self) -> Ints:
        """The input itself, and with whether the fox has moved: its gap, and its square."""
        moved, square, gap = np.indices(self._shape).reshape(3, -1)
        traits = [np.arange(len(gap)), 2 * gap + moved, 2 * square + moved]
        firsts = np.cumsum([0, *(trait.max() + 1 for trait in traits[:-1])])
        numbered: Ints = np.column_stack(traits) + firsts
        return numbered


@compiled
def put_inputs(race: RaceTables, firsts: Ints, state: RaceState, out: Ints) -> None:
    for place in range(len(out)):
        fox = race.fox_at_place[state.player, place]
        out[place] = firsts[place, int(has(state.moved, fox)), state.square[fox]] + state.gap[fox]


@kernel
def _write_inputs(tables: Records, firsts: Ints, states: Records, inputs: Ints) -> None:
    for row in range(len(states)):
        put_inputs(tables[0], firsts, states[row], inputs[row])
