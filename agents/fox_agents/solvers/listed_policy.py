"""Playing from the generic solver's list of positions."""

from typing import NamedTuple

import numpy as np

from fox_agents.solvers.graph import keys_of
from fox_agents.trained.tensors import Tensors
from fox_agents.value_policy import TIE, ValuePolicy, solved_form
from fox_envs import Decisions, FoxError, Rules
from fox_envs.arrays import Bools, Floats, Ints
from fox_envs.catalog import load_game
from fox_envs.engine.records import Ending
from fox_envs.engine.successors import after_actions, without_history


class _Edges(NamedTuple):
    """The ways in which chance goes on after some moves, and where each leads."""

    moves: Ints
    chances: Floats
    values: Floats
    distances: Floats


class ListedPolicy(ValuePolicy):
    name = "optimal"
    thread_safe = True

    def __init__(self, rules: Rules, tables: Tensors, seats_apart: bool) -> None:
        super().__init__(rules)
        self._seats_apart = seats_apart
        self.exact, self._game = bool(tables["converged"][0]), load_game(solved_form(rules))
        self._keys = keys_of(tables["positions"].view(self._game.state_type.dtype()))
        self._values, self._distances = tables["values"], tables["distances"]

    def action_values(self, decisions: Decisions) -> Floats:
        self.check(decisions.rules)
        edges = self._edges(decisions, legal := decisions.masks == 1)
        values = np.full(legal.shape, np.nan)
        values[legal] = np.bincount(edges.moves, edges.chances * edges.values, int(legal.sum()))
        return values

    def choose(self, decisions: Decisions, action_values: Floats) -> Ints:
        """Of the best moves, the first that can end the game soonest, so that it never stalls."""
        is_best = action_values >= np.fmax.reduce(action_values, axis=1, keepdims=True) - TIE
        distances = np.where(is_best, 0, np.inf)
        if (ties := is_best & (is_best.sum(axis=1, keepdims=True) > 1)).any():
            edges = self._edges(decisions, ties)
            nearest = np.full(ties.sum(), float(len(self._keys)))
            np.minimum.at(nearest, edges.moves, edges.distances)
            distances[ties] = nearest
        actions: Ints = distances.argmin(axis=1)
        return actions

    def _edges(self, decisions: Decisions, moves: Bools) -> _Edges:
        game, (rows, actions) = self._game, np.nonzero(moves)
        now = without_history(game, decisions.records.take(rows))
        game.seat_players(now, self._seats_apart)
        records, sources, chances = after_actions(game, now, actions)
        seats = decisions.seats[rows][sources] % len(self._values)
        values, distances = (records["winners"] >> seats & 1).astype(float), np.zeros(len(records))
        going = np.flatnonzero(records["ending"] == Ending.NOT_YET.value)
        keys = keys_of(without_history(game, records.take(going)))
        places = np.searchsorted(self._keys, keys).clip(max=len(self._keys) - 1)
        if (self._keys[places] != keys).any():
            raise FoxError("no game leads to this position, so it has not been solved")
        values[going] = self._values[seats[going], places]
        distances[going] = self._distances[seats[going], places]
        return _Edges(sources, chances, values, distances)
