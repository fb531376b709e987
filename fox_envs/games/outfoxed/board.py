"""A board as typed, turned into spaces and the steps between them."""

import functools
import statistics
import string
from collections.abc import Iterator
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from fox_envs.errors import SettingError
from fox_envs.games.outfoxed.records import MAX_SIDE, MAX_SPACES

Square: TypeAlias = tuple[int, int]

START = "S"
PAW_LETTERS = string.ascii_lowercase
DEN, PATH, FOXHOLE = "F", "#", "O"
_KNOWN = frozenset(f".{START}{DEN}{PATH}{FOXHOLE}{PAW_LETTERS}")


class Board:
    """Spaces are numbered in reading order of their first square. Raises ValueError."""

    def __init__(self, text: str) -> None:
        self.rows = [row.strip() for row in text.split("\n") if row.strip()]
        self._check_squares()
        self.height, self.width = len(self.rows), len(self.rows[0])

        by_name: dict[str | Square, list[Square]] = {}
        for square in self._squares():
            kind = self.kind(square)
            by_name.setdefault(kind if kind in START + PAW_LETTERS else square, []).append(square)
        #: The squares of each space.
        self.spaces = list(by_name.values())
        self.space_at = {
            square: space for space, squares in enumerate(self.spaces) for square in squares
        }
        self.paw_spaces = [
            space for space in range(len(self.spaces)) if self.letter(space) in PAW_LETTERS
        ]
        if START not in by_name:
            raise ValueError(f"there is no start space; mark its squares with {START}")
        self.start = self.space_at[by_name[START][0]]
        self._check_spaces()

    def kind(self, square: Square) -> str:
        return self.rows[square[0]][square[1]]

    def letter(self, space: int) -> str:
        return self.kind(self.spaces[space][0])

    def space_name(self, space: int) -> str:
        letter = self.letter(space)
        if letter == START:
            return "the start"
        if letter in PAW_LETTERS:
            return f"paw space {letter}"
        row, column = self.spaces[space][0]
        return f"row {row + 1}, column {column + 1}"

    @functools.cached_property
    def distances(self) -> NDArray[np.int8]:
        """The fewest steps from each space to each other."""
        size = len(self.spaces)
        edges = [
            (self.space_at[square], self.space_at[beside])
            for square in self._squares()
            for beside in (square, *self._beside(square))
        ]
        here, there = np.array(sorted(edges)).T
        first_edges = np.searchsorted(here, np.arange(size))
        # A breadth-first search from every space at once, with one bit for each of them.
        reached = np.packbits(np.eye(size, dtype=np.bool_), axis=1)
        distances = np.zeros((size, size), np.int8)
        while (beyond := np.unpackbits(~reached, axis=1, count=size)).any():
            distances += beyond.view(np.int8)
            reached = np.bitwise_or.reduceat(reached[there], first_edges)
        return distances

    def fox_path(self, track_length: int) -> list[Square] | None:
        """The squares from F to O, if they are one line of exactly that many steps."""
        return self._trail if self._trail and len(self._trail) == track_length + 1 else None

    @functools.cached_property
    def _trail(self) -> list[Square] | None:
        path = [square for square in self._squares() if self.kind(square) == DEN]
        if len(path) != 1:
            return None
        while self.kind(path[-1]) != FOXHOLE:
            onward = [
                square
                for square in self._beside(path[-1])
                if self.kind(square) in PATH + FOXHOLE and square not in path
            ]
            if len(onward) != 1:
                return None
            path += onward
        return path

    def _squares(self) -> Iterator[Square]:
        return ((row, column) for row in range(self.height) for column in range(self.width))

    def _beside(self, square: Square) -> list[Square]:
        row, column = square
        around = [(row - 1, column), (row, column - 1), (row, column + 1), (row + 1, column)]
        return [other for other in around if other in self.space_at]

    def _check_squares(self) -> None:
        if not self.rows:
            raise ValueError("it is empty")
        width = statistics.mode(map(len, self.rows))
        if max(width, len(self.rows)) > MAX_SIDE:
            raise ValueError(
                f"at most {MAX_SIDE} rows and columns, not {len(self.rows)} by {width}"
            )
        for number, row in enumerate(self.rows, start=1):
            for column, kind in enumerate(row, start=1):
                if kind not in _KNOWN:
                    hint = " (in YAML, start a board with 'board: |')" if kind == " " else ""
                    raise SettingError(
                        f"row {number}, column {column} is {kind!r}; "
                        f"use '.', a to z, S, F, # or O{hint}",
                        number - 1,
                    )
            if len(row) != width:
                fix = f"{'add' if len(row) < width else 'remove'} {abs(width - len(row))}"
                raise SettingError(
                    f"row {number} has {len(row)} squares, but others have {width}; {fix}",
                    number - 1,
                )

    def _check_spaces(self) -> None:
        if not self.paw_spaces:
            raise ValueError("there is no paw space; mark each with a lower-case letter")
        if len(self.spaces) > MAX_SPACES:
            raise ValueError(f"at most {MAX_SPACES} spaces, not {len(self.spaces)}")
        for space in (self.start, *self.paw_spaces):
            apart = set(self.spaces[space][1:])
            frontier = self.spaces[space][:1]
            while frontier:
                joined = apart.intersection(self._beside(frontier.pop()))
                apart -= joined
                frontier += joined
            if apart:
                row, column = min(apart)
                raise SettingError(
                    f"{self.space_name(space)} is split: its square at row {row + 1}, "
                    f"column {column + 1} is apart from its first; "
                    "join them side to side, or give it a letter of its own",
                    row,
                )


@functools.lru_cache(maxsize=32)
def parse_board(text: str) -> Board:
    return Board(text)
