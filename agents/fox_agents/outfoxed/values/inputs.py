"""What a value network sees of Outfoxed! at the start of a turn."""

import itertools
from typing import Annotated

import numpy as np

from fox_envs import FoxError, Rules
from fox_envs.arrays import Ints, Records
from fox_envs.engine import hooks
from fox_envs.engine.bits import count, has, signed
from fox_envs.engine.compiler import compiled, kernel
from fox_envs.engine.records import Array, Int32, Record, first_record
from fox_envs.games.outfoxed.game import Outfoxed
from fox_envs.games.outfoxed.records import (
    MAX_PAW_SPACES,
    MAX_SPACES,
    OutfoxedState,
    OutfoxedTables,
)

# Higher counts share an input.
_LIVES = 16
_STEPS = 14
_SMALL_SET = 5
# The unused paw spaces that each hat sees.
_NEAREST = 3
# The unused paw spaces are also given as a set, this many to an input.
_PAWS_AN_INPUT = 4

#: The inputs that are on are those for the board, and last this many for what is known.
KNOWLEDGE = 4


class InputLayout(Record):
    """Where each group of inputs starts, and the paw spaces by distance from each space."""

    lives: Int32
    cards: Int32
    face_down: Int32
    clues: Int32
    unused: Int32
    steps: Int32
    paw_steps: Int32
    nothing: Int32
    nearest: Annotated[Array, (np.uint8, (MAX_SPACES, MAX_PAW_SPACES))]


class OutfoxedInputs:
    """Counts for what is known, and each hat's steps to its nearest unused paw spaces."""

    outputs = groups = 1

    def __init__(self, rules: Rules) -> None:
        game = Outfoxed.of(rules)
        if game.rules.from_memory:
            raise FoxError("the value learner reads the state, so it cannot play from_memory")
        suspects, items = len(game.rules.suspects) + 1, len(game.rules.items) + 1
        paws, hats = len(game.board.paw_spaces), rules.players
        paw_groups = -(-paws // _PAWS_AN_INPUT)
        sizes = {
            "lives": _LIVES * _SMALL_SET,
            "cards": suspects * (suspects + 1) // 2,
            "face_down": suspects,
            "clues": items * (items + 1) // 2,
            "unused": paw_groups << _PAWS_AN_INPUT,
            "steps": hats * _NEAREST * _STEPS,
            "paw_steps": hats * paws * _STEPS,
            "nothing": 1,
        }
        self.game, self.layout, self.size = game, InputLayout.zeros(), sum(sizes.values())
        self.width = KNOWLEDGE + paw_groups + hats * _NEAREST * 2
        for name, start in zip(sizes, itertools.accumulate([0, *sizes.values()]), strict=False):
            self.layout[name] = start
        steps = game.board.distances[:, game.board.paw_spaces]
        first_record(self.layout).nearest[: len(steps), :paws] = steps.argsort(kind="stable")

    def __call__(self, records: Records) -> Ints:
        inputs = np.empty((len(records), self.width), np.int64)
        _write_inputs.of(Outfoxed)(self.game.tables, self.layout, records, inputs)
        return inputs

    def traits(self) -> Ints:
        return np.arange(self.size)[:, None]


@compiled
def put_knowledge(
    tables: OutfoxedTables, layout: InputLayout, state: OutfoxedState, out: Ints
) -> None:
    lives = -((state.fox - tables.track_length) // tables.fox_steps)
    size, telling = count(state.possible), 0
    for item in range(tables.items):
        wearing = state.possible & tables.wearers[item]
        telling += (wearing != 0) & (wearing != state.possible)
    markers = tables.items - count(state.answered) if size > 1 else 0
    out[-4] = layout.lives + (min(lives, _LIVES) - 1) * _SMALL_SET + min(size, _SMALL_SET) - 1
    out[-3] = layout.cards + size * (size + 1) // 2 + count(state.face_up & state.possible)
    out[-2] = layout.face_down + count(state.face_down)
    out[-1] = layout.clues + markers * (markers + 1) // 2 + telling


@compiled
def put_board(tables: OutfoxedTables, layout: InputLayout, state: OutfoxedState, out: Ints) -> None:
    for at in range(len(out) - KNOWLEDGE):
        out[at] = layout.nothing
    # Once the thief is known, the board no longer matters.
    if count(state.possible) == 1:
        return
    at = 0
    for first in range(0, tables.paw_spaces, _PAWS_AN_INPUT):
        members = state.unused >> first & (1 << _PAWS_AN_INPUT) - 1
        out[at] = layout.unused + (first // _PAWS_AN_INPUT << _PAWS_AN_INPUT) + members
        at += 1
    for place in range(signed(tables.players)):
        space, seen = state.hat[hooks.seat_after(tables, state.player, place)], 0
        for rank in range(tables.paw_spaces):
            paw = signed(layout.nearest[space, rank])
            if has(state.unused, paw):
                steps = min(tables.distance[space, tables.paw_space[paw]], _STEPS - 1)
                out[at] = layout.steps + (place * _NEAREST + seen) * _STEPS + steps
                out[at + 1] = layout.paw_steps + (place * tables.paw_spaces + paw) * _STEPS + steps
                at, seen = at + 2, seen + 1
                if seen == _NEAREST:
                    break


@kernel
def _write_inputs(tables: Records, layouts: Records, states: Records, inputs: Ints) -> None:
    for row in range(len(states)):
        put_knowledge(tables[0], layouts[0], states[row], inputs[row])
        put_board(tables[0], layouts[0], states[row], inputs[row])
