"""The games that are going on, each under an id that cannot be guessed."""

import secrets
import time
from collections.abc import Sequence

from werkzeug.exceptions import Conflict, NotFound, TooManyRequests

from fox_envs import FoxError
from fox_train.classroom.match import Match
from fox_train.classroom.web.menu import PERSON, Offer

MAX_GAMES = 200
_IDLE_SECONDS = 30 * 60


class Table:
    def __init__(self, match: Match, offer: Offer, seats: Sequence[str], tells_seed: bool) -> None:
        if len(seats) != match.rules.players:
            raise FoxError(f"these rules have {match.rules.players} seats, not {len(seats)}")
        for name in {*seats} - {PERSON}:
            offer.check(name)
        self.match, self.offer, self.seats, self.tells_seed = match, offer, list(seats), tells_seed
        self.id = secrets.token_urlsafe(16)
        #: Counts every change, so that a move made on an old view of the game is refused.
        self.revision = 0
        self.used_at = time.monotonic()

    @property
    def awaits_person(self) -> bool:
        return not self.match.state.is_over and self.seats[self.match.state.player] == PERSON

    @property
    def may_tell_seed(self) -> bool:
        """One that the server drew would give away the thief and the coming dice."""
        return self.tells_seed or self.match.state.is_over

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
        if (agent := self.offer.agent(name)) is not None:
            self.match.play(self.match.choice_of(agent))
            self.revision += 1

    def undo(self, revision: int) -> None:
        self._check(revision)
        self.match.undo(lambda seat: self.seats[seat] == PERSON)
        self.revision += 1

    def _check(self, revision: int) -> None:
        if revision != self.revision:
            raise Conflict("the game has moved on since that view of it")


class Tables:
    def __init__(self) -> None:
        self._by_id: dict[str, Table] = {}

    def __getitem__(self, table_id: str) -> Table:
        if table_id not in self._by_id:
            raise NotFound("that game is no longer on the server; start a new one")
        self._by_id[table_id].used_at = time.monotonic()
        return self._by_id[table_id]

    def add(self, table: Table, replaces: str | None) -> None:
        """When all are taken, only a game that has long been idle makes way."""
        self._by_id.pop(replaces or "", None)
        if len(self._by_id) >= MAX_GAMES:
            oldest = min(self._by_id.values(), key=lambda each: each.used_at)
            if time.monotonic() - oldest.used_at < _IDLE_SECONDS:
                raise TooManyRequests(f"the server already has {MAX_GAMES} games; try again later")
            del self._by_id[oldest.id]
        self._by_id[table.id] = table
