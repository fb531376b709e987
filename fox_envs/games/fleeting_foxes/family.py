"""The family `race-tracks`: duels on twelve squares, with small dice."""

import itertools
from typing import Any

from fox_envs.families import Luck, Member
from fox_envs.games.fleeting_foxes.rules import SQUARE_BONUS

_SQUARES, _SPECIAL = 12, 4
_HEN_STARTS = range(4, 9)
# Three different numbers, so that all observations have one shape.
_FOX_DICE = [
    die for die in itertools.combinations_with_replacement(range(1, 5), 6) if len(set(die)) == 3
]
_HEN_DICE = [
    die for die in itertools.combinations_with_replacement(range(1, 4), 6) if len(set(die)) > 1
]
# A faster hen mostly gets away, and a slower one is caught before the players have much say.
_DICE = [
    (fox, hen)
    for fox, hen in itertools.product(_FOX_DICE, _HEN_DICE)
    if 0 <= sum(fox) - sum(hen) <= 3
]


def draw(luck: Luck) -> Member | None:
    squares = ["."] * _SQUARES
    for square in luck.some(range(1, _SQUARES), _SPECIAL):
        squares[square] = luck.one("EH")
    track, hen_start = "".join(squares), luck.one(_HEN_STARTS)
    landings = ((square + SQUARE_BONUS[kind]) % _SQUARES for square, kind in enumerate(track))
    if any(track[square] != "." for square in (hen_start, *landings)):
        return None
    fox_die, hen_die = luck.one(_DICE)
    keys: dict[str, Any] = {"game": "fleeting-foxes", "players": 2, "track": track}
    keys |= {"hen_start": hen_start, "fox_die": fox_die, "hen_die": hen_die}
    return Member(keys, min(track[turn:] + track[:turn] for turn in range(_SQUARES)))
