"""Asking a Python policy for the decisions of a batch."""

from typing import Any

import numpy as np

from fox_envs.arrays import Ints, Records
from fox_envs.engine.actions import many_actions
from fox_envs.engine.drive import write_policy_luck
from fox_envs.engine.game import Game
from fox_envs.errors import FoxError, IllegalActionError
from fox_envs.policy import Decisions, Policy


class Player:
    """A policy together with its memory of each game.

    The memory lives here, so that one policy object can serve many batches and both sides at once.
    """

    def __init__(self, policy: Policy, game: Game[Any], size: int) -> None:
        self.policy = policy
        self._game = game
        blank = policy.initial_memory(game.rules)
        self._blank = None if blank is None else np.array(blank)
        if self._blank is not None:
            if self._blank.dtype.hasobject:
                raise FoxError(
                    f"{policy.name}: initial_memory should be an array of numbers; "
                    "Python objects would be shared between games"
                )
            minds = 1 if game.cooperative else game.rules.players
            self._memory = np.empty((size, minds, *self._blank.shape), self._blank.dtype)
            self._remembered_game = np.full(size, -1, np.int64)

    def forget(self, rows: Ints) -> None:
        if self._blank is not None:
            self._remembered_game[rows] = -1

    def decide(self, states: Records, slots: Records, rows: Ints) -> Ints:
        """The policy's actions in these rows, in each of which it is to move."""
        luck = np.empty(len(rows))
        write_policy_luck.of(type(self._game))(states, slots, rows, luck)
        decisions = Decisions(self._game, states.take(rows), luck)
        if self._blank is None:
            return _ask(self.policy, decisions)

        games = slots["next_game"][rows]
        self._memory[rows[self._remembered_game[rows] != games]] = self._blank
        self._remembered_game[rows] = games
        minds = 0 if self._game.cooperative else decisions.seats
        decisions.memory = self._memory[rows, minds]
        actions = _ask(self.policy, decisions)
        self._memory[rows, minds] = decisions.memory
        return actions


def checked_actions(policy: Policy, decisions: Decisions) -> Ints:
    """The policy's actions, all of them legal."""
    records = decisions.records.copy()
    actions = _ask(policy, decisions)
    require_legal(policy, decisions.game, records, actions)
    return actions


def require_legal(policy: Policy, game: Game[Any], records: Records, actions: Ints) -> None:
    """Raise, in the policy's name. It takes no `Decisions`, whose masks a policy may edit."""
    decisions = Decisions.of_records(game, records)
    in_space = (actions >= 0) & (actions < game.action_count)
    legal = in_space & (decisions.masks[np.arange(len(actions)), actions * in_space] == 1)
    if not legal.all():
        row = int(legal.argmin())
        reason = decisions.state(row).why_illegal(int(actions[row]))
        raise IllegalActionError(f"{policy.name}: {reason}")


def _ask(policy: Policy, decisions: Decisions) -> Ints:
    try:
        return many_actions(policy.act(decisions), len(decisions))
    except IllegalActionError as error:
        raise IllegalActionError(f"{policy.name}: {error}") from None
