"""The positions of any game that play can reach, listed through the engine's own rules."""

import math
from collections.abc import Callable

import numpy as np

from fox_agents.solvers.resources import TooLargeError, require_memory
from fox_agents.value_policy import solved_form
from fox_envs import Decisions, Rules, State
from fox_envs.arrays import Floats, Ints, Records
from fox_envs.catalog import load_game
from fox_envs.engine.records import Ending
from fox_envs.engine.successors import Successors, after_actions, after_chance, without_history
from fox_envs.settings.rules import MAX_PLAYERS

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


class Graph:
    """A *move* is an action at a node, and its *edges* are the ways in which chance goes on."""

    def __init__(
        self,
        rules: Rules,
        play: Callable[[Decisions], Floats],
        report: Callable[[float], None],
        every_move: bool = False,
        most_positions: float = math.inf,
    ) -> None:
        """`play` gives the chance of each action. One without any is left out, or `every_move`."""
        game = self.game = load_game(solved_form(rules))
        self._numbers: dict[bytes, int] = {}
        self._keys: list[bytes] = []
        moves: list[tuple[Ints, Floats]] = [(np.array([OPENING]), np.ones(1))]
        edges = [self._edges(0, after_chance(game, State(game.rules).record))]
        done, count = 0, 1
        while len(records := self.positions(done, done + _BATCH)):
            if len(self._keys) > most_positions:
                raise TooLargeError(
                    f"these rules have over {most_positions:,} positions, too many to list"
                )
            report(done / len(self._keys))
            require_room(len(self._keys))
            chances = play(Decisions.of_records(game, records.copy()))
            followed = Decisions.of_records(game, records).masks if every_move else chances
            rows, actions = np.nonzero(followed)
            moves.append((OPENING + 1 + done + rows, chances[rows, actions]))
            edges.append(self._edges(count, after_actions(game, records.take(rows), actions)))
            done, count = done + len(records), count + len(rows)
        self.size = OPENING + 1 + done
        #: By move: its node, and the chance that `play` takes it.
        self.nodes, self.shares = map(np.concatenate, zip(*moves, strict=True))
        #: By edge.
        self.moves, self.targets, self.chances = map(np.concatenate, zip(*edges, strict=True))

    def positions(self, first: int = 0, end: int | None = None) -> Records:
        content = bytearray(b"".join(self._keys[first:end]))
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

    def _edges(self, first_move: int, following: Successors) -> tuple[Ints, Ints, Floats]:
        records = following.records
        targets = records["winners"].astype(np.int64)
        going = np.flatnonzero(records["ending"] == Ending.NOT_YET.value)
        keys = keys_of(without_history(self.game, records.take(going))).tolist()
        targets[going] = list(map(self._number, keys))
        return first_move + following.sources, targets, following.chances

    def _number(self, key: bytes) -> int:
        if key not in self._numbers:
            self._numbers[key] = OPENING + 1 + len(self._keys)
            self._keys.append(key)
        return self._numbers[key]
