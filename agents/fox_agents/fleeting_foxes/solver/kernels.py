"""The compiled sweeps. `grid` explains the layout; each works on one square of the hen."""

from enum import IntEnum

import numpy as np

from fox_agents.fleeting_foxes.solver.grid import CAUGHT, PASSED
from fox_envs.arrays import Floats, Ints
from fox_envs.engine.bits import bit, count, everyone, has, lowest
from fox_envs.engine.compiler import compiled, kernel


class Rule(IntEnum):
    """How the mover chooses a fox."""

    BEST = 0
    BEST_AND_NOTE = 1  # also writes its choices
    EVEN = 2
    NOTED = 3  # reads choices
    WEIGHTED = 4


@kernel
def sweep_turn(
    layers: Floats,
    after_die: Ints,
    block_moves: Ints,
    face_chances: Floats,
    wins: Floats,
    rule: int,
    choices: Ints,
    weights: Floats,
    options: Floats,
    tie: float,
) -> None:
    """Work back through one turn, from `layers[-1]` (every fox has moved) to `layers[0]`.

    `layers[moved]` is the value before a roll. The last two axes make a block, which is the unit of
    work; `block_moves[axis, face]` says where in its block a die takes each entry. `choices` is
    [choice point, face, position], `weights` has the fox before the position, and `options` is
    scratch for one block.
    """
    foxes, block, spots = len(wins), options.shape[1], after_die.shape[1]
    point = len(choices) if rule != Rule.WEIGHTED else len(weights)
    for moved in range(everyone(foxes) - 1, -1, -1):
        free = everyone(foxes) & ~moved
        point -= count(free) > 1
        for first in range(0, layers.shape[1], block):
            total = layers[moved, first : first + block]
            _fill(total, np.float32(0))
            for face in range(len(face_chances)):
                stride = layers.shape[1]
                for fox in range(foxes):
                    stride //= spots
                    if not has(free, fox):
                        continue
                    later = layers[moved | bit(fox)]
                    if stride < block:
                        moves = block_moves[fox + 2 - foxes, face]
                        _gather(options[fox], later[first:], moves, wins[fox])
                        continue
                    spot = first // stride % spots
                    if after_die[face, spot] == CAUGHT:
                        _fill(options[fox], wins[fox])
                    else:
                        _copy(
                            options[fox], later[first + (after_die[face, spot] - spot) * stride :]
                        )

                chance = face_chances[face]
                if count(free) == 1 or rule == Rule.EVEN:
                    _add_evenly(total, options, free, chance)
                elif rule == Rule.WEIGHTED:
                    for fox in range(foxes):
                        if has(free, fox):
                            _add_weighted(
                                total, options[fox], weights[point, face, fox, first:], chance
                            )
                elif rule == Rule.NOTED:
                    _add_chosen(total, options, free, choices[point, face, first:], chance)
                else:
                    best = options[foxes]
                    _write_best(best, options, free)
                    _add(total, best, chance)
                    if rule == Rule.BEST_AND_NOTE:
                        _note_best(choices[point, face, first:], options, free, best, tie)


@kernel
def add_hen_move(
    before: Floats, after: Floats, after_hen: Ints, strides: Ints, chance: float
) -> None:
    """Add one face of the hen die. `strides` place this mover's foxes in the next one's table."""
    spots, last = len(after_hen), len(strides) - 1
    for first in range(0, len(before), spots):
        source, rest, passed = 0, first // spots, False
        for fox in range(last - 1, -1, -1):
            spot = after_hen[rest % spots]
            passed |= spot == PASSED
            source += spot * strides[fox]
            rest //= spots
        if not passed:
            for spot in range(spots):
                if after_hen[spot] != PASSED:
                    before[first + spot] += chance * after[source + after_hen[spot] * strides[last]]


@compiled
def _fill(out: Floats, value: np.float32) -> None:
    for entry in range(len(out)):
        out[entry] = value


@compiled
def _copy(out: Floats, source: Floats) -> None:
    for entry in range(len(out)):
        out[entry] = source[entry]


@compiled
def _gather(out: Floats, source: Floats, moves: Ints, if_caught: np.float32) -> None:
    for entry in range(len(out)):
        value = source[np.uint32(max(moves[entry], np.int32(0)))]
        out[entry] = if_caught if moves[entry] == CAUGHT else value


@compiled
def _add(total: Floats, values: Floats, chance: np.float32) -> None:
    for entry in range(len(total)):
        total[entry] += chance * values[entry]


@compiled
def _add_evenly(total: Floats, options: Floats, free: int, chance: np.float32) -> None:
    for fox in range(len(options) - 1):
        if has(free, fox):
            _add(total, options[fox], chance / np.float32(count(free)))


@compiled
def _add_weighted(total: Floats, values: Floats, weights: Floats, chance: np.float32) -> None:
    for entry in range(len(total)):
        total[entry] += chance * weights[entry] * values[entry]


@compiled
def _add_chosen(
    total: Floats, options: Floats, free: int, chosen: Ints, chance: np.float32
) -> None:
    for fox in range(len(options) - 1):
        if has(free, fox):
            values, mark = options[fox], np.int8(fox)
            for entry in range(len(total)):
                total[entry] += values[entry] * (chance if chosen[entry] == mark else np.float32(0))


@compiled
def _write_best(best: Floats, options: Floats, free: int) -> None:
    _copy(best, options[lowest(free)])
    for fox in range(lowest(free) + 1, len(options) - 1):
        if has(free, fox):
            values = options[fox]
            for entry in range(len(best)):
                best[entry] = values[entry] if values[entry] > best[entry] else best[entry]


@compiled
def _note_best(chosen: Ints, options: Floats, free: int, best: Floats, tie: float) -> None:
    """The first fox within a tie of the best, as `ValuePolicy` chooses."""
    for fox in range(len(options) - 2, -1, -1):
        if has(free, fox):
            values, mark = options[fox], np.int8(fox)
            for entry in range(len(best)):
                ties = values[entry] >= best[entry] - np.float32(tie)
                chosen[entry] = mark if ties else chosen[entry]
