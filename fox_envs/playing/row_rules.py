"""Which rule sets the rows of a batch play: one, a list, an endless split, or a reset's choice."""

import operator
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from fox_envs.arrays import Ints, Records
from fox_envs.engine.game import Game
from fox_envs.engine.row_tables import Source
from fox_envs.errors import FoxError
from fox_envs.playing.stack import Stack
from fox_envs.rule_lists import load_rule_sets
from fox_envs.rule_sets import RuleSets
from fox_envs.settings.rules import Rules

# Making a rule set's tables takes as long as thousands of steps, so a large batch holds a page of
# an endless split, and plays this many games of each member before it turns to the next.
_LONGEST_PAGE = 256
_MOST_GAMES_OF_EACH = 32

#: For `choose`: no new choice.
AS_BEFORE = object()


class RowRules:
    """`check` is given all rule sets but the first, before any game is dealt under them."""

    def __init__(
        self, rule_sets: RuleSets, size: int, check: Callable[[Sequence[Rules]], None]
    ) -> None:
        self.game, self._own, self._size = rule_sets.first_game, rule_sets.members, size
        self._check = check
        self._stack: Stack | None = None
        self.endless = rule_sets if rule_sets.is_endless else None
        if self.endless is not None:
            self._own = self._own[:1]
            self._page = min(size, _LONGEST_PAGE)
            self._games_a_page = self._page * min(max(size // 32, 1), _MOST_GAMES_OF_EACH)
            self._follows_pages = np.ones(size, np.bool_)
            self._pages_from: int | None = None
        #: Whether games have a position in a list to report.
        self.is_list = len(self._own) > 1
        if self.is_list:
            check(self._own)
            self._stacked()

    def tables(self) -> tuple[Source, str]:
        """What kernels take as their tables, and the name of its layout."""
        stack = self._stack
        return (self.game.tables, "") if stack is None else (stack.source, stack.form)

    def choose(self, rows: Ints, choice: Any) -> None:
        """What these rows draw from: rules, positions in the list, or with None the whole list."""
        if choice is AS_BEFORE:
            return
        if choice is None:
            if self._stack is not None and self.endless is None:
                self._stack.draw_from_own(rows)
        elif (positions := self._as_positions(choice)) is not None:
            self._stacked().draw_from_own(rows, positions)
        else:
            own = self.game.rules
            chosen = load_rule_sets(choice, game=own.game, observe_rules=own.observe_rules)
            self._draw_from(rows, [*chosen])
        if self.endless is not None:
            self._follows_pages[rows] = choice is None
            if choice is None and self._pages_from is not None:
                self._stacked().draw_from(rows, self._on_page)

    def start_pages(self) -> None:
        """After the first row is seeded, which decides where in the split they start."""
        self._pages_from = None

    def turn_pages(self, slots: Records) -> None:
        """Before an endless split's games are dealt."""
        assert self.endless is not None
        dealt = int(slots["next_game"].sum())
        if self._pages_from is None:
            self._pages_from, self._turned_at = int(slots["seed"][0]) << 40, dealt
        elif dealt - self._turned_at >= self._games_a_page:
            self._pages_from, self._turned_at = self._pages_from + self._page, dealt
        else:
            return
        self._on_page = self.endless.page(self._pages_from, self._page)
        self._draw_from(np.flatnonzero(self._follows_pages), self._on_page)

    def hold(self, row: int, rules: Rules) -> None:
        """For a position that is put in a row. It must be under its rules, or some of the list."""
        if rules != self.game_of(row).rules:
            if self.endless is None and rules not in self._own:
                raise FoxError("that state belongs to other rules")
            self._check([rules])
            self._stacked().hold(row, rules)

    def game_of(self, row: int) -> Game[Any]:
        if self._stack is None:
            return self.game
        return type(self.game).of(self._stack.rules[self._stack.picks["held"][row]])

    def by_game(self, rows: Ints) -> Iterator[tuple[Game[Any], Ints | slice]]:
        """Each rule set that these rows are under, with the places in `rows` that hold it."""
        if self._stack is None:
            yield self.game, slice(None)
            return
        held = self._stack.picks["held"][rows]
        order = np.argsort(held, kind="stable")
        for among in np.split(order, np.flatnonzero(np.diff(held[order])) + 1):
            yield self._stack.game_at(int(held[among[0]])), among

    def positions(self, of_last_games: bool = False) -> Ints:
        """Each row's rule set, by its position in the list; -1 for one from elsewhere."""
        if (stack := self._stack) is None:
            return np.zeros(self._size, np.int64)
        return stack.positions(stack.picks["ended_under" if of_last_games else "held"])

    def _as_positions(self, choice: Any) -> list[int] | None:
        is_many = isinstance(choice, list | tuple | range) or getattr(choice, "ndim", 0) == 1
        given = choice if is_many else [choice]
        if any(isinstance(each, bool | np.bool_) for each in given):
            raise FoxError("the option 'rules' takes positions in the list, not true or false")
        try:
            positions = [operator.index(each) for each in given]
        except TypeError:
            return None
        if not positions:
            raise FoxError("the option 'rules' should name one or more rule sets")
        if self.endless is not None:
            raise FoxError("an endless split has no positions; choose rule sets themselves")
        if outside := [each for each in positions if not 0 <= each < len(self._own)]:
            raise FoxError(f"the rule sets go from 0 to {len(self._own) - 1}, not {outside[0]}")
        return positions

    def _draw_from(self, rows: Ints, rule_sets: Sequence[Rules]) -> None:
        self._check(rule_sets)
        self._stacked().draw_from(rows, rule_sets)

    def _stacked(self) -> Stack:
        if self._stack is None:
            self._stack = Stack(self.game, self._own, self._size)
        return self._stack
