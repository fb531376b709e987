"""One game with its whole history, to be played by people and agents alike."""

import bisect
import copy
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from fox_agents.system.files import write_atomically
from fox_envs import Dealer, Decisions, FoxError, Policy, Rules, State, load_rules
from fox_envs.calls import Calls
from fox_envs.engine.actions import one_action
from fox_envs.engine.chance import FIRST_EVALUATION_GAME
from fox_envs.playing.memory import blank_memory
from fox_envs.playing.player import ForfeitError, checked_actions
from fox_envs.task import Task
from fox_train.classroom.record import MAX_ACTIONS, GameRecord


class Event(NamedTuple):
    text: str
    #: The position once it has happened.
    state: State


class Move(NamedTuple):
    before: State
    action: int
    #: What it did, and what chance did next.
    events: list[Event]
    #: How many of chance's outcomes came before it.
    dealt: int

    @property
    def name(self) -> str:
        return self.before.action_name(self.action)

    def __str__(self) -> str:
        return _in_a_line(self.events)


class Match:
    """Its states are never changed once it has handed them out."""

    def __init__(
        self,
        rules: Rules,
        seed: int,
        game: int = 0,
        given: Sequence[int] = (),
        seats_apart: bool = False,
    ) -> None:
        """Chance makes the `given` moves first, and then those of the seed."""
        self.rules, self.seed, self._game_number = rules, seed, game
        self._dealer, self._given = Dealer(seed, game), list(given)
        self._seats_apart = seats_apart
        # By seat: as `Others.place_of`, which decides a pool's draw.
        self._places = [0] * rules.players
        self._dealt: list[int] = []
        self._dealt_in_turns: list[int] = []
        # The given outcomes and their names, by turn and place in it, to come again after an undo.
        self._saved_luck: dict[tuple[int, int], tuple[int, str]] = {}
        self._own_files: set[Path] = set()
        #: Who plays, by name, if that is known.
        self.seats: tuple[str, ...] = ()
        self.opening: list[Event] = []
        self.state = self._deal(State(rules, seats_apart=seats_apart), self.opening)
        self.moves: list[Move] = []
        # By policy and mind: how many moves a memory has seen, and that memory.
        self._memories: dict[tuple[Policy, int], tuple[int, NDArray[Any]]] = {}
        # By policy and move: the memory that choosing it left, which saves asking a second time.
        self._after_choice: dict[tuple[Policy, int], NDArray[Any]] = {}

    @classmethod
    def of_record(cls, record: GameRecord) -> Self:
        rules = load_rules(record.rules)
        if record.rules_hash not in ("", rules.hash):
            raise FoxError(
                "its rules have been changed or put in another order; "
                "remove 'rules_hash' to play its actions under them anyway"
            )
        match = cls(rules, record.seed, record.game, record.outcomes, record.seats_apart)
        match.seats = record.seats
        for number, action in enumerate(record.actions, start=1):
            try:
                match.play(action)
            except FoxError as error:
                raise FoxError(f"move {number}: {error}") from None
        if len(record.outcomes) > len(match._dealt):
            raise FoxError("it has more outcomes than its actions lead to")
        return match

    @classmethod
    def played(
        cls, task: Task[Any], agent: Policy, seed: int, game: int = 0, calls: Calls | None = None
    ) -> Self:
        """A whole game under one rule set, in which the agent has seat `game % players`.

        It ends early if the agent forfeits. Players in words note their `calls` there.
        """
        match, players = cls(task.rules, seed, game, (), task.has_partners), task.rules.players
        seats = [agent] * players
        for offset, other in enumerate(task.others, start=game + 1):
            seats[offset % players] = other
            match._places[offset % players] = task.others.place_of(other)
        while not match.state.is_over:
            mover = seats[match.state.player]
            try:
                match.play(match.choice_of(mover, seats, calls))
            except ForfeitError:
                if mover is not agent:
                    raise
                break
        return match

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            match = cls.of_record(GameRecord.read(path))
        except FoxError as error:
            raise FoxError(f"{path}: {error}") from None
        match._own_files.add(path.resolve())
        return match

    def until(self, moves: int | None = None) -> Self:
        """A game of its own with the same luck, after so many of these moves; by default, all."""
        twin = copy.copy(self)
        vars(twin).update(
            (name, copy.copy(held))
            for name, held in vars(self).items()
            if isinstance(held, list | dict | set)
        )
        if moves is not None and moves < len(self.moves):
            twin._go_back(moves)
        return twin

    @property
    def positions(self) -> list[State]:
        """Before each move, and now."""
        return [*(move.before for move in self.moves), self.state]

    @property
    def pictured(self) -> State:
        """The state to draw. Once the game is over, it shows what was hidden."""
        return (
            events[-1].state
            if self.state.is_over and (events := self.latest_events())
            else self.state
        )

    @property
    def origin(self) -> str:
        """Where its dice and cards come from."""
        if self._given:
            return "a saved game"
        if self._game_number >= FIRST_EVALUATION_GAME:
            return f"seed {self.seed}, game {self._dealer.game} of fox eval"
        return f"seed {self.seed}" + (f", game {self._game_number}" if self._game_number else "")

    def record(self, new_seed: int | None = None) -> GameRecord:
        """With a new seed, it holds the game so far and nothing of what is to come in this one."""
        return GameRecord(
            rules=self.rules.to_dict(),
            rules_hash=self.rules.hash,
            seed=self.seed if new_seed is None else new_seed,
            game=self._game_number,
            actions=[move.action for move in self.moves],
            outcomes=self._given if new_seed is None else self._dealt,
            seats=self.seats,
            seats_apart=self._seats_apart,
        )

    def save(self, path: Path) -> None:
        """It replaces only a file that this game came from or has been saved to."""
        content = self.record().to_json().encode()
        is_anothers = path.is_file() and path.resolve() not in self._own_files
        if is_anothers and (path.stat().st_size != len(content) or path.read_bytes() != content):
            raise FoxError(f"{path} exists, and a record never replaces another; choose a new name")
        write_atomically(path, content)
        self._own_files.add(path.resolve())

    def play(self, action: int) -> Move:
        if len(self.moves) == MAX_ACTIONS:
            raise FoxError(f"a recorded game has at most {MAX_ACTIONS:,} moves")
        move = Move(self.state, one_action(action), [], len(self._dealt))
        self.state = self._deal(_after(self.state, move.action, move.events), move.events)
        self.moves.append(move)
        return move

    def undo(self, is_person: Callable[[int], bool]) -> None:
        """Go back to a person's last decision or, if no seat is a person's, by one move."""
        anyone = not any(map(is_person, range(self.rules.players)))
        own = [at for at, move in enumerate(self.moves) if anyone or is_person(move.before.player)]
        if not own:
            raise FoxError("there is no move to undo")
        self._go_back(own[-1])

    def choice_of(
        self, policy: Policy, seats: Sequence[Policy | None] = (), calls: Calls | None = None
    ) -> int:
        """A reader is told how the others in `seats` play, as in an evaluation."""
        decisions = self.decisions_for(policy)
        decisions.calls = calls or decisions.calls
        if policy.reads_story and seats:
            others = {at: each for at, each in enumerate(seats) if at != self.state.player}
            is_team = self._is_one_mind and all(each is policy for each in seats)
            manners = {at: each.manner if each else "" for at, each in others.items()}
            decisions.others = [{} if is_team else manners]
        action = int(checked_actions(policy, decisions)[0])
        if decisions.memory is not None:
            self._after_choice[policy, len(self.moves)] = np.asarray(decisions.memory)
        return action

    def decisions_for(self, policy: Policy) -> Decisions:
        """The present decision, with the memory that the policy would have of this game."""
        if self.state.is_over:
            raise FoxError("the game is over")
        decisions = self._decisions(self.state, self._memory_of(policy))
        if policy.reads_story:
            decisions.stories = [[event.text for event in self.events()]]
        return decisions

    def _memory_of(self, policy: Policy) -> NDArray[Any] | None:
        if (blank := blank_memory(policy, self.rules)) is None:
            return None
        key = policy, self._mind(self.state)
        seen, memory = self._memories.get(key, (0, blank))
        for at, move in enumerate(self.moves[seen:], start=seen):
            if self._mind(move.before) != key[1]:
                continue
            if (policy, at) in self._after_choice:
                memory = self._after_choice.pop((policy, at))
            else:
                policy.act(decisions := self._decisions(move.before, memory))
                memory = np.asarray(decisions.memory)
        self._memories[key] = len(self.moves), memory
        return memory

    def lines(self) -> list[str]:
        """What has happened: a line for the opening, and one for each move."""
        return [_in_a_line(self.opening) or "The game starts.", *map(str, self.moves)]

    def latest_events(self) -> list[Event]:
        return self.moves[-1].events if self.moves else self.opening

    def events(self) -> list[Event]:
        return [*self.opening, *(event for move in self.moves for event in move.events)]

    def _go_back(self, moves: int) -> None:
        self.state, kept = self.moves[moves].before, self.moves[moves].dealt
        del self.moves[moves:], self._given[kept:], self._dealt[kept:], self._dealt_in_turns[kept:]
        self._memories.clear()
        self._after_choice.clear()

    def _mind(self, state: State) -> int:
        return 0 if self._is_one_mind else state.player

    @property
    def _is_one_mind(self) -> bool:
        return self.state.game.cooperative and not self._seats_apart

    def _decisions(self, state: State, memory: NDArray[Any] | None) -> Decisions:
        decisions = Decisions.of([state], dealer=self._dealer)
        decisions.memory = copy.deepcopy(memory)
        decisions.lots[:] = self._dealer.lot(self._places[state.player])
        return decisions

    def _deal(self, state: State, events: list[Event]) -> State:
        while state.is_chance:
            turn = int(state.record["turns"][0])
            outcome = self._outcome(state, turn)
            state = _after(state, outcome, events)
            self._dealt.append(outcome)
            self._dealt_in_turns.append(turn)
        if state.is_over:
            secrets, uncovered = self._dealer.uncover(state)
            events += [Event(text, uncovered) for text in secrets]
        return state

    def _outcome(self, state: State, turn: int) -> int:
        at = len(self._dealt)
        place = turn, at - bisect.bisect_left(self._dealt_in_turns, turn)
        if at < len(self._given):
            self._saved_luck[place] = self._given[at], state.outcome_name(self._given[at])
            return self._given[at]
        if place in self._saved_luck:
            # After another choice, the same number may mean something else.
            outcome, name = self._saved_luck[place]
            if outcome in dict(state.chance_outcomes()) and state.outcome_name(outcome) == name:
                self._given = [*self._dealt, outcome]
                return outcome
        return self._dealer.outcome(state)


def _after(state: State, move: int, events: list[Event]) -> State:
    told, after = state.tell(move), state.clone()
    (after.force if state.is_chance else after.apply)(move)
    events += [Event(text, after) for text in told]
    return after


def _in_a_line(events: list[Event]) -> str:
    return " ".join(event.text for event in events)
