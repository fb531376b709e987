"""The features of a search, a reveal, an accusation or a move, read from an observation."""

import itertools
from typing import Annotated

import numpy as np

from fox_agents.trained.legal_actions import LegalActions
from fox_agents.trained.move_features import MoveFeatures
from fox_envs import Rules
from fox_envs.arrays import Ints, Observations, Records
from fox_envs.engine.bits import count, everyone, has, signed
from fox_envs.engine.compiler import compiled, kernel
from fox_envs.engine.records import NONE, Array, Flag, Int32, Record, first_record
from fox_envs.games.outfoxed.game import Outfoxed
from fox_envs.games.outfoxed.records import (
    FIRST_ACCUSATION,
    MAX_HATS,
    MAX_ITEMS,
    MAX_PAW_SPACES,
    MAX_SPACES,
    OutfoxedTables,
)

# Higher counts share a feature.
_LIVES = 16
_STEPS = 12
_SMALL_SET = 5
# A search, a reveal, an accusation, a move and a move that takes a clue.
_ACCUSE, _WALK, _TAKE_CLUE, _KINDS = 2, 3, 4, 5
# At first a search is this much likelier than all accusations together.
_RELUCTANCE = 5
_OF_KNOWLEDGE = 5
_OF_A_MOVE = 6
# A move also has the steps from each other hat to so many unused paw spaces.
_NEAREST = 2
_PAWS = 1 << MAX_PAW_SPACES.bit_length()


class FeatureLayout(Record):
    """Where each group of features starts, and the rules: fixed, or read from each observation."""

    lives: Int32
    possible: Int32
    cards: Int32
    face_down: Int32
    clues: Int32
    others: Int32
    kind: Int32
    nearest: Int32
    second: Int32
    contested: Int32
    guess: Int32
    judging: Int32
    nothing: Int32
    third: Int32
    second_contested: Int32
    left_to_others: Int32
    reads_rules: Flag
    outfits_at: Int32
    fox_steps_at: Int32
    memory_at: Int32
    fox_steps: Int32
    track_length: Int32
    wearers: Annotated[Array, (np.int64, MAX_ITEMS)]
    by_distance: Annotated[Array, (np.uint8, (MAX_SPACES, MAX_PAW_SPACES))]
    steps: Annotated[Array, (np.uint8, (MAX_SPACES, MAX_PAW_SPACES))]


class OutfoxedFeatures(MoveFeatures):
    """Counts of what is known, and the steps that are left to unused paw spaces.

    No feature names a suspect or a space, so what is learnt of one holds for all. From memory,
    the possible suspects follow from the answers that it has seen.
    """

    has_alike_moves = overlap = True

    def __init__(self, rules: Rules) -> None:
        game = Outfoxed.of(rules)
        self.needs_memory = game.rules.from_memory
        suspects, items = len(game.rules.suspects) + 1, len(game.rules.items) + 1
        sizes = {
            "lives": _LIVES,
            "possible": suspects,
            "cards": _SMALL_SET * _SMALL_SET,
            "face_down": suspects,
            "clues": items * items,
            "others": (rules.players - 1) * _STEPS,
            "kind": _KINDS * _SMALL_SET,
            "nearest": _KINDS * _STEPS,
            "second": _STEPS,
            "contested": _STEPS,
            "guess": suspects,
            "nothing": 1,
            # To keep or remove a card that fits the answers, or one that does not.
            "judging": 4 * game.rules.from_memory,
        }
        self.earlier_size, others = sum(sizes.values()), rules.players - 1
        sizes |= {
            "third": _STEPS,
            "second_contested": _STEPS,
            "left_to_others": others * _NEAREST * _STEPS,
        }
        self._tables, self._layout = game.tables, FeatureLayout.zeros()
        self.size = sum(sizes.values())
        self.widths = _OF_KNOWLEDGE + others, _OF_A_MOVE + others * _NEAREST
        # An accusation ends the game, and with even odds hardly one would last until a clue.
        self.prior = np.zeros(game.action_count, np.float32)
        self.prior[FIRST_ACCUSATION : game.first_move] = -np.log(_RELUCTANCE * (suspects - 1))
        for name, start in zip(sizes, itertools.accumulate([0, *sizes.values()]), strict=False):
            self._layout[name] = start
        layout, steps = first_record(self._layout), game.board.distances[:, game.board.paw_spaces]
        spaces, paws = steps.shape
        layout.by_distance[:spaces, :paws] = steps.argsort(kind="stable")
        layout.steps[:spaces, :paws] = np.minimum(steps, _STEPS - 1)
        layout.fox_steps, layout.track_length = game.rules.fox_steps, game.rules.track_length
        layout.wearers[:], layout.memory_at = first_record(game.tables).wearers, game.layout.size
        if rules.observe_rules:
            at = game.layout.slices
            layout.reads_rules, layout.outfits_at = True, at["outfits"].start
            layout.fox_steps_at = at["fox_steps"].start

    def write(
        self, observations: Observations, legal: LegalActions, shared: Ints, own: Ints
    ) -> None:
        listed, room = (legal.starts, legal.actions), np.empty((MAX_HATS, MAX_PAW_SPACES), np.int64)
        layout = self._layout.copy() if self._layout["reads_rules"][0] else self._layout
        rooms = room, np.empty(self.widths[1], np.uint32)
        _write.of(Outfoxed)(self._tables, layout, observations, *listed, *rooms, shared, own)


@compiled
def _members(seen: Observations, start: int, size: int) -> int:
    members = 0
    for each in range(size):
        members |= signed(seen[start + each] > 0) << each
    return members


@compiled
def _as_steps(closeness: float) -> int:
    """A used paw space is as far as can be."""
    return int(4 / max(closeness, 4 / (3 + _STEPS)) - 3.5)


@compiled
def _steps(tables: OutfoxedTables, seen: Observations, hat: int, paw: int) -> int:
    return _as_steps(seen[tables.at.closeness + hat * tables.paw_spaces + paw])


@compiled
def _steps_to_nearest(tables: OutfoxedTables, seen: Observations, hat: int) -> int:
    steps = _STEPS - 1
    for paw in range(tables.paw_spaces):
        steps = min(steps, _steps(tables, seen, hat, paw))
    return steps


@compiled
def _read_rules(tables: OutfoxedTables, layout: FeatureLayout, seen: Observations) -> None:
    """All but the board, of which only the spaces in reach are read."""
    layout.track_length = int(1 / max(seen[layout.fox_steps_at + 1], 1e-4) + 0.5)
    layout.fox_steps = max(int(seen[layout.fox_steps_at] * layout.track_length + 0.5), 1)
    for item in range(tables.items):
        layout.wearers[item] = 0
        for suspect in range(tables.suspects):
            worn = seen[layout.outfits_at + suspect * tables.items + item] > 0
            layout.wearers[item] |= signed(worn) << suspect


@compiled
def _read_space(
    tables: OutfoxedTables, layout: FeatureLayout, seen: Observations, space: int
) -> None:
    order = layout.by_distance[space]
    for paw in range(tables.paw_spaces):
        steps = _as_steps(seen[tables.at.space_closeness + space * tables.paw_spaces + paw])
        layout.steps[space, paw], rank = steps, paw
        while rank and layout.steps[space, order[rank - 1]] > steps:
            order[rank] = order[rank - 1]
            rank -= 1
        order[rank] = paw


@compiled
def _possible_and_answered(
    tables: OutfoxedTables, layout: FeatureLayout, seen: Observations
) -> tuple[int, int]:
    at, start = tables.at, layout.memory_at * tables.from_memory
    worn = _members(seen, start + at.worn, tables.items)
    answered = worn | _members(seen, start + at.not_worn, tables.items)
    if not tables.from_memory:
        return _members(seen, at.possible, tables.suspects), answered
    possible = everyone(tables.suspects)
    for item in range(tables.items):
        if has(answered, item):
            possible &= layout.wearers[item] if has(worn, item) else ~layout.wearers[item]
    return possible, _members(seen, at.markers, tables.items)


@compiled
def _put_position(
    tables: OutfoxedTables, layout: FeatureLayout, seen: Observations, out: Ints
) -> int:
    """Returns the possible suspects."""
    possible, answered = _possible_and_answered(tables, layout, seen)
    at, size, telling = tables.at, count(possible), 0
    fox = int(seen[at.fox] * layout.track_length + 0.5)
    lives = -((fox - layout.track_length) // layout.fox_steps)
    shown = count(possible & _members(seen, at.face_up, tables.suspects))
    hidden = size - shown
    for item in range(tables.items):
        wearing = possible & layout.wearers[item]
        telling += (wearing != 0) & (wearing != possible)
    markers = (tables.items - count(answered)) * (size > 1)
    out[0] = layout.lives + min(lives, _LIVES - 1)
    out[1] = layout.possible + size
    out[2] = layout.cards + min(shown, _SMALL_SET - 1) * _SMALL_SET + min(hidden, _SMALL_SET - 1)
    out[3] = layout.face_down + count(_members(seen, at.face_down, tables.suspects))
    out[4] = layout.clues + markers * (tables.items + 1) + telling
    for hat in range(1, tables.players):
        steps = _steps_to_nearest(tables, seen, hat)
        out[_OF_KNOWLEDGE + hat - 1] = layout.others + (hat - 1) * _STEPS + steps
    return possible


@compiled
def _put_route(
    tables: OutfoxedTables, layout: FeatureLayout, space: int, unused: int, rivals: Ints, out: Ints
) -> int:
    """Returns the paw space whose clue the move takes, if any."""
    taken, found = NONE, 0
    for rank in range(tables.paw_spaces):
        paw = signed(layout.by_distance[space, rank])
        if not has(unused, paw):
            continue
        steps = signed(layout.steps[space, paw])
        if steps == 0:
            taken = paw
            continue
        found += 1
        if found == 1:
            out[1] = layout.nearest + (_WALK if taken == NONE else _TAKE_CLUE) * _STEPS + steps
            out[2] = layout.contested + rivals[paw]
        elif found == 2:
            out[3], out[5] = layout.second + steps, layout.second_contested + rivals[paw]
        else:
            out[4] = layout.third + steps
            break
    return taken


@compiled
def _find_nearest(tables: OutfoxedTables, seen: Observations, room: Ints) -> None:
    """The first row gets the steps from each paw space to the nearest of the other hats.

    Each of those hats' rows gets its nearest paw spaces, as steps × `_PAWS` + paw.
    """
    room[0] = _STEPS - 1
    for hat in range(1, tables.players):
        first = second = third = _STEPS * _PAWS - 1
        for paw in range(tables.paw_spaces):
            steps = _steps(tables, seen, hat, paw)
            room[0, paw], key = min(room[0, paw], steps), steps * _PAWS + paw
            third = min(third, max(second, key))
            second = min(second, max(first, key))
            first = min(first, key)
        room[hat, 0], room[hat, 1], room[hat, 2] = first, second, third


@compiled
def _put_others(
    tables: OutfoxedTables, layout: FeatureLayout, room: Ints, taken: int, out: Ints
) -> None:
    """What a move leaves them: the clue that it takes may have been another's nearest."""
    for hat in range(1, tables.players):
        skipped = False
        for rank in range(_NEAREST):
            skipped |= room[hat, rank] % _PAWS == taken
            at, steps = (hat - 1) * _NEAREST + rank, room[hat, rank + skipped] // _PAWS
            out[_OF_A_MOVE + at] = layout.left_to_others + at * _STEPS + steps


@kernel
def _write(
    tables_array: Records,
    layouts: Records,
    observations: Observations,
    starts: Ints,
    actions: Ints,
    room: Ints,
    as_now: Ints,
    shared: Ints,
    own: Ints,
) -> None:
    tables, layout = tables_array[0], layouts[0]
    for row in range(len(observations)):
        seen = observations[row]
        if layout.reads_rules:
            _read_rules(tables, layout, seen)
        possible = _put_position(tables, layout, seen, shared[row])
        unused, size = _members(seen, tables.at.unused, tables.paw_spaces), count(possible)
        _find_nearest(tables, seen, room)
        _put_others(tables, layout, room, NONE, as_now)
        for move in range(starts[row], starts[row + 1]):
            action, out = signed(actions[move]), own[move]
            kind = min(action, _ACCUSE)
            out[1] = out[2] = out[3] = layout.nothing
            out[4], out[5] = layout.third, layout.second_contested
            for each in range(_OF_A_MOVE, len(out)):
                out[each] = as_now[each]
            if action >= tables.keep:
                fits = possible & _members(seen, tables.at.judging, tables.suspects) != 0
                out[0] = layout.judging + 2 * fits + action - tables.keep
                continue
            if action >= tables.first_move:
                space, kind = action - tables.first_move, _WALK
                if layout.reads_rules:
                    _read_space(tables, layout, seen, space)
                taken = _put_route(tables, layout, space, unused, room[0], out)
                if taken != NONE:
                    kind = _TAKE_CLUE
                    _put_others(tables, layout, room, taken, out)
            elif kind == _ACCUSE:
                out[1] = layout.guess + size * has(possible, action - FIRST_ACCUSATION)
            else:
                out[1] = layout.nearest + kind * _STEPS + _steps_to_nearest(tables, seen, 0)
            out[0] = layout.kind + kind * _SMALL_SET + max(min(size, _SMALL_SET) - 1, 0)
