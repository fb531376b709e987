"""Asking a Python policy for the decisions of a batch."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fox_envs.arrays import Ints, Records
from fox_envs.calls import Calls
from fox_envs.engine.actions import many_actions, one_action
from fox_envs.engine.chance import FIRST_EVALUATION_GAME
from fox_envs.engine.drive import write_policy_luck
from fox_envs.engine.game import Game
from fox_envs.errors import IllegalActionError, users_code
from fox_envs.playing.memory import blank_memory
from fox_envs.playing.stories import Stories
from fox_envs.policy import Decisions, FunctionPolicy, Policy
from fox_envs.state import State

#: Stands for an answer that is no legal action.
NO_ACTION = -1


class ForfeitError(IllegalActionError):
    pass


class Player:
    """A policy together with its memory of each game.

    The memory lives here, so that one policy object can serve many batches and both sides at once.
    If `lenient`, an answer that is not an integer becomes `NO_ACTION`, and raises nothing. Its
    `place` is as `Others.place_of`. The caller's seats of a co-operative game share one memory.
    """

    def __init__(
        self,
        policy: Policy,
        game: Game[Any],
        size: int,
        lenient: bool = False,
        place: int = 0,
    ) -> None:
        self.policy, self._place = policy, place
        #: Those of all its `Decisions`.
        self.calls = Calls()
        #: It sees each batch of decisions, with their memory, before the policy does.
        self.preview: Callable[[Decisions], None] | None = None
        self._game, self._is_a_team = game, game.cooperative and not place
        self._ask: Callable[[Policy, Decisions], Ints] = _ask_leniently if lenient else ask
        self._blank = blank_memory(policy, game.rules)
        if self._blank is not None:
            minds = 1 if self._is_a_team else game.rules.players
            self._memory = np.empty((size, minds, *self._blank.shape[1:]), self._blank.dtype)
            self._remembered_game = np.full(size, -1, np.int64)

    def forget(self, rows: Ints) -> None:
        if self._blank is not None:
            self._remembered_game[rows] = -1

    def decide(
        self,
        states: Records,
        slots: Records,
        rows: Ints,
        game: Game[Any],
        stories: Stories | None,
    ) -> Ints:
        """The policy's actions in these rows, in each of which it is to move under `game`."""
        luck, lots = np.empty(len(rows)), np.empty(len(rows))
        write_policy_luck.of(type(game))(states, slots, rows, self._place, luck, lots)
        games = slots["next_game"][rows] - 1
        decisions = Decisions(game, states.take(rows), luck, _numbered(games, rows, slots))
        if stories is not None and self.policy.reads_story:
            decisions.stories = [list(stories.by_row[row].events) for row in rows.tolist()]
            seats = zip(slots["seat"][rows].tolist(), decisions.seats.tolist(), strict=True)
            decisions.others = [stories.others(game, *pair) for pair in seats]
        decisions.lots, decisions.calls = lots, self.calls
        if self._blank is None:
            return self._answer(decisions)

        if len(new := rows[self._remembered_game[rows] != games]):
            own = None if game is self._game else blank_memory(self.policy, game.rules)
            self._wipe(new, self._blank if own is None else own)
        self._remembered_game[rows] = games
        minds = 0 if self._is_a_team else decisions.seats
        decisions.memory = self._memory[rows, minds]
        actions = self._answer(decisions)
        self._memory[rows, minds] = decisions.memory
        return actions

    def _answer(self, decisions: Decisions) -> Ints:
        if self.preview is not None:
            self.preview(decisions)
        return self._ask(self.policy, decisions)

    def _wipe(self, rows: Ints, blank: NDArray[Any]) -> None:
        if not blank.dtype.hasobject:
            self._memory[rows] = blank
            return
        for row in rows:
            for mind in range(self._memory.shape[1]):
                self._memory[row, mind : mind + 1] = copy.deepcopy(blank)


def _numbered(games: Ints, rows: Ints, slots: Records) -> Ints:
    """An evaluation numbers its games itself. An environment's slots each count from 0."""
    if len(games) and games[0] >= FIRST_EVALUATION_GAME:
        return games - FIRST_EVALUATION_GAME
    return games * len(slots) + rows


def checked_actions(policy: Policy, decisions: Decisions) -> Ints:
    """The policy's actions, all of them legal."""
    records = decisions.records.copy()
    actions = ask(policy, decisions)
    require_legal(policy, decisions.game, records, actions)
    return actions


def are_legal(game: Game[Any], records: Records, actions: Ints) -> NDArray[np.bool_]:
    """It takes no `Decisions`, whose masks a policy may edit."""
    masks = Decisions.of_records(game, records).masks
    in_space = (actions >= 0) & (actions < game.action_count)
    legal: NDArray[np.bool_] = in_space & (masks[np.arange(len(actions)), actions * in_space] == 1)
    return legal


def require_legal(policy: Policy, game: Game[Any], records: Records, actions: Ints) -> None:
    """Raise, in the policy's name."""
    legal = are_legal(game, records, actions)
    if not legal.all():
        row = int(legal.argmin())
        reason = State.of_record(game, records, row).why_illegal(int(actions[row]))
        raise IllegalActionError(f"{policy.name}: {reason}")


def ask(policy: Policy, decisions: Decisions) -> Ints:
    try:
        with users_code(policy.name):
            actions = many_actions(policy.act(decisions), len(decisions))
        if policy.may_forfeit and (actions == NO_ACTION).any():
            raise ForfeitError("it named no move, and only an evaluation's agent may forfeit")
        return actions
    except IllegalActionError as error:
        kind = ForfeitError if isinstance(error, ForfeitError) else IllegalActionError
        raise kind(f"{policy.name}: {error}") from None


def _ask_leniently(policy: Policy, decisions: Decisions) -> Ints:
    """The wrong number of answers is still an error, since it is no one game's."""
    with users_code(policy.name):
        if isinstance(policy, FunctionPolicy):
            answers: Any = list(policy.answers(decisions))
        else:
            answers = policy.act(decisions)
    # As an array, one stray answer in a list would turn all the others into its type.
    is_list = isinstance(answers, list | tuple)
    shape = (len(answers),) if is_list else np.shape(answers)
    if shape != (len(decisions),):
        raise IllegalActionError(
            f"{policy.name}: expected actions of shape ({len(decisions)},), not {shape}"
        )
    if not is_list and np.asarray(answers).dtype.kind in "iu":
        return many_actions(answers, len(decisions))
    return np.array([_action_or_none(answer) for answer in answers], np.int64)


def _action_or_none(answer: Any) -> int:
    try:
        return one_action(answer)
    except IllegalActionError:
        return NO_ACTION
