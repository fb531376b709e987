"""The exact win chance of a memoryless team, from the graph of the positions that it can reach."""

import numpy as np

from fox_agents.solvers.memoryless import action_chances
from fox_agents.solvers.resources import Report, require_memory
from fox_agents.solvers.solution import Solution
from fox_agents.solvers.successors import Successors, after_actions, after_chance
from fox_agents.value_policy import solved_form
from fox_envs import Decisions, Policy, Rules, State
from fox_envs.arrays import Floats, Ints, Records
from fox_envs.catalog import load_game
from fox_envs.engine.records import Ending

_BATCH = 4096
_BYTES_A_POSITION = 600
# The chance that the game is still going when the sweeps stop, and a limit for teams that dawdle.
_SETTLED = 1e-10
_MAX_SWEEPS = 100_000
# The first nodes. The others are positions with a player to move.
_LOST, _WON, _OPENING, _FIRST_POSITION = range(4)


def require_room(positions: int) -> None:
    require_memory(_BYTES_A_POSITION * positions, f"following {float(positions):.1e} positions")


def policy_value(rules: Rules, policy: Policy, report: Report) -> Solution:
    graph = _Graph(rules)
    graph.explore(policy, report)
    sources, targets, chances = (np.concatenate(each) for each in zip(*graph.edges, strict=True))
    size = _FIRST_POSITION + graph.positions

    # Chance flows from the opening into the endings. What circles for ever is not won.
    mass, won, going = np.zeros(size), 0.0, 1.0
    mass[_OPENING] = 1
    can_win = _leads_to(_WON, sources, targets, size)
    for _ in range(_MAX_SWEEPS):
        mass = np.bincount(targets, chances * mass[sources], size) * can_win
        won += mass[_WON]
        if (going := float(mass[_FIRST_POSITION:].sum())) < _SETTLED:
            break
    return Solution(rules, "policy", [float(won)], going, converged=going < _SETTLED)


def _leads_to(goal: int, sources: Ints, targets: Ints, size: int) -> Floats:
    reached, found = np.zeros(size), 0
    reached[goal] = 1
    while found < (found := int(reached.sum())):
        reached[sources[reached[targets] > 0]] = 1
    return reached


class _Graph:
    def __init__(self, rules: Rules) -> None:
        self._game = load_game(solved_form(rules))
        self._numbers: dict[bytes, int] = {}
        self._keys: list[bytes] = []
        self.edges: list[tuple[Ints, Ints, Floats]] = []

    @property
    def positions(self) -> int:
        return len(self._keys)

    def explore(self, policy: Policy, report: Report) -> None:
        game = self._game
        opening = after_chance(game, State(game.rules).record)
        self._add(np.array([_OPENING]), np.ones(1), opening)
        done = 0
        while keys := self._keys[done : done + _BATCH]:
            report(f"Following {policy.name} everywhere", done / self.positions)
            require_room(self.positions)
            records = np.frombuffer(bytearray(b"".join(keys)), game.state_type.dtype())
            chances = action_chances(policy, Decisions.of_records(game, records.copy()))
            rows, actions = np.nonzero(chances)
            following = after_actions(game, records.take(rows), np.ascontiguousarray(actions))
            self._add(_FIRST_POSITION + done + rows, chances[rows, actions], following)
            done += len(keys)

    def _add(self, sources: Ints, chances: Floats, following: Successors) -> None:
        endings, rows = following.records["ending"], following.sources
        targets = np.where(endings == Ending.WIN.value, _WON, _LOST)
        going = np.flatnonzero(endings == Ending.NOT_YET.value)
        targets[going] = [self._number(key) for key in self._keys_of(following.records.take(going))]
        self.edges.append((sources[rows], targets, chances[rows] * following.chances))

    def _number(self, key: bytes) -> int:
        if key not in self._numbers:
            self._numbers[key] = _FIRST_POSITION + self.positions
            self._keys.append(key)
        return self._numbers[key]

    def _keys_of(self, records: Records) -> list[bytes]:
        """The records' bytes, without what only tells how each position came about."""
        positions = self._game.state_type.zeros(len(records))
        positions[:] = records
        start = State(self._game.rules).record
        for name in ("turns", "decisions", *self._game.history_fields):
            positions[name] = start[name]
        keys: list[bytes] = positions.view(f"V{positions.itemsize}").tolist()
        return keys
