"""The positions of any game that play can reach, listed through the engine's own rules."""

import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from fox_agents.solvers.resources import TooLargeError, require_memory
from fox_agents.value_policy import untruncated
from fox_envs import Decisions, Rules, State, States
from fox_envs.arrays import Floats, Ints, Records
from fox_envs.catalog import load_game
from fox_envs.engine.game import Game
from fox_envs.engine.records import Ending
from fox_envs.engine.successors import Successors, after_chance, without_history
from fox_envs.settings.rules import MAX_PLAYERS

#: Overwrites records, so that those become equal from which each action plays on alike.
Merge: TypeAlias = Callable[[Records], None]

#: The nodes before it are endings, numbered by their winners' bits. Those after it are positions.
OPENING = 1 << MAX_PLAYERS
SETTLED = 1e-10
#: A limit for players who dawdle.
MAX_SWEEPS = 100_000
_BATCH = 4096
_BYTES_A_POSITION = 600


def require_room(positions: int) -> None:
    require_memory(_BYTES_A_POSITION * positions, f"following {float(positions):.1e} positions")


def keys_of(records: Records) -> Records:
    return records.view(f"V{records.itemsize}")


def merged_keys(game: Game[Any], records: Records, merge: Merge | None) -> list[bytes]:
    """Equal for the positions that are one node."""
    positions = without_history(game, records)
    if merge is not None:
        merge(positions)
    keys: list[bytes] = keys_of(positions).tolist()
    return keys


class Graph:
    """A *move* is an action at a node, and its *edges* are the ways in which chance goes on."""

    def __init__(
        self,
        rules: Rules,
        play: Callable[[Decisions], Floats],
        report: Callable[[float], None],
        every_move: bool = False,
        most_positions: float = math.inf,
        *,
        merge: Merge | None = None,
        chance_nodes: bool = False,
        seats_apart: bool = False,
        starts: Records | None = None,
    ) -> None:
        """`play` gives the chance of each action. One without any is left out, or `every_move`.

        Of the positions that `merge` makes equal, the first that is met stands for all. With
        `chance_nodes`, a position where chance is due is a node too, whose one move is action 0.
        That makes more nodes and far fewer edges. They do not count towards `most_positions`.
        With `starts`, the opening has a move to each of those positions, in place of a new game.
        """
        game = self.game = load_game(untruncated(rules))
        self._merge, self._chance_nodes = merge, chance_nodes
        #: The node of each of the `merged_keys`.
        self.numbers: dict[bytes, int] = {}
        self._positions: list[bytes] = []
        self._decisions = 0
        if starts is None:
            starts = State(game.rules, seats_apart=seats_apart).record
        done, count = 0, len(starts)
        moves: list[tuple[Ints, Ints, Floats]] = [
            (np.full(count, OPENING), np.zeros(count, np.int16), np.full(count, 1 / count))
        ]
        edges = [self._edges(0, Successors(starts, np.arange(count), np.ones(count)))]
        while len(records := self.positions(done, done + _BATCH)):
            if self._decisions > most_positions:
                raise TooLargeError(
                    f"these rules have over {most_positions:,} positions, too many to list"
                )
            report(done / len(self._positions))
            require_room(len(self._positions))
            states = States.of_records(game, records)
            shares = _shares(states, play)
            rows, actions = np.nonzero(shares + states.action_masks() if every_move else shares)
            moves.append(
                (OPENING + 1 + done + rows, actions.astype(np.int16), shares[rows, actions])
            )
            edges.append(self._edges(count, _one_step(states[rows], actions)))
            done, count = done + len(records), count + len(rows)
        self.size = OPENING + 1 + done
        #: By move: its node, its action, and the chance that `play` takes it.
        self.nodes, self.actions, self.shares = map(np.concatenate, zip(*moves, strict=True))
        #: By edge.
        self.moves, self.targets, self.chances = map(np.concatenate, zip(*edges, strict=True))

    def positions(self, first: int = 0, end: int | None = None) -> Records:
        content = bytearray(b"".join(self._positions[first:end]))
        return np.frombuffer(content, self.game.state_type.dtype())

    def wins(self, seat: int) -> Floats:
        """By node: 1 for the endings that this seat wins."""
        nodes = np.arange(self.size)
        wins: Floats = (nodes >> seat & 1) * (nodes < OPENING) * 1.0
        return wins

    def win_chance(self, seat: int) -> tuple[float, float]:
        """If all follow `play`; and the chance that the game was still going at the last sweep."""
        sources, chances = self.nodes[self.moves], self.shares[self.moves] * self.chances
        wins = self.wins(seat)
        can_win, found = wins.copy(), 0
        while found < (found := int(can_win.sum())):
            can_win[sources[can_win[self.targets] > 0]] = 1

        # Chance flows from the opening into the endings. What circles for ever is not won.
        mass, won, going = np.zeros(self.size), 0.0, 1.0
        mass[OPENING] = 1
        for _ in range(MAX_SWEEPS):
            mass = np.bincount(self.targets, chances * mass[sources], self.size) * can_win
            won += float(mass[:OPENING].sum())
            if (going := float(mass[OPENING:].sum())) < SETTLED:
                break
        return won, going

    def _edges(self, first_move: int, step: Successors) -> tuple[Ints, Ints, Floats]:
        records, sources, chances = step
        if not self._chance_nodes:
            records, rows, later = after_chance(self.game, records)
            sources, chances = sources[rows], chances[rows] * later
        targets = records["winners"].astype(np.int64)
        going = np.flatnonzero(records["ending"] == Ending.NOT_YET.value)
        targets[going] = self._numbered(records.take(going))
        return first_move + sources, targets, chances

    def _numbered(self, records: Records) -> Ints:
        keys, numbers = merged_keys(self.game, records, self._merge), self.numbers
        first_new = OPENING + 1 + len(numbers)
        nodes = np.array([numbers.setdefault(key, OPENING + 1 + len(numbers)) for key in keys], int)
        # A node is new where its number is the highest so far.
        new = np.flatnonzero(np.diff(np.maximum.accumulate(np.append(first_new - 1, nodes))))
        met = without_history(self.game, records.take(new))
        self._positions += keys_of(met).tolist() if self._merge else [keys[row] for row in new]
        self._decisions += int(np.count_nonzero(~States.of_records(self.game, met).is_chance))
        return nodes


def _shares(states: States, play: Callable[[Decisions], Floats]) -> Floats:
    shares = np.zeros((len(states), states.game.action_count))
    shares[:, 0] = is_chance = states.is_chance
    if not is_chance.all():
        shares[~is_chance] = play(Decisions.of_records(states.game, states[~is_chance].records))
    return shares


def _one_step(states: States, actions: Ints) -> Successors:
    """What follows from each row's action or, where chance is due, from each outcome."""
    if not (is_chance := states.is_chance).any():
        states.apply(actions)
        return Successors(states.records, np.arange(len(states)), np.ones(len(states)))
    odds = states.chances()
    odds[~is_chance, 0] = 1
    rows, outcomes = np.nonzero(odds)
    later = states[rows]
    later.apply(actions[rows], where=~is_chance[rows])
    later.force(outcomes, where=is_chance[rows])
    return Successors(later.records, rows, odds[rows, outcomes])
