"""One game with its whole history, to be played by people and agents alike."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from fox_agents.files import write_atomically
from fox_envs import Dealer, Decisions, FoxError, Policy, Rules, State, load_rules
from fox_envs.engine.actions import many_actions
from fox_envs.engine.player import require_legal
from fox_train.classroom.record import MAX_ACTIONS, GameRecord


class Move(NamedTuple):
    before: State
    action: int
    #: What chance did next.
    events: list[str]

    @property
    def name(self) -> str:
        return self.before.action_name(self.action)

    def __str__(self) -> str:
        events = f" → {', '.join(self.events)}" if self.events else ""
        return f"Player {self.before.player}: {self.name}{events}"


class Match:
    """Its states are never changed once it has handed them out."""

    def __init__(self, rules: Rules, seed: int, game: int = 0) -> None:
        self.rules, self.seed, self._game_number = rules, seed, game
        self._dealer = Dealer(seed, game)
        self.state = State(rules)
        self.opening = self._deal(self.state)
        self.moves: list[Move] = []
        # By policy and mind: how many moves a memory has seen, and that memory.
        self._memories: dict[tuple[Policy, int], tuple[int, NDArray[Any]]] = {}

    @classmethod
    def of_record(cls, record: GameRecord) -> Self:
        match = cls(load_rules(record.rules), record.seed, record.game)
        for number, action in enumerate(record.actions, start=1):
            try:
                match.play(action)
            except FoxError as error:
                raise FoxError(f"move {number}: {error}") from None
        return match

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            return cls.of_record(GameRecord.read(path))
        except FoxError as error:
            raise FoxError(f"{path}: {error}") from None

    def record(self) -> GameRecord:
        actions = [move.action for move in self.moves]
        return GameRecord(
            rules=self.rules.to_dict(), seed=self.seed, game=self._game_number, actions=actions
        )

    def save(self, path: Path) -> None:
        write_atomically(path, self.record().to_json().encode())

    def play(self, action: int) -> Move:
        if len(self.moves) == MAX_ACTIONS:
            raise FoxError(f"a recorded game has at most {MAX_ACTIONS:,} moves")
        state = self.state.clone()
        state.apply(action)
        self.moves.append(Move(self.state, int(action), self._deal(state)))
        self.state = state
        return self.moves[-1]

    def play_out(self, seats: Sequence[Policy]) -> None:
        while not self.state.is_over:
            self.play(self.choice_of(seats[self.state.player]))

    def undo(self, is_person: Callable[[int], bool]) -> None:
        """Go back to a person's last decision or, if no seat is a person's, by one move."""
        anyone = not any(map(is_person, range(self.rules.players)))
        own = [at for at, move in enumerate(self.moves) if anyone or is_person(move.before.player)]
        if not own:
            raise FoxError("there is no move to undo")
        self.state = self.moves[own[-1]].before
        del self.moves[own[-1] :]
        self._memories.clear()

    def choice_of(self, policy: Policy) -> int:
        decisions = self.decisions_for(policy)
        actions = many_actions(policy.act(decisions), 1)
        require_legal(policy, decisions, actions)
        return int(actions[0])

    def decisions_for(self, policy: Policy) -> Decisions:
        """The present decision, with the memory that the policy would have of this game."""
        if self.state.is_over:
            raise FoxError("the game is over")
        if (blank := policy.initial_memory(self.rules)) is None:
            return self._decisions(self.state, None)
        key = policy, self._mind(self.state)
        seen, memory = self._memories.get(key, (0, np.array(blank)[None]))
        for move in self.moves[seen:]:
            if self._mind(move.before) == key[1]:
                policy.act(decisions := self._decisions(move.before, memory))
                memory = np.asarray(decisions.memory)
        self._memories[key] = len(self.moves), memory
        return self._decisions(self.state, memory)

    def lines(self) -> list[str]:
        """What has happened, in words."""
        return [f"Start: {', '.join(self.opening)}", *map(str, self.moves)]

    def _mind(self, state: State) -> int:
        return 0 if state.game.cooperative else state.player

    def _decisions(self, state: State, memory: NDArray[Any] | None) -> Decisions:
        decisions = Decisions(
            state.game, state.clone().record, np.array([self._dealer.luck(state)])
        )
        decisions.memory = None if memory is None else memory.copy()
        return decisions

    def _deal(self, state: State) -> list[str]:
        events = []
        while state.is_chance:
            outcome = self._dealer.outcome(state)
            events.append(state.outcome_name(outcome))
            state.force(outcome)
        return events
