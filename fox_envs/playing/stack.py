"""The tables of many rule sets side by side, and which of them each row of a batch draws from."""

import hashlib
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from fox_envs.arrays import Ints, Records
from fox_envs.catalog import game_type
from fox_envs.engine.compiler import share_hooks
from fox_envs.engine.game import Game
from fox_envs.engine.records import GameTables
from fox_envs.engine.row_tables import SHARED_BACK, Pick, Stacked
from fox_envs.engine.shapes import require_same_shape
from fox_envs.settings.rules import Rules

Shapes = Mapping[str, tuple[int, ...]]

_SPARE_GAMES = 256


class Stack:
    """Tables are sized for the largest rules. Cropped to what is used, a thousand fit in a cache.

    The first places hold the rule sets that it was made with. Any other keeps its place only while
    some row holds it or draws from it.
    """

    def __init__(self, game: Game[Any], rule_sets: Sequence[Rules], size: int) -> None:
        self._game, self._shapes = game, _rounded_up(game.used_shapes())
        self._tables = np.zeros(0, _cropped(game.tables_type, self._shapes))
        self.picks = Pick.zeros(size)
        #: By place.
        self.rules: list[Rules] = []
        self._places: dict[Rules, int] = {}
        self._games: dict[int, Game[Any]] = {}
        self._own_places = len(set(rule_sets))
        #: By `sharing_key`: the first of those places, since only they never change hands.
        self._first_alike: dict[Hashable, int] = {}
        self._candidates = self._own_list = self._load(rule_sets, free=[])
        #: By place: its first position in the list that the stack was made with, or -1.
        self._positions = np.append(np.unique(self._candidates, return_index=True)[1], -1)
        self.draw_from_own(np.arange(size))
        self._publish()

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._tables = self._tables.astype(_cropped(self._game.tables_type, self._shapes))
        self._publish()

    def draw_from_own(self, rows: Ints, positions: Sequence[int] | None = None) -> None:
        """Let these rows draw from the list that it was made with, or from some of it."""
        if positions is None:
            self.picks["first"][rows], self.picks["count"][rows] = 0, len(self._own_list)
        else:
            self._set_candidates(rows, self._own_list[list(positions)])

    def draw_from(self, rows: Ints, rule_sets: Sequence[Rules]) -> None:
        """Let these rows draw from any rule sets of this shape. A refusal changes nothing."""
        self._set_candidates(rows, self._places_for(rule_sets))

    def hold(self, row: int, rules: Rules) -> None:
        """Put the game in this row under other rules."""
        self.picks["held"][row] = self._places_for([rules])[0]

    def game_at(self, place: int) -> Game[Any]:
        """With whole tables, which only policies in Python need."""
        if place not in self._games:
            if len(self._games) >= 2 * len(self.picks) + _SPARE_GAMES:
                held = self._games.keys() & set(self.picks["held"].tolist())
                self._games = {each: self._games[each] for each in held}
            self._games[place] = type(self._game).of(self.rules[place])
        return self._games[place]

    def positions(self, places: Ints) -> Ints:
        found: Ints = self._positions[np.minimum(places, self._own_places)]
        return found

    def _places_for(self, rule_sets: Sequence[Rules]) -> Ints:
        known = [self._places[rules] for rules in rule_sets if rules in self._places]
        if len(known) == len(rule_sets):
            return np.array(known, np.int32)
        used = {*self._candidates.tolist(), *self.picks["held"].tolist(), *known}
        spare = range(self._own_places, len(self.rules))
        try:
            return self._load(rule_sets, [place for place in spare if place not in used])
        finally:
            self._publish()

    def _load(self, rule_sets: Sequence[Rules], free: list[int]) -> Ints:
        new = [rules for rules in dict.fromkeys(rule_sets) if rules not in self._places]
        if (needed := len(self.rules) + len(new) - len(free)) > len(self._tables):
            self._move_to(max(needed, len(self._tables) * 5 // 4), self._shapes)
        for rules in new:
            # Not through `Game.of`, whose few places are for the games in play.
            game = game_type(rules.game)(rules)
            require_same_shape(self._game, game, "the environment's rules and those chosen")
            shapes = {
                name: tuple(map(max, shape, self._shapes[name]))
                for name, shape in game.used_shapes().items()
            }
            if shapes != self._shapes:
                self._move_to(len(self._tables), _rounded_up(shapes))
            place = free.pop() if free else len(self.rules)
            if place < len(self.rules):
                del self._places[self.rules[place]]
                self._games.pop(place, None)
            self.rules[place : place + 1], self._places[rules] = [rules], place
            _copy(game.tables, self._tables[place : place + 1])
            if place < self._own_places:
                self._first_alike.setdefault(game.sharing_key(), place)
            first = self._first_alike.get(game.sharing_key(), place)
            self._tables[SHARED_BACK][place] = place - first
        return np.array([self._places[rules] for rules in rule_sets], np.int32)

    def _move_to(self, count: int, shapes: Shapes) -> None:
        larger = np.zeros(count, _cropped(self._game.tables_type, shapes))
        _copy(self._tables[: len(self.rules)], larger[: len(self.rules)])
        self._tables, self._shapes = larger, shapes

    def _set_candidates(self, rows: Ints, places: Ints) -> None:
        """The stack's own list comes first, then those that other rows still use, then this."""
        firsts, counts = self.picks["first"], self.picks["count"]
        firsts[rows] = 0
        runs, end = [self._own_list], len(self._own_list)
        for first in np.unique(firsts[firsts > 0]):
            sharing = np.flatnonzero(firsts == first)
            runs.append(self._candidates[first : first + counts[sharing[0]]])
            firsts[sharing], end = end, end + len(runs[-1])
        firsts[rows], counts[rows] = end, len(places)
        self._candidates = np.concatenate([*runs, places])
        self.source: Stacked = self.source._replace(candidates=self._candidates)

    def _publish(self) -> None:
        #: What kernels take, and the name of its layout.
        self.source = Stacked(self._tables, self.picks, self._candidates)
        self.form = "_" + hashlib.sha256(repr(self._shapes).encode()).hexdigest()[:8]


def _rounded_up(shapes: Shapes) -> Shapes:
    """To a few sizes, because each layout is compiled for."""
    return {name: tuple(map(_rounded, shape)) for name, shape in shapes.items()}


def _rounded(size: int) -> int:
    return size if size <= 2 else size + -size % (4 if size <= 32 else 32)


def _cropped(tables: type[GameTables], shapes: Shapes) -> np.dtype[np.void]:
    """The smallest fields first, so that those which every move reads share a few cache lines."""
    whole = tables.dtype()
    fields = {name: whole[name] for name in whole.names or ()}
    fields[SHARED_BACK] = np.dtype(np.int32)
    for name, shape in shapes.items():
        fields[name] = np.dtype((fields[name].base, tuple(map(min, shape, fields[name].shape))))
    cropped = np.dtype(sorted(fields.items(), key=lambda field: field[1].itemsize), align=True)
    share_hooks(cropped, tables)
    return cropped


def _copy(source: Records, target: Records) -> None:
    """As much of each field as both have."""
    for name in source.dtype.names or ():
        given, room = source[name], target[name]
        both = tuple(map(slice, map(min, given.shape, room.shape)))
        room[both] = given[both]
