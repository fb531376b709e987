"""The tables that `as_mdp` returns."""

import reprlib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeAlias, overload

import numpy as np

from fox_agents.mdp.agent import (
    TableAgent,
    as_returns,
    from_actions,
    from_probabilities,
    from_q_values,
)
from fox_agents.mdp.numbering import NO_STATE, Numbering
from fox_agents.value_policy import solved_form
from fox_envs import FoxError, Policy, Rules, State, States
from fox_envs.arrays import Bools, Floats, Ints

#: A `scipy.sparse.csr_array`.
Sparse: TypeAlias = Any
#: The probability, the next state, the reward, and whether the game has ended.
Outcome: TypeAlias = tuple[float, int, float, bool]

#: The one legal action of a state in which the agent waits.
WAIT = 0


class MDP:
    """A game from the agent's side. Undiscounted, a state's value is 2 × its win chance − 1."""

    def __init__(
        self,
        transitions: list[Sparse],
        start: Floats,
        positions: States,
        seats: Ints,
        waiting: Bools,
        numbering: Numbering,
    ) -> None:
        #: Those that it was built from.
        self.rules: Rules = positions.rules
        #: For each action, the chances by [state, next state]. An illegal action's row is empty.
        self.transitions = transitions
        #: The chance that a game starts in each state.
        self.start = start
        #: For each state but the last two: a position that it stands for, and the agent's seat.
        self.positions, self.seats = positions, seats
        #: By state: whether the agent can only wait, by action 0, while others move.
        self.waiting = waiting
        #: The two states of an ended game.
        self.lost, self.won = len(positions), len(positions) + 1
        #: By [state, action]: whether it is legal.
        self.masks: Bools = np.stack([np.diff(each.indptr) > 0 for each in transitions], axis=1)

        paid = np.append(np.zeros(len(positions)), [-1, 1])
        #: By [state, action]: the mean reward. An illegal action pays −1, so that it never gains.
        self.rewards: Floats = np.stack([each @ paid for each in transitions], axis=1)
        self.rewards[: self.lost][~self.masks[: self.lost]] = -1
        #: `P[state][action]` lists (probability, next state, reward, terminated).
        self.P: Mapping[int, dict[int, list[Outcome]]] = _ToyText(transitions, self.lost, self.won)
        self._numbering = numbering

    @overload
    def states_of(self, positions: State, seats: Any = None) -> int: ...
    @overload
    def states_of(self, positions: States | Iterable[State], seats: Any = None) -> Ints: ...
    def states_of(self, positions: Any, seats: Any = None) -> int | Ints:
        """The state of a position, or of each, for an agent in these seats or else the mover's.

        A game that was truncated counts as lost.
        """
        if isinstance(positions, State):
            return int(self.states_of([positions], seats)[0])
        many = positions if isinstance(positions, States) else States.of(positions)
        if many.rules != self.rules and solved_form(many.rules) != solved_form(self.rules):
            raise FoxError("these positions are under other rules than the table")
        states = self._numbering(many, self._checked_seats(many, seats))
        if (states == NO_STATE).any():
            raise FoxError(
                f"row {np.argmax(states == NO_STATE)} is not a state; those are the agent's "
                "decisions, the starts of its opponents' turns, and the endings"
            )
        return states

    def agent(
        self,
        actions: Any = None,
        *,
        probabilities: Any = None,
        q_values: Any = None,
        name: str = "table",
    ) -> Policy:
        """An agent that plays by one action a state, or by a table of [state, action].

        By `q_values` it takes the first of the best legal actions, and offers them as its
        `expected_returns`. States in which the agent waits or the game has ended may hold anything.
        """
        tables = {from_actions: actions, from_probabilities: probabilities, from_q_values: q_values}
        given = [(read, table) for read, table in tables.items() if table is not None]
        if len(given) != 1:
            raise FoxError("an agent takes exactly one of actions, probabilities and q_values")
        if not isinstance(name, str):
            raise FoxError(f"name should be text, not {reprlib.repr(name)}")
        ((read, table),) = given
        choices = self.masks & ~self.waiting[:, None]
        chances = read(table, choices)
        returns = None if q_values is None else as_returns(q_values, choices)
        return TableAgent(self.rules, self._numbering, chances, name, returns)

    def __repr__(self) -> str:
        states, actions = self.masks.shape
        entries = sum(each.nnz for each in self.transitions)
        return (
            f"<MDP of {self.rules.game}: {states:,} states, {actions} actions, "
            f"{entries:,} transitions>"
        )

    def _checked_seats(self, positions: States, seats: Any) -> Ints:
        if seats is None:
            if not positions.game.cooperative and positions.is_over.any():
                raise FoxError("a game that has ended is won or lost by seat, so give the seats")
            return positions.players
        seats, last = np.asarray(seats), self.rules.players - 1
        fits = seats.shape in ((), (len(positions),)) and seats.dtype.kind in "iu"
        if not (fits and ((seats >= 0) & (seats <= last)).all()):
            raise FoxError(f"seats should be one number from 0 to {last}, or one for each position")
        return np.broadcast_to(seats, len(positions)).astype(np.int64)


class _ToyText(Mapping[int, dict[int, list[Outcome]]]):
    """Lists take ten times the matrices' memory, so a state's are made when it is first read.

    Code for Gymnasium's toy-text games knows no masks, so every action has an outcome: an illegal
    one loses, and an ended game stays as it is.
    """

    def __init__(self, transitions: list[Sparse], lost: int, won: int) -> None:
        self._transitions, self._lost, self._paid = transitions, lost, {lost: -1.0, won: 1.0}
        self._made: dict[int, dict[int, list[Outcome]]] = {}

    def __len__(self) -> int:
        return self._lost + len(self._paid)

    def __iter__(self) -> Iterator[int]:
        return iter(range(len(self)))

    def __getitem__(self, state: int) -> dict[int, list[Outcome]]:
        if state not in self._made:
            if not (isinstance(state, int | np.integer) and 0 <= state < len(self)):
                raise KeyError(state)
            outcomes = (self._outcomes(int(state), matrix) for matrix in self._transitions)
            self._made[state] = dict(enumerate(outcomes))
        return self._made[state]

    def _outcomes(self, state: int, matrix: Sparse) -> list[Outcome]:
        if state in self._paid:
            return [(1.0, state, 0.0, True)]
        row = slice(*matrix.indptr[state : state + 2])
        pairs = zip(matrix.data[row].tolist(), matrix.indices[row].tolist(), strict=True)
        return [
            (chance, later, self._paid.get(later, 0.0), later in self._paid)
            for chance, later in list(pairs) or [(1.0, self._lost)]
        ]
