"""Small races of Fleeting Foxes: whose is which, their tables, samples and exact values."""

import hashlib
import re
import unicodedata
from functools import cached_property, lru_cache
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from fox_agents import as_mdp, solve
from fox_envs import Decisions, load_rules

Move = tuple[int, int, float, int, bool]


class Kind(NamedTuple):
    """The races to choose from. A die says how many faces may show 1, how many 2, and so on."""

    name: str
    squares: int
    hen_starts: range
    fox_die: tuple[range, ...]
    hen_die: tuple[range, ...]


OWN = Kind(
    "your own race",
    5,
    range(3, 5),
    (range(2, 9), range(5, 13)),
    (range(6, 12), range(1, 7), range(3), range(2)),
)
# The track is shorter, so none is a student's own. With slower foxes or a faster hen, wins would be
# so rare, or games so long, that luck could fail a right learner.
UNSEEN = Kind(
    "an unseen race",
    4,
    range(3, 4),
    (range(3, 7), range(6, 11)),
    (range(8, 13), range(1, 6), range(3)),
)


def plain_id(student_id: object) -> str:
    """One spelling for an id, however it was typed and whatever a spreadsheet made of it."""
    text = "".join(unicodedata.normalize("NFKC", str(student_id)).casefold().split()).lstrip("'")
    number = re.fullmatch(r"0*(\d+)(?:[.,]0{1,2})?", text)
    return number[1] if number else text


def own_race(student_id: object) -> "Race":
    return _race(OWN, plain_id(student_id))


def unseen_races(secret: str) -> list["Race"]:
    return [_race(UNSEEN, f"{number} {secret}") for number in range(2)]


@lru_cache(maxsize=8)
def _race(kind: Kind, key: str) -> "Race":
    return Race(kind, key)


def _die(draws: bytes, counts: tuple[range, ...]) -> list[int]:
    chosen = [each[draw % len(each)] for draw, each in zip(draws, counts, strict=False)]
    return [face for face, count in enumerate(chosen, start=1) for _ in range(count)]


class Race:
    """One seat of three, against two `greedy` players."""

    def __init__(self, kind: Kind, key: str) -> None:
        # A digest, because a random generator may change with NumPy's version.
        digest = hashlib.sha256(f"{kind.squares} {key}".encode(errors="replace")).digest()
        self.name, self.seed = kind.name, int.from_bytes(digest[16:])
        self.rules = load_rules(
            "fleeting-foxes",
            players=3,
            track="." * kind.squares,
            hen_start=kind.hen_starts[digest[0] % len(kind.hen_starts)],
            fox_die=_die(digest[1:], kind.fox_die),
            hen_die=_die(digest[8:], kind.hen_die),
        )
        self._tables = tables = as_mdp(self.rules, opponent="greedy")
        # The states are shuffled, so a table from a solver or from another race does not fit.
        self._order = order = np.random.default_rng(self.seed).permutation(tables.lost)
        self.masks: np.ndarray = tables.masks[order]
        #: The chance that a game starts in each state.
        self.start: np.ndarray = tables.start[order]
        #: The policy that picks evenly among the legal actions.
        self.uniform: np.ndarray = self.masks / self.masks.sum(axis=1, keepdims=True)
        self.size, self.actions = self.masks.shape
        whole = [each[order][:, [*order, tables.lost, tables.won]] for each in tables.transitions]
        #: All that a planner is given.
        self.mdp = SimpleNamespace(
            masks=self.masks,
            rewards=tables.rewards[order] * self.masks,
            transitions=[each[:, : self.size] for each in whole],
        )
        # A row for each action and state, and two more columns for a loss and a win.
        self._outcomes = sparse.vstack(whole, format="csr")
        self._steps = self._outcomes[:, : self.size]
        self._edges = np.append(0, np.cumsum(self._outcomes.data))

    def __repr__(self) -> str:
        rules = self.rules.to_dict()
        keys = ("players", "track", "hen_start", "fox_die", "hen_die")
        return ", ".join(f"{key}={rules[key]!r}" for key in keys)

    def moves(self, policy: np.ndarray, passes: int, rng: np.random.Generator) -> list[Move]:
        """In each pass, one move of this policy from every state, in a random order."""
        states = np.concatenate([rng.permutation(self.size) for _ in range(passes)])
        return self._play(policy, states, rng)[0]

    def games(self, policy: np.ndarray, count: int, rng: np.random.Generator) -> list[list[Move]]:
        """Whole games of this policy."""
        games: list[list[Move]] = [[] for _ in range(count)]
        playing, states = np.arange(count), rng.choice(self.size, count, p=self.start)
        while len(playing):
            moves, later, ended = self._play(policy, states, rng)
            for game, move in zip(playing.tolist(), moves, strict=True):
                games[game].append(move)
            playing, states = playing[~ended], later[~ended]
        return games

    def _play(
        self, policy: np.ndarray, states: np.ndarray, rng: np.random.Generator
    ) -> tuple[list[Move], np.ndarray, np.ndarray]:
        actions = (policy[states] / rng.exponential(size=policy[states].shape)).argmax(axis=1)
        rows = actions * self.size + states
        first, last = self._outcomes.indptr[rows], self._outcomes.indptr[rows + 1] - 1
        drawn = np.searchsorted(self._edges, self._edges[first] + rng.random(len(rows))) - 1
        later = self._outcomes.indices[drawn.clip(first, last)]
        ended = later >= self.size
        rewards = np.select([later == self.size, later > self.size], [-1.0, 1.0])
        later[ended] = rng.choice(self.size, ended.sum(), p=self.start)
        columns = (each.tolist() for each in (states, actions, rewards, later, ended))
        return list(zip(*columns, strict=True)), later, ended

    def worth(self, values: np.ndarray, discount: float) -> np.ndarray:
        """The right-hand side of Bellman's equation, by [state, action]; NaN if illegal."""
        later = (self._steps @ values).reshape(self.actions, self.size).T
        return np.where(self.masks, self.mdp.rewards + discount * later, np.nan)

    def exact(self, policy: np.ndarray, discount: float = 1.0) -> tuple[np.ndarray, np.ndarray]:
        """By state: a policy's value, and its discounted number of visits in a game."""
        choices = sparse.hstack([sparse.diags_array(column) for column in policy.T])
        system = splu((sparse.eye_array(self.size) - discount * choices @ self._steps).tocsc())
        return system.solve(choices @ self.mdp.rewards.T.ravel()), system.solve(self.start, "T")

    def win_chance(self, policy: np.ndarray) -> float:
        return float(self.start @ self.exact(policy)[0] + 1) / 2

    def always(self, actions: np.ndarray) -> np.ndarray:
        """The policy that takes these actions, one for each state."""
        return np.asarray(np.eye(self.actions)[actions])

    @cached_property
    def perfect(self) -> np.ndarray:
        """The best policy without a discount, from the solver of fox-envs."""
        choosing = np.flatnonzero(~self._tables.waiting[self._order])
        decisions = Decisions.of(self._tables.positions[self._order[choosing]])
        policy = solve(self.rules, opponent="greedy").policy
        assert policy is not None
        actions = np.zeros(self.size, int)
        actions[choosing] = np.nanargmax(policy.action_values(decisions), axis=1)
        return self.always(actions)
