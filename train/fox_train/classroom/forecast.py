"""Each seat's win chance through a game, found by letting those who hold the seats play on."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from fox_envs import Decisions, Policy, State, States
from fox_envs.arrays import Floats, Ints
from fox_envs.playing.play_out import Deals, play_out
from fox_envs.task import Task
from fox_train.classroom.compiling import is_compiling

Ask: TypeAlias = Callable[[Policy, Decisions], Ints]

# A position gets the most games if they are quick, and the fewest however slow they are.
FEWEST_GAMES, _MOST_GAMES = 100, 2000
_SECONDS_A_POSITION = 0.25
# Rounds of games grow while they are this quick, and one that is this slow ends the forecast.
_QUICK_ROUND, _HOPELESS_ROUND = 0.05, 10
_FIRST_ROUND = 8


def margin_in_points(games: int) -> int:
    """Of 95%, for any win chance. Half of 1.96 is that of the least certain one, a half."""
    return math.ceil(98 / math.sqrt(games))


@dataclass
class Wins:
    #: By seat.
    wins: Floats
    games: int = 0
    seconds: float = 0

    @property
    def is_full(self) -> bool:
        is_costly = self.games >= FEWEST_GAMES and self.seconds > _SECONDS_A_POSITION
        return is_costly or self.games >= _MOST_GAMES


class _TooSlowError(Exception):
    pass


class _BySeat(Policy):
    """Holds every seat for one round of games, and asks whoever sits there."""

    def __init__(self, players: Sequence[Policy], ask: Ask) -> None:
        self._seats = {each: np.array([each is other for other in players]) for each in players}
        self._ask, self._deadline = ask, math.inf

    def act(self, decisions: Decisions) -> Ints:
        if is_compiling():
            self._deadline = math.inf
        if time.monotonic() > self._deadline:
            raise _TooSlowError
        actions = np.zeros(len(decisions), np.int64)
        for policy, seats in self._seats.items():
            if len(rows := np.flatnonzero(seats[decisions.seats])):
                actions[rows] = self._ask(policy, decisions.take(rows))
        # From the second move on, because the first may have tables to build.
        self._deadline = min(self._deadline, time.monotonic() + _HOPELESS_ROUND)
        return actions


class Forecast:
    """It grows surer a little at a time. The players may have no memory."""

    def __init__(self) -> None:
        self._tallies: dict[bytes, Wins] = {}
        self._round = _FIRST_ROUND
        self.is_too_slow = False

    def tallies(self, positions: Sequence[State]) -> list[Wins]:
        """Those of other positions are forgotten."""
        self._tallies = {
            key: self._tallies.get(key) or Wins(np.zeros(state.rules.players))
            for state in positions
            for key in [state.record.tobytes()]
        }
        return list(self._tallies.values())

    def improve(
        self, positions: Sequence[State], players: Sequence[Policy], ask: Ask, seconds: float
    ) -> None:
        tallies, deadline = self.tallies(positions), time.monotonic() + seconds
        while time.monotonic() < deadline and not self.is_too_slow:
            # The newest first, and none goes far ahead of the others.
            short = [at for at in reversed(range(len(tallies))) if not tallies[at].is_full]
            if not short:
                return
            short.sort(key=lambda at: tallies[at].games // FEWEST_GAMES)
            short = short[: max(self._round // FEWEST_GAMES, 1)]
            each = min(self._round // len(short), _MOST_GAMES - tallies[short[-1]].games)
            # All positions meet the same luck, so a line moves because of the moves.
            numbers = np.concatenate([tallies[at].games + np.arange(each) for at in short])
            games = States.of(positions[at] for at in short)[np.arange(len(short)).repeat(each)]
            started = time.monotonic()
            table, deals = _BySeat(players, ask), Deals(0, numbers)
            try:
                ended = play_out(Task.of(games.rules), table, deals, positions=games.records)
            except _TooSlowError:
                self.is_too_slow = True
                return
            wins = (ended.all_states().rewards() > 0).reshape(len(short), each, -1)
            spent = time.monotonic() - started
            for at, won in zip(short, wins, strict=True):
                tallies[at].wins = tallies[at].wins + won.sum(axis=0)
                tallies[at].games += each
                tallies[at].seconds += spent / len(short)
            if spent < _QUICK_ROUND and len(numbers) > self._round // 2:
                self._round *= 2
