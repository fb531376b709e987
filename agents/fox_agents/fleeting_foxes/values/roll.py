"""One roll of a race, played out in every way, up to the positions that a network rates."""

from typing import NamedTuple

import numpy as np

from fox_agents.fleeting_foxes.values.inputs import RaceInputs, put_inputs
from fox_agents.trained.agent import check_outputs
from fox_envs.arrays import Floats, Ints, Records
from fox_envs.engine import hooks
from fox_envs.engine.bits import has, lowest, signed, without_lowest
from fox_envs.engine.compiler import compiled, kernel
from fox_envs.engine.records import NONE
from fox_envs.engine.successors import chances_of
from fox_envs.games.fleeting_foxes.game import FleetingFoxes
from fox_envs.games.fleeting_foxes.records import MAX_FOXES, Phase


class Rolls(NamedTuple):
    """Each position's rolls lie side by side, and so do each roll's *options*."""

    positions: Records
    #: By position, and one more for the end.
    first_roll: Ints
    chance: Floats
    #: By [roll, action]; NONE if it is illegal. A roll that leaves no choice has action 0 alone.
    option: Ints
    #: By roll: its row in `choices`, which are the positions where a die is to be given, or NONE.
    choice: Ints
    choices: Records
    #: By option: where it leads, and its row in `inputs`, or NONE if the race is over.
    after: Records
    rated: Ints
    #: Eggs and hunters let two faces lead to one position, and their options share a row.
    inputs: Ints


def rolls_from(inputs: RaceInputs, positions: Records) -> Rolls:
    game = inputs.game
    odds = chances_of(game, positions)
    rolls = int(np.count_nonzero(odds))
    options = rolls * inputs.groups
    room = Rolls(
        positions,
        np.empty(len(positions) + 1, np.int64),
        np.empty(rolls),
        np.full((rolls, MAX_FOXES), NONE),
        np.empty(rolls, np.int64),
        np.empty(rolls, positions.dtype),
        np.empty(options, positions.dtype),
        np.empty(options, np.int64),
        np.empty((options, inputs.groups), np.int64),
    )
    choices, options, rated = _play.of(FleetingFoxes)(game.tables, inputs.firsts, odds, room)
    return room._replace(
        choices=room.choices[:choices],
        after=room.after[:options],
        rated=room.rated[:options],
        inputs=room.inputs[:rated],
    )


def backed_up(rolls: Rolls, outputs: Floats, rivals: Ints) -> tuple[Floats, Ints, Ints]:
    """Each position's outputs, as a mean over its rolls, from those for `rolls.inputs`.

    The first output takes the best option. The others take the action that `rivals` has for each
    choice, or the first if that is empty. Both those options are returned too, by roll.
    """
    check_outputs(outputs)  # among NaNs no option is the best, and the kernel needs one
    means = np.zeros((len(rolls.positions), outputs.shape[1]))
    best, theirs = np.empty((2, len(rolls.chance)), np.int64)
    _back_up(rolls, outputs, rivals, means, best, theirs)
    return means, best, theirs


@kernel
def _play(tables: Records, firsts: Ints, odds: Floats, out: Rolls) -> tuple[int, int, int]:
    race = tables[0]
    roll = choices = options = rated = 0
    for row in range(len(odds)):
        out.first_roll[row] = roll
        for pips in range(odds.shape[1]):
            if odds[row, pips] == 0:
                continue
            out.choices[choices] = out.positions[row]
            rolled = out.choices[choices]
            hooks.apply_chance(race, rolled, pips)
            has_choice = rolled.phase == Phase.GIVE_DIE
            actions = signed(race.free_places[rolled.player, rolled.moved]) if has_choice else 1
            while actions:
                out.after[options] = rolled
                after, action = out.after[options], lowest(actions)
                if has_choice:
                    hooks.take_action(race, after, action)
                out.option[roll, action], out.rated[options] = options, NONE
                if not hooks.is_over(after):
                    put_inputs(race, firsts, after, out.inputs[rated])
                    out.rated[options] = _first_alike(out, out.first_roll[row], roll, action, rated)
                    rated += out.rated[options] == rated
                options, actions = options + 1, without_lowest(actions)
            out.chance[roll], out.choice[roll] = odds[row, pips], choices if has_choice else NONE
            roll, choices = roll + 1, choices + has_choice
    out.first_roll[len(odds)] = roll
    return choices, options, rated


@compiled
def _first_alike(rolls: Rolls, first_roll: int, roll: int, action: int, row: int) -> int:
    """An equal row of the inputs, from this action after an earlier face; or else this row."""
    for earlier in range(first_roll, roll):
        other: int = rolls.rated[rolls.option[earlier, action]]
        is_alike = other != NONE
        for place in range(rolls.inputs.shape[1]):
            is_alike &= rolls.inputs[max(other, 0), place] == rolls.inputs[row, place]
        if is_alike:
            return other
    return row


@kernel
def _back_up(
    rolls: Rolls, outputs: Floats, rivals: Ints, means: Floats, best: Ints, theirs: Ints
) -> None:
    players = means.shape[1]
    for row in range(len(rolls.positions)):
        mover = signed(rolls.positions[row].player)
        for roll in range(rolls.first_roll[row], rolls.first_roll[row + 1]):
            highest = -1.0
            for action in range(MAX_FOXES):
                option = rolls.option[roll, action]
                wins = -1.0 if option == NONE else _chance(rolls, outputs, option, mover)
                if wins > highest:
                    best[roll], highest = option, wins
            means[row, 0] += highest * rolls.chance[roll]
            theirs[roll] = best[roll]
            if len(rivals) and rolls.choice[roll] != NONE:
                theirs[roll] = rolls.option[roll, rivals[rolls.choice[roll]]]
            for place in range(1, players):
                seat = mover + place - players * (mover + place >= players)
                wins = _chance(rolls, outputs, theirs[roll], seat)
                means[row, place] += wins * rolls.chance[roll]


@compiled
def _chance(rolls: Rolls, outputs: Floats, option: int, seat: int) -> float:
    """That the network's agent wins after this option, if it holds this seat."""
    after, row = rolls.after[option], rolls.rated[option]
    if row == NONE:
        return 1.0 if has(after.winners, seat) else 0.0
    place = seat - signed(after.player)
    return float(outputs[row, place + outputs.shape[1] * (place < 0)])
