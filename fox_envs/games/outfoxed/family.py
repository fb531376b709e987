"""The family `outfoxed-boards`: two players on narrow boards, where the nearest clue is a trap."""

import functools
import itertools
from collections.abc import Sequence
from typing import Any

from fox_envs.families import Luck, Member
from fox_envs.games.outfoxed.board import PAW_LETTERS, START, Square

# Equally many squares, so that all have the same actions.
_SHAPES = ((2, 12), (3, 8))
_PAW_SPACES = 4
_NAMES = ("Ash", "Birch", "Cedar", "Damson", "Elm", "Fir")
_ITEMS = ("cane", "cape", "hat", "scarf")
_OUTFITS = [outfit for size in (1, 2, 3) for outfit in itertools.combinations(_ITEMS, size)]
_DICE = [("eye", "eye", "eye", 1, 1, most) for most in (1, 2)]
_LIVES = (3, 4)
# In steps: from the nearest paw space to any other, from the start to the next nearest beyond
# that, and between the other three.
_DEAD_END, _DETOUR, _CLOSE = 6, 3, 5


def draw(luck: Luck) -> Member | None:
    height, width = luck.one(_SHAPES)
    start, *paws = luck.some(list(itertools.product(range(height), range(width))), 1 + _PAW_SPACES)
    if not _is_a_trap(start, paws):
        return None
    marks = {start: START} | dict(zip(sorted(paws), PAW_LETTERS, strict=False))
    rows = ["".join(marks.get((r, c), ".") for c in range(width)) for r in range(height)]
    keys: dict[str, Any] = {"game": "outfoxed", "players": 2, "board": "\n".join(rows)}
    keys |= {"suspects": _deck(luck), "die": luck.one(_DICE)}
    keys |= {"fox_steps": 1, "track_length": luck.one(_LIVES)}
    return Member(keys, _up_to_mirrors(rows))


def _steps(here: Square, there: Square) -> int:
    return abs(here[0] - there[0]) + abs(here[1] - there[1])


def _is_a_trap(start: Square, paws: Sequence[Square]) -> bool:
    """The nearest paw space is a dead end, and the other three lie together a little further."""
    nearest, second, third, fourth = sorted(sorted(paws), key=functools.partial(_steps, start))
    return (
        0 < _steps(start, second) - _steps(start, nearest) <= _DETOUR
        and min(_steps(nearest, other) for other in (second, third, fourth)) >= _DEAD_END
        and _steps(second, third) <= _CLOSE
        and min(_steps(fourth, second), _steps(fourth, third)) <= _CLOSE
    )


def _deck(luck: Luck) -> dict[str, tuple[str, ...]]:
    """Every clue rules out two suspects at least."""
    while True:
        outfits = luck.some(_OUTFITS, len(_NAMES))
        if all(2 <= sum(item in each for each in outfits) <= len(_NAMES) - 2 for item in _ITEMS):
            return dict(zip(_NAMES, outfits, strict=True))


def _up_to_mirrors(rows: list[str]) -> str:
    alike = str.maketrans(dict.fromkeys(PAW_LETTERS, "a"))
    mirrors = itertools.product((1, -1), repeat=2)
    return min("/".join(row[::x] for row in rows[::y]).translate(alike) for x, y in mirrors)
