"""The games that are going on, each under an id that cannot be guessed."""

import secrets
import threading
import time
from collections.abc import Sequence

from werkzeug.exceptions import Conflict, NotFound, TooManyRequests

from fox_envs import FoxError
from fox_train.classroom.forecast import Forecast
from fox_train.classroom.match import Match
from fox_train.classroom.record import PERSON
from fox_train.classroom.web.roster import Roster, using

MAX_GAMES = 200
_IDLE_SECONDS = 30 * 60
# Each move keeps its positions. Any game may have so many, and longer ones share the rest.
_OWN_MOVES = 300
_SHARED_MOVES = 20_000


class Table:
    """Hold its `lock` to read or change its game."""

    def __init__(
        self,
        match: Match,
        roster: Roster,
        seats: Sequence[str],
        tells_seed: bool,
        missing: str = "",
    ) -> None:
        if len(seats) != match.rules.players:
            raise FoxError(f"these rules have {match.rules.players} seats, not {len(seats)}")
        for name in {*seats} - {PERSON}:
            roster.check(name)
        self.match, self.roster, self.seats, self.tells_seed = (
            match,
            roster,
            list(seats),
            tells_seed,
        )
        match.seats = tuple(seats)
        #: Says who held seats in the saved game, but cannot here.
        self.missing = missing
        self.id = secrets.token_urlsafe(16)
        #: Counts every change, so that a move made on an old view of the game is refused.
        self.revision = 0
        self.used_at = time.monotonic()
        self.lock = threading.Lock()
        self.forecast = Forecast()
        #: Whether exact values stood in for a person in the forecast.
        self.forecast_is_exact = False

    @property
    def shared_moves(self) -> int:
        return max(len(self.match.moves) - _OWN_MOVES, 0)

    @property
    def people(self) -> list[int]:
        return [seat for seat, name in enumerate(self.seats) if name == PERSON]

    @property
    def awaits_person(self) -> bool:
        return not self.match.state.is_over and self.seats[self.match.state.player] == PERSON

    @property
    def may_tell_seed(self) -> bool:
        """One that the server drew would give away the thief and the coming dice."""
        return self.tells_seed or self.match.state.is_over

    def match_at(self, move: int | None) -> Match:
        """A copy of the game before this move, counted from 1, or as it stands."""
        if move is not None and not 1 <= move <= len(self.match.moves) + 1:
            raise FoxError(f"this game has no move {move}")
        return self.match.until(move and move - 1)

    def move(self, revision: int, action: int) -> None:
        self._check(revision)
        if not self.awaits_person and not self.match.state.is_over:
            raise FoxError(f"it is the turn of {self.seats[self.match.state.player]}")
        self.match.play(action)
        self.revision += 1

    def step(self, revision: int, stand_in: str | None) -> None:
        """Let the seat's agent move, or a stand-in for a person. Nothing moves during its solve."""
        self._check(revision)
        name = stand_in if self.awaits_person else self.seats[self.match.state.player]
        if name is None:
            raise FoxError("it is a person's turn")
        if self.match.state.is_over:
            raise FoxError("the game is over")
        if (agent := self.roster.agent(name)) is not None:
            with using(agent):
                action = self.match.choice_of(agent)
            self.match.play(action)
            self.revision += 1

    def undo(self, revision: int) -> None:
        self._check(revision)
        self.match.undo(lambda seat: self.seats[seat] == PERSON)
        self.revision += 1

    def _check(self, revision: int) -> None:
        if revision != self.revision:
            raise Conflict("the game has moved on since that view of it")


class Tables:
    """When it is full, only a game that has long been idle makes way."""

    def __init__(self) -> None:
        self._by_id: dict[str, Table] = {}
        # For the list alone: nothing is played or drawn under it.
        self._lock = threading.Lock()

    def __getitem__(self, table_id: str) -> Table:
        with self._lock:
            if (table := self._by_id.get(table_id)) is None:
                raise NotFound("that game is no longer on the server; start a new one")
            table.used_at = time.monotonic()
        return table

    def add(self, table: Table, replaces: str | None) -> None:
        with self._lock:
            others = [each for each in self._by_id.values() if each.id != replaces]
            if table.shared_moves:
                others = _with_room_for(table.shared_moves, others)
            if len(others) >= MAX_GAMES:
                others.remove(_idlest(others, f"the server already has {MAX_GAMES} games"))
            self._by_id = {each.id: each for each in (*others, table)}

    def make_room_for_a_move(self, table: Table) -> None:
        if table.shared_moves:
            with self._lock:
                kept = _with_room_for(1, list(self._by_id.values()))
                self._by_id = {each.id: each for each in kept}


def _with_room_for(moves: int, tables: list[Table]) -> list[Table]:
    while sum(each.shared_moves for each in tables) + moves > _SHARED_MOVES:
        long = [each for each in tables if each.shared_moves]
        tables.remove(_idlest(long, "the server has no room for more very long games"))
    return tables


def _idlest(tables: list[Table], problem: str) -> Table:
    oldest = min(tables, key=lambda each: each.used_at, default=None)
    if oldest is None or time.monotonic() - oldest.used_at < _IDLE_SECONDS:
        raise TooManyRequests(f"{problem}; try again later")
    return oldest
