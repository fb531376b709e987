"""The search interface for many positions at once."""

import operator
import reprlib
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Self, overload

import numpy as np

from fox_envs.arrays import Bools, Floats, Ints, Masks, Observations, Records
from fox_envs.engine import position_kernels
from fox_envs.engine.actions import many_actions
from fox_envs.engine.chance import LAST_GAME, seed_word
from fox_envs.engine.game import Game
from fox_envs.engine.records import Ending
from fox_envs.engine.successors import chances_of, position_keys
from fox_envs.errors import FoxError, IllegalActionError
from fox_envs.settings.rules import Rules
from fox_envs.state import State


class States:
    """Positions under one rule set, one a row. `States.of` and `envs.get_states()` make them.

    `states[3]` is a `State`, and `states[rows]` copies the rows that a slice, a mask or a list
    names, which may repeat. `states[rows] = other` writes one `State` over them all, or `States`.
    """

    game: Game[Any]
    records: Records

    def __init__(self) -> None:
        raise FoxError("make States with States.of([state, ...]) or envs.get_states()")

    @classmethod
    def of(cls, states: Iterable[State]) -> Self:
        """Copies of these positions."""
        listed = list(states) if isinstance(states, Iterable) else []
        if not listed or not all(isinstance(state, State) for state in listed):
            raise FoxError("expected a list of State objects, one or more")
        game = listed[0].game
        if any(state.game is not game and state.rules != game.rules for state in listed):
            raise FoxError("the states should all be under the same rules")
        content = bytearray().join(state.record.tobytes() for state in listed)
        return cls.of_records(game, np.frombuffer(content, game.state_type.dtype()))

    @classmethod
    def of_records(cls, game: Game[Any], records: Records) -> Self:
        states = cls.__new__(cls)
        states.game, states.records = game, records
        return states

    def clone(self) -> Self:
        return self[:]

    __copy__ = clone

    def __len__(self) -> int:
        return len(self.records)

    def __iter__(self) -> Iterator[State]:
        return (self[row] for row in range(len(self)))

    @overload
    def __getitem__(self, rows: int) -> State: ...
    @overload
    def __getitem__(self, rows: slice | Sequence[int] | Ints | Bools) -> Self: ...
    def __getitem__(self, rows: Any) -> State | Self:
        """A copy of one position, or of some, which may repeat."""
        if isinstance(rows, int | np.integer):
            return State.of_record(self.game, self.records, operator.index(rows))
        return self.of_records(self.game, self.records.take(self._numbers(rows)))

    def __setitem__(self, rows: Any, positions: "State | States") -> None:
        """Write copies over some rows: one position for them all, or one for each."""
        if not isinstance(positions, State | States) or positions.rules != self.rules:
            raise FoxError("expected a State or States under the same rules")
        chosen = self._numbers([rows] if isinstance(rows, int | np.integer) else rows)
        records = positions.record if isinstance(positions, State) else positions.records
        if isinstance(positions, States) and len(positions) != len(chosen):
            raise FoxError(f"{len(positions):,} positions do not fit {len(chosen):,} rows")
        # As bytes, because records are copied field by field, which is slow.
        whole = f"V{records.itemsize}"
        self.records.view(whole)[chosen] = records.view(whole)

    @property
    def rules(self) -> Rules:
        rules: Rules = self.game.rules
        return rules

    @property
    def players(self) -> Ints:
        """The seat whose turn it is, also while chance moves."""
        return self.records["player"].astype(np.int64)

    @property
    def is_chance(self) -> Bools:
        found = np.empty(len(self), np.bool_)
        position_kernels.awaiting_chance.of(type(self.game))(self.game.tables, self.records, found)
        return found

    @property
    def is_over(self) -> Bools:
        over: Bools = self.records["ending"] != Ending.NOT_YET.value
        return over

    def keys(self) -> list[bytes]:
        """Each row's `State.key`."""
        return position_keys(self.game, self.records)

    def rewards(self) -> Floats:
        """By [row, seat], as `State.rewards`."""
        rewards = np.empty((len(self), self.rules.players))
        position_kernels.pay(self.records, rewards)
        return rewards

    def observations(self) -> Observations:
        """What each row's player sees."""
        game = self.game
        observations = np.empty((len(self), game.layout.size), np.float32)
        position_kernels.observe_movers.of(type(game))(game.tables, self.records, observations)
        return observations

    def action_masks(self) -> Masks:
        """A row is all zeros unless a player is to move."""
        masks = np.empty((len(self), self.game.action_count), np.int8)
        position_kernels.legal_masks.of(type(self.game))(self.game.tables, self.records, masks)
        return masks

    def chances(self) -> Floats:
        """By [row, outcome]. A row is all zeros unless chance is to move."""
        return chances_of(self.game, self.records)

    def apply(self, actions: Any, *, where: Any = None) -> None:
        """Play a legal action in each row, or in those `where` it is true. Chance may be due next.

        If one is refused, no row has changed.
        """
        actions, chosen = many_actions(actions, len(self)), self._chosen(where)
        apply = position_kernels.apply_checked.of(type(self.game))
        if (row := apply(self.game.tables, self.records, actions, chosen)) >= 0:
            raise IllegalActionError(f"row {row}: {self[row].why_illegal(int(actions[row]))}")

    def force(self, outcomes: Any, *, where: Any = None) -> None:
        """As `apply`, for possible outcomes of chance."""
        outcomes, chosen = many_actions(outcomes, len(self)), self._chosen(where)
        force = position_kernels.force_checked.of(type(self.game))
        scratch = np.empty(self.game.chance_outcome_count)
        if (row := force(self.game.tables, self.records, outcomes, chosen, scratch)) >= 0:
            raise IllegalActionError(f"row {row}: {self[row].why_impossible(int(outcomes[row]))}")

    def deal(self, seed: int | None = None, games: Any = None) -> None:
        """Play chance in each row as `Dealer(seed, games[row]).advance` does.

        The games are by default the rows' numbers, so that copies get different dice.
        """
        numbers = np.arange(len(self)) if games is None else np.asarray(games)
        fits = numbers.shape == (len(self),) and numbers.dtype.kind in "iu"
        if not (fits and ((numbers >= 0) & (numbers <= LAST_GAME)).all()):
            raise FoxError(f"games should be {len(self)} whole numbers from 0 to {LAST_GAME}")
        position_kernels.deal.of(type(self.game))(
            self.game.tables, self.records, np.uint64(seed_word(seed)), numbers.astype(np.int64)
        )

    def __repr__(self) -> str:
        return f"<States: {len(self):,} of {self.rules.game}>"

    def _numbers(self, rows: Any) -> Ints:
        """Not `np.arange(len(self))[rows]`, which is slow for a few rows of a search's pool."""
        if isinstance(rows, slice):
            return np.arange(*rows.indices(len(self)))
        chosen = np.asarray(rows)
        if chosen.dtype == np.bool_ and chosen.shape == (len(self),):
            return np.flatnonzero(chosen)
        are_numbers = chosen.ndim == 1 and (chosen.dtype.kind in "iu" or not len(chosen))
        if not are_numbers or isinstance(rows, tuple):
            raise IndexError(
                f"rows are a number, a slice, a list of numbers or {len(self)} booleans, "
                f"not {reprlib.repr(rows)}"
            )
        return chosen.astype(np.int64, copy=False)

    def _chosen(self, where: Any) -> Bools:
        chosen = np.ones(len(self), np.bool_) if where is None else np.array(where)
        if chosen.dtype != np.bool_ or chosen.shape != (len(self),):
            raise FoxError(f"where should be {len(self)} booleans")
        return chosen
