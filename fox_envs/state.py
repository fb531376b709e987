"""The search interface: one position to inspect, copy and play on, and a dealer for its chance."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from fox_envs.arrays import Masks, Observations, Records
from fox_envs.catalog import RulesLike, load_game
from fox_envs.drawing.scene import Scene
from fox_envs.drawing.svg import to_svg
from fox_envs.engine import position_kernels
from fox_envs.engine.actions import one_action
from fox_envs.engine.chance import FIRST_EVALUATION_GAME, LAST_GAME, game_key, lot, seed_word
from fox_envs.engine.game import Game
from fox_envs.engine.records import Ending, first_record
from fox_envs.engine.successors import chances_of, position_keys
from fox_envs.errors import FoxError, IllegalActionError
from fox_envs.rule_lists import load_rule_sets
from fox_envs.rule_sets import RuleSetsLike
from fox_envs.saved_state import read_row, read_state, write_state
from fox_envs.settings.rules import Rules
from fox_envs.settings.validation import checked_flag, checked_number

_ACTIONS_LISTED = 12


class State:
    """A position, with no secrets. Either a player or chance is to move, or the game is over.

    A new one is the opening, before any chance. With `seats_apart`, a team is several agents.
    `str(state)` describes it, and a notebook shows its picture.
    """

    game: Game[Any]
    record: Records  # of length 1

    def __init__(
        self, rules: RulesLike | None = None, *, seats_apart: bool = False, **overrides: Any
    ) -> None:
        self.game = load_game(rules, **overrides)
        self.record = self.game.state_type.zeros()
        position_kernels.start.of(type(self.game))(self.game.tables, self.record)
        self.game.seat_players(self.record, checked_flag("seats_apart", seats_apart))

    @classmethod
    def of_record(cls, game: Game[Any], records: Records, row: int) -> Self:
        state = cls.__new__(cls)
        state.game = game
        state.record = records.take([row])
        return state

    def clone(self) -> Self:
        return self.of_record(self.game, self.record, 0)

    __copy__ = clone

    def save(self) -> dict[str, Any]:
        """The position and its rules, as versioned JSON values. Keep the keys in their order."""
        return write_state(self.game, self.record)

    @classmethod
    def restore(cls, saved: Mapping[str, Any]) -> Self:
        """The position that `save` described, once it has been checked."""
        return cls.of_record(*read_state(saved), 0)

    @classmethod
    def of_row(cls, rules: RuleSetsLike, row: Mapping[str, Any]) -> Self:
        """The position in a row of a diagnosis's decisions, from pandas or from a CSV reader.

        Of a list of rules, it takes the row's `rule_set`.
        """
        rule_sets = load_rule_sets(rules)
        row = row._asdict() if hasattr(row, "_asdict") else row  # from pandas's itertuples
        place = row.get("rule_set") if rule_sets.is_list else 0
        game = load_game(rule_sets[checked_number("rule_set", place, 0, len(rule_sets) - 1)])
        return cls.of_record(game, read_row(game, row), 0)

    def key(self) -> bytes:
        """Equal for positions that play on alike but for `max_turns`, however they came about."""
        return position_keys(self.game, self.record)[0]

    @property
    def rules(self) -> Rules:
        rules: Rules = self.game.rules
        return rules

    @property
    def player(self) -> int:
        """The seat whose turn it is, also while chance moves."""
        return int(self.record["player"][0])

    @property
    def is_chance(self) -> bool:
        return position_kernels.is_chance.of(type(self.game))(self.game.tables, self.record)

    @property
    def is_over(self) -> bool:
        return bool(self.record["ending"][0] != Ending.NOT_YET)

    def outcome(self, seat: int) -> str | None:
        """How the game ended for a seat, such as "win" or "escape"; None until it has."""
        seat = self._checked_seat(seat)
        ending = int(self.record["ending"][0])
        if ending == Ending.WIN and not int(self.record["winners"][0]) >> seat & 1:
            ending = Ending.RIVAL
        return self.game.ending_names[ending]

    def rewards(self) -> list[float]:
        """By seat: +1 for a win, -1 for any other ending, and 0 before the end or if truncated."""
        paid = {"win": 1.0, "truncation": 0.0, None: 0.0}
        return [paid.get(self.outcome(seat), -1.0) for seat in range(self.rules.players)]

    def observation(self, seat: int | None = None) -> Observations:
        """What a seat sees; by default, the seat whose turn it is."""
        seat = self.player if seat is None else self._checked_seat(seat)
        return view_of(self.game, self.record, seat)[0]

    def action_mask(self) -> Masks:
        return view_of(self.game, self.record, self.player)[1]

    def legal_actions(self) -> list[int]:
        """Empty unless a player is to move."""
        legal: list[int] = np.flatnonzero(self.action_mask()).tolist()
        return legal

    def action_name(self, action: int) -> str:
        action = one_action(action)
        if not 0 <= action < self.game.action_count:
            raise IllegalActionError(self.why_illegal(action))
        return self.game.action_name(first_record(self.record), action)

    def apply(self, action: int) -> None:
        """Play a legal action. Chance may be due next."""
        action = one_action(action)
        if not 0 <= action < self.game.action_count or not self.action_mask()[action]:
            raise IllegalActionError(self.why_illegal(action))
        self._play(action)

    def chance_outcomes(self) -> list[tuple[int, float]]:
        """The possible outcomes with their probabilities. Empty unless chance is to move."""
        chances = chances_of(self.game, self.record)[0].tolist()
        return [(outcome, chance) for outcome, chance in enumerate(chances) if chance > 0]

    def outcome_name(self, outcome: int) -> str:
        return self.game.outcome_name(first_record(self.record), self._checked_outcome(outcome))

    def force(self, outcome: int) -> None:
        """Make a possible chance outcome happen."""
        self._play(self._checked_outcome(outcome))

    def rules_in_words(self) -> list[str]:
        """The rules as they are set, in plain sentences."""
        return list(self.game.rules_in_words())

    def tell(self, move: int) -> list[str]:
        """What an action or a chance outcome, whichever is due, would do: a sentence an event."""
        after, move, is_chance = self.clone(), one_action(move), self.is_chance
        (after.force if is_chance else after.apply)(move)
        then, now = first_record(self.record), first_record(after.record)
        return list(self.game.tell(then, move, now, is_chance))

    def why_illegal(self, action: int) -> str:
        if not 0 <= action < self.game.action_count:
            return f"action {action} is outside the action space, 0 to {self.game.action_count - 1}"
        legal = self.legal_actions()
        if not legal:
            return "the game is over" if self.is_over else "chance is to move, not a player"
        named = [f"{option} ({self.action_name(option)})" for option in legal[:_ACTIONS_LISTED]]
        listed = ", ".join([*named, *map(str, legal[_ACTIONS_LISTED:])])
        return f"action {action} ({self.action_name(action)}) is illegal; legal actions: {listed}"

    def why_impossible(self, outcome: int) -> str:
        if possible := [option for option, _ in self.chance_outcomes()]:
            return f"outcome {outcome} is impossible; possible: {possible}"
        return "chance is not to move"

    def __str__(self) -> str:
        return self.game.text(first_record(self.record))

    def scene(self) -> Scene:
        return self.game.scene(first_record(self.record))

    def _repr_svg_(self) -> str:
        """Notebooks show a state as its picture."""
        return to_svg(self.scene())

    def _play(self, move: int) -> None:
        position_kernels.play.of(type(self.game))(self.game.tables, self.record, np.array([move]))

    def _checked_seat(self, seat: int) -> int:
        return checked_number("seat", seat, 0, self.rules.players - 1)

    def _checked_outcome(self, outcome: int) -> int:
        outcome = one_action(outcome)
        if outcome not in dict(self.chance_outcomes()):
            raise IllegalActionError(self.why_impossible(outcome))
        return outcome


def view_of(game: Game[Any], record: Records, seat: int) -> tuple[Observations, Masks]:
    """A seat's observation and mask, as new arrays."""
    observation = np.empty(game.layout.size, np.float32)
    mask = np.empty(game.action_count, np.int8)
    position_kernels.observe.of(type(game))(game.tables, record, seat, observation, mask)
    return observation, mask


class Dealer:
    """Knows one game's dice, shuffles and secrets, as a pure function of its two arguments.

    An environment reset with `seed` plays games 0, 1, 2... of that seed. After forced outcomes, the
    dealer goes on consistently with what is public.
    """

    def __init__(self, seed: int | None = None, game: int = 0) -> None:
        word = np.uint64(seed_word(seed))
        self._game_number = checked_number("game", game, 0, LAST_GAME)
        with np.errstate(over="ignore"):
            self._key = game_key(word, self._game_number)

    @classmethod
    def of_evaluation(cls, seed: int, game: int) -> Self:
        """The dealer of an evaluation's game. In a race, the agent has seat `game % players`."""
        game = checked_number("game", game, 0, LAST_GAME - FIRST_EVALUATION_GAME)
        return cls(checked_number("seed", seed, lowest=0), FIRST_EVALUATION_GAME + game)

    @property
    def game(self) -> int:
        """The number that its game has in an environment or in an evaluation."""
        return self._game_number % FIRST_EVALUATION_GAME

    def outcome(self, state: State) -> int:
        """The chance outcome that comes next."""
        if not state.is_chance:
            raise FoxError("chance is not to move")
        return self._dealt(state)

    def tell_secrets(self, state: State) -> list[str]:
        """What a finished game left hidden, such as the thief when the fox has escaped."""
        return self.uncover(state)[0]

    def uncover(self, state: State) -> tuple[list[str], State]:
        """The secrets in words, and a copy of the state whose scene shows them."""
        if not state.is_over:
            raise FoxError("secrets are told only when the game is over")
        copy = state.clone()
        told = state.game.tell_secrets(first_record(copy.record), lambda: self._dealt(copy))
        return list(told), copy

    def advance(self, state: State) -> None:
        """Play chance until a player is to move or the game is over."""
        while state.is_chance:
            state.force(self.outcome(state))

    def luck(self, state: State) -> float:
        """The `Decisions.random` that a policy gets at this point of the game."""
        return position_kernels.dealt_luck.of(type(state.game))(state.record, self._key)

    def lot(self, place: int = 0) -> float:
        """The `Decisions.lots` of this game, for the agent or by `Others.place_of`."""
        with np.errstate(over="ignore"):
            return lot(self._key, place)

    def _dealt(self, state: State) -> int:
        dealt = position_kernels.dealt_outcome.of(type(state.game))
        return dealt(state.game.tables, state.record, self._key)
