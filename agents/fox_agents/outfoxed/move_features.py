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
from fox_envs.engine.records import Array, Flag, Int32, Record, first_record
from fox_envs.games.outfoxed.game import Outfoxed
from fox_envs.games.outfoxed.records import (
    FIRST_ACCUSATION,
    MAX_ITEMS,
    MAX_PAW_SPACES,
    MAX_SPACES,
    CaseTables,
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
_OF_A_MOVE = 4


class Plan(Record):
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
    reads_rules: Flag
    outfits_at: Int32
    fox_steps_at: Int32
    memory_at: Int32
    fox_steps: Int32
    track_length: Int32
    wearers: Annotated[Array, (np.int64, MAX_ITEMS)]
    by_distance: Annotated[Array, (np.uint8, (MAX_SPACES, MAX_PAW_SPACES))]
    steps: Annotated[Array, (np.uint8, (MAX_SPACES, MAX_PAW_SPACES))]


class CaseFeatures(MoveFeatures):
    """Counts of what is known, and the steps that are left to unused paw spaces.

    No feature names a suspect or a space, so what is learnt of one holds for all. From memory,
    the possible suspects follow from the answers that it has seen.
    """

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
        self._tables, self._plan, self.size = game.tables, Plan.zeros(), sum(sizes.values())
        self.widths = _OF_KNOWLEDGE + rules.players - 1, _OF_A_MOVE
        # An accusation ends the game, and with even odds hardly one would last until a clue.
        self.prior = np.zeros(game.action_count, np.float32)
        self.prior[FIRST_ACCUSATION : game.first_move] = -np.log(_RELUCTANCE * (suspects - 1))
        for name, start in zip(sizes, itertools.accumulate([0, *sizes.values()]), strict=False):
            self._plan[name] = start
        plan, steps = first_record(self._plan), game.board.distances[:, game.board.paw_spaces]
        spaces, paws = steps.shape
        plan.by_distance[:spaces, :paws] = steps.argsort(kind="stable")
        plan.steps[:spaces, :paws] = np.minimum(steps, _STEPS - 1)
        plan.fox_steps, plan.track_length = game.rules.fox_steps, game.rules.track_length
        plan.wearers[:], plan.memory_at = first_record(game.tables).wearers, game.layout.size
        if rules.observe_rules:
            at = game.layout.slices
            plan.reads_rules, plan.outfits_at = True, at["outfits"].start
            plan.fox_steps_at = at["fox_steps"].start

    def write(
        self, observations: Observations, legal: LegalActions, shared: Ints, own: Ints
    ) -> None:
        listed, room = (legal.starts, legal.actions), np.empty(MAX_PAW_SPACES, np.int64)
        plan = self._plan.copy() if self._plan["reads_rules"][0] else self._plan
        _write.of(Outfoxed)(self._tables, plan, observations, *listed, room, shared, own)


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
def _steps(case: CaseTables, seen: Observations, hat: int, paw: int) -> int:
    return _as_steps(seen[case.at.closeness + hat * case.paw_spaces + paw])


@compiled
def _steps_to_nearest(case: CaseTables, seen: Observations, hat: int) -> int:
    steps = _STEPS - 1
    for paw in range(case.paw_spaces):
        steps = min(steps, _steps(case, seen, hat, paw))
    return steps


@compiled
def _read_rules(case: CaseTables, plan: Plan, seen: Observations) -> None:
    """All but the board, of which only the spaces in reach are read."""
    plan.track_length = int(1 / max(seen[plan.fox_steps_at + 1], 1e-4) + 0.5)
    plan.fox_steps = max(int(seen[plan.fox_steps_at] * plan.track_length + 0.5), 1)
    for item in range(case.items):
        plan.wearers[item] = 0
        for suspect in range(case.suspects):
            worn = seen[plan.outfits_at + suspect * case.items + item] > 0
            plan.wearers[item] |= signed(worn) << suspect


@compiled
def _read_space(case: CaseTables, plan: Plan, seen: Observations, space: int) -> None:
    order = plan.by_distance[space]
    for paw in range(case.paw_spaces):
        steps = _as_steps(seen[case.at.space_closeness + space * case.paw_spaces + paw])
        plan.steps[space, paw], rank = steps, paw
        while rank and plan.steps[space, order[rank - 1]] > steps:
            order[rank] = order[rank - 1]
            rank -= 1
        order[rank] = paw


@compiled
def _possible_and_answered(case: CaseTables, plan: Plan, seen: Observations) -> tuple[int, int]:
    at, start = case.at, plan.memory_at * case.from_memory
    worn = _members(seen, start + at.worn, case.items)
    answered = worn | _members(seen, start + at.not_worn, case.items)
    if not case.from_memory:
        return _members(seen, at.possible, case.suspects), answered
    possible = everyone(case.suspects)
    for item in range(case.items):
        if has(answered, item):
            possible &= plan.wearers[item] if has(worn, item) else ~plan.wearers[item]
    return possible, _members(seen, at.markers, case.items)


@compiled
def _put_position(
    case: CaseTables, plan: Plan, seen: Observations, possible: int, answered: int, out: Ints
) -> None:
    at, size, telling = case.at, count(possible), 0
    fox = int(seen[at.fox] * plan.track_length + 0.5)
    lives = -((fox - plan.track_length) // plan.fox_steps)
    shown = count(possible & _members(seen, at.face_up, case.suspects))
    for item in range(case.items):
        wearing = possible & plan.wearers[item]
        telling += (wearing != 0) & (wearing != possible)
    markers = (case.items - count(answered)) * (size > 1)
    out[0] = plan.lives + min(lives, _LIVES - 1)
    out[1] = plan.possible + size
    out[2] = (
        plan.cards + min(shown, _SMALL_SET - 1) * _SMALL_SET + min(size - shown, _SMALL_SET - 1)
    )
    out[3] = plan.face_down + count(_members(seen, at.face_down, case.suspects))
    out[4] = plan.clues + markers * (case.items + 1) + telling
    for hat in range(1, case.players):
        steps = _steps_to_nearest(case, seen, hat)
        out[_OF_KNOWLEDGE + hat - 1] = plan.others + (hat - 1) * _STEPS + steps


@compiled
def _put_route(
    case: CaseTables, plan: Plan, space: int, unused: int, rivals: Ints, out: Ints
) -> int:
    """Returns the kind of the move."""
    kind, is_first = _WALK, True
    for rank in range(case.paw_spaces):
        paw = signed(plan.by_distance[space, rank])
        if not has(unused, paw):
            continue
        steps = signed(plan.steps[space, paw])
        if steps == 0:
            kind = _TAKE_CLUE
        elif is_first:
            out[1] = plan.nearest + kind * _STEPS + steps
            out[2], is_first = plan.contested + rivals[paw], False
        else:
            out[3] = plan.second + steps
            break
    return kind


@kernel
def _write(
    tables: Records,
    plans: Records,
    observations: Observations,
    starts: Ints,
    actions: Ints,
    rivals: Ints,
    shared: Ints,
    own: Ints,
) -> None:
    """`rivals` is room for the steps from each paw space to the nearest of the other hats."""
    case, plan = tables[0], plans[0]
    for row in range(len(observations)):
        seen = observations[row]
        if plan.reads_rules:
            _read_rules(case, plan, seen)
        possible, answered = _possible_and_answered(case, plan, seen)
        unused, size = _members(seen, case.at.unused, case.paw_spaces), count(possible)
        _put_position(case, plan, seen, possible, answered, shared[row])
        for paw in range(case.paw_spaces):
            rivals[paw] = _STEPS - 1
            for hat in range(1, case.players):
                rivals[paw] = min(rivals[paw], _steps(case, seen, hat, paw))
        for move in range(starts[row], starts[row + 1]):
            action, out = signed(actions[move]), own[move]
            kind = min(action, _ACCUSE)
            out[1] = out[2] = out[3] = plan.nothing
            if action >= case.keep:
                fits = possible & _members(seen, case.at.judging, case.suspects) != 0
                out[0] = plan.judging + 2 * fits + action - case.keep
                continue
            if action >= case.first_move:
                if plan.reads_rules:
                    _read_space(case, plan, seen, action - case.first_move)
                kind = _put_route(case, plan, action - case.first_move, unused, rivals, out)
            elif kind == _ACCUSE:
                out[1] = plan.guess + size * has(possible, action - FIRST_ACCUSATION)
            else:
                out[1] = plan.nearest + kind * _STEPS + _steps_to_nearest(case, seen, 0)
            out[0] = plan.kind + kind * _SMALL_SET + max(min(size, _SMALL_SET) - 1, 0)
