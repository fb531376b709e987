"""What a value network sees of a race before a roll."""

import functools

import numpy as np

from fox_agents.trained.sparse_network import Reordering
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
        self.groups = self.width = self.game.rules.foxes
        self.outputs = rules.players
        self._shape = 2, period, length + 2
        numbers = np.arange(self.groups * np.prod(self._shape)).reshape(-1, *self._shape)
        self.size = numbers.size
        #: By [place, moved, square]: the input for a gap of 0.
        self.firsts: Ints = numbers[:, :, np.arange(length) % period, 0].copy()

    def __call__(self, records: Records) -> Ints:
        inputs = np.empty((len(records), self.groups), np.int64)
        _write_inputs(self.game.tables, self.firsts, records, inputs)
        return inputs

    def pairs_sorted(self) -> Reordering:
        """Of a player's two foxes, one that has yet to move comes first, or else the leader."""
        _, moved, _, gap = np.indices((self.groups, *self._shape)).reshape(4, -1)
        return functools.partial(_with_pairs_sorted, moved * self._shape[-1] + gap)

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


def _with_pairs_sorted(ranks: Ints, inputs: Ints) -> Ints:
    ordered = np.empty_like(inputs)
    _sort_pairs(ranks, inputs, ordered)
    return ordered


@kernel
def _sort_pairs(ranks: Ints, inputs: Ints, ordered: Ints) -> None:
    """A player's foxes are two places apart, and so their inputs half of all inputs."""
    apart = len(ranks) // 2
    for row in range(len(inputs)):
        for place in range(2):
            first, second = inputs[row, place], inputs[row, place + 2]
            swap = (ranks[first] > ranks[second]) * (second - apart - first)
            ordered[row, place], ordered[row, place + 2] = first + swap, second - swap
