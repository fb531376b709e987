"""Chance in Outfoxed!: its odds given what is public, and what one game's dealer gives."""

from enum import IntEnum

import numpy as np

from fox_envs.arrays import Floats
from fox_envs.engine import hooks
from fox_envs.engine.bits import count, everyone, has, nth, signed
from fox_envs.engine.chance import Purpose, below, uniform
from fox_envs.engine.compiler import compiled, implements
from fox_envs.games.outfoxed.records import EYES, MISS, OutfoxedState, OutfoxedTables, Phase

_USUAL_MOST_PAWS = 6


class Draw(IntEnum):
    THROW = Purpose.FIRST_OF_GAME
    THIEF = Purpose.FIRST_OF_GAME + 1
    MARKER = Purpose.FIRST_OF_GAME + 2
    CARD = Purpose.FIRST_OF_GAME + 3


@implements(hooks.write_chances, OutfoxedTables)
def write_chances(tables: OutfoxedTables, state: OutfoxedState, chances: Floats) -> None:
    if state.phase == Phase.SEARCH_THROW:
        for outcome in range(tables.most_paws + 1):
            chances[outcome] = tables.search_chance[outcome]
    elif state.phase == Phase.REVEAL_THROW:
        chances[MISS] = 1 - tables.reveal_chance
        chances[EYES] = tables.reveal_chance
    elif state.phase == Phase.ANSWER:
        wearers = tables.wearers[state.marker]
        chances[0] = count(state.possible & ~wearers) / count(state.possible)
        chances[1] = count(state.possible & wearers) / count(state.possible)
    else:
        pile = state.possible if state.phase == Phase.THIEF else _pile(tables, state)
        for rank in range(count(pile)):
            chances[nth(pile, rank)] = 1 / count(pile)


@implements(hooks.deal, OutfoxedTables)
def deal(tables: OutfoxedTables, state: OutfoxedState, key: np.uint64) -> int:
    if state.phase == Phase.SEARCH_THROW or state.phase == Phase.REVEAL_THROW:
        return _throw(tables, state, uniform(key, Draw.THROW, state.turns))
    if state.phase == Phase.ANSWER or state.phase == Phase.THIEF:
        thief = _thief(tables, state, key)
        if state.phase == Phase.THIEF:
            return thief
        return int(has(tables.wearers[state.marker], thief))
    # A pile's n-th draw depends on its earlier draws alone, so all policies meet the same shuffle.
    pile = _pile(tables, state)
    purpose = Draw.MARKER if state.phase == Phase.MARKER else Draw.CARD
    return nth(pile, below(key, purpose, count(pile), count(pile)))


@compiled
def _pile(tables: OutfoxedTables, state: OutfoxedState) -> int:
    if state.phase == Phase.MARKER:
        return everyone(tables.items) & ~state.answered
    return state.face_down


@compiled
def _throw(tables: OutfoxedTables, state: OutfoxedState, luck: float) -> int:
    # Low luck misses either throw, which pairs the games of policies that choose differently.
    if state.phase == Phase.REVEAL_THROW:
        return MISS if luck < 1 - tables.reveal_chance else EYES
    outcome, at_most = MISS, 0.0
    # Equally many rounds for most dice, so that a batch of different ones is predictable.
    for paws in range(max(signed(tables.most_paws), _USUAL_MOST_PAWS)):
        at_most += tables.search_chance[paws]
        outcome += luck >= at_most
    return min(outcome, signed(tables.most_paws))


@compiled
def _thief(tables: OutfoxedTables, state: OutfoxedState, key: np.uint64) -> int:
    """The first name drawn that fits the answers: the very first, unless answers were forced."""
    draws = 0
    while True:
        suspect = below(key, Draw.THIEF, draws, tables.suspects)
        if has(state.possible, suspect):
            return suspect
        draws += 1
