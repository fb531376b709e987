"""Each seat's win chance through a game, found by letting those who hold the seats play on."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from fox_envs import Decisions, Policy, State, States
from fox_envs.arrays import Floats, Ints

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
class Tally:
    #: By seat.
    wins: Floats
    games: int = 0
    seconds: float = 0

    @property
    def is_full(self) -> bool:
        is_costly = self.games >= FEWEST_GAMES and self.seconds > _SECONDS_A_POSITION
        return is_costly or self.games >= _MOST_GAMES


class Forecast:
    """It grows surer a little at a time. The players may have no memory."""

    def __init__(self) -> None:
        self._tallies: dict[bytes, Tally] = {}
        self._round, self._rng = _FIRST_ROUND, np.random.default_rng(0)
        self.is_too_slow = False

    def tallies(self, positions: Sequence[State]) -> list[Tally]:
        """Those of other positions are forgotten."""
        self._tallies = {
            key: self._tallies.get(key) or Tally(np.zeros(state.rules.players))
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
            wins = self._wins(games, numbers, players, ask).reshape(len(short), each, -1)
            spent = time.monotonic() - started
            for at, won in zip(short, () if self.is_too_slow else wins, strict=False):
                tallies[at].wins = tallies[at].wins + won.sum(axis=0)
                tallies[at].games += each
                tallies[at].seconds += spent / len(short)
            if spent < _QUICK_ROUND and len(numbers) > self._round // 2:
                self._round *= 2

    def _wins(self, games: States, numbers: Ints, players: Sequence[Policy], ask: Ask) -> Floats:
        """By [game, seat]."""
        wins, rows = np.zeros((len(games), len(players))), np.arange(len(games))
        seats_of = {each: np.array([each is other for other in players]) for each in players}
        deadline = math.inf
        while len(rows) and not self.is_too_slow:
            actions = np.zeros(len(rows), np.int64)
            for policy, seats in seats_of.items():
                if (own := seats[games.players]).any():
                    luck = int(self._rng.integers(1 << 62))
                    actions[own] = ask(policy, Decisions.of(games[own], luck))
            games.apply(actions)
            games.deal(0, numbers[rows])
            wins[rows] = games.rewards() > 0
            rows, games = rows[~games.is_over], games[~games.is_over]
            # From the second move on, because the first may have to compile.
            deadline = min(deadline, time.monotonic() + _HOPELESS_ROUND)
            self.is_too_slow = time.monotonic() > deadline
        return wins
