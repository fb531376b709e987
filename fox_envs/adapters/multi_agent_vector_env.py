"""Every seat of many games, for self-play and search."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import spaces

from fox_envs.adapters.arguments import chosen_rules, seeds_of
from fox_envs.arrays import Bools, Floats, Ints, Masks, Observations, Records
from fox_envs.engine.actions import many_actions
from fox_envs.engine.compiler import kernel
from fox_envs.engine.plan import AfterEnd
from fox_envs.engine.position_kernels import write_rewards
from fox_envs.playing.batch import Batch, IllegalMode
from fox_envs.rule_lists import load_rule_sets
from fox_envs.rule_sets import RuleSetsLike
from fox_envs.settings.validation import checked_flag, checked_number
from fox_envs.states import States
from fox_envs.task import Task


@dataclass(frozen=True)
class Step:
    """A row for each game. Where one has ended, the first three describe the next game."""

    observations: Observations
    masks: Masks
    #: Who is to move.
    seats: Ints
    #: By [game, seat]; zeros but in the step that ends a game.
    rewards: Floats
    terminated: Bools
    truncated: Bools
    #: Whether the action was replaced by a legal one.
    illegal: Bools
    #: Where a game has ended: its last position, as seen from `final_seats`.
    final_observations: Observations
    final_seats: Ints


class MultiAgentVectorEnv:
    """Each step takes one action a game, for whichever seat is to move there.

    With `copy=False`, each step writes over the arrays of the last one. A large batch uses up to
    `threads` threads, by default one a core; the results do not depend on it. A co-operative
    team is one agent, unless it is played as `seats_apart`.
    """

    def __init__(
        self,
        rules: RuleSetsLike | None = None,
        num_envs: int = 1,
        *,
        illegal: IllegalMode = "substitute",
        seats_apart: bool = False,
        copy: bool = True,
        threads: int | None = None,
        **overrides: Any,
    ) -> None:
        task = Task[Any](load_rule_sets(rules, **overrides))
        self.rules = task.rule_sets.for_users()
        game, size = task.game, checked_number("num_envs", num_envs, lowest=1)
        self.num_envs = size
        self.single_observation_space = game.layout.space()
        self.single_action_space = spaces.Discrete(game.action_count)
        self._batch = Batch(
            task,
            size,
            after_end=AfterEnd.DEAL_AT_ONCE,
            illegal=illegal,
            seats_apart=checked_flag("seats_apart", seats_apart),
            threads=threads,
        )
        self._shared = None if checked_flag("copy", copy) else self._new_step()

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> Step:
        """Without a seed, each row deals the next game of its last one."""
        batch, step = self._batch, self._shared or self._new_step()
        seeds = seeds_of(seed, self.num_envs)
        batch.row_rules.choose(batch.all_rows, chosen_rules(options))
        batch.seed(batch.all_rows, seeds)
        batch.reset(batch.all_rows, step.observations, step.masks)
        self._complete(step)
        return step

    def step(self, actions: Any) -> Step:
        batch, step = self._batch, self._shared or self._new_step()
        batch.final_observations = step.final_observations
        actions = many_actions(actions, self.num_envs)
        batch.step(batch.all_rows, actions, step.observations, step.masks)
        if self._complete(step):
            batch.warn_of_substitute("step.illegal")
        return step

    @property
    def rule_sets(self) -> Ints:
        """Each game's position in the list of rules, or -1 for rules from elsewhere."""
        return self._batch.row_rules.positions()

    @property
    def final_rule_sets(self) -> Ints:
        """The same for the games that ended in the last step. Other rows mean nothing."""
        return self._batch.row_rules.positions(of_last_games=True)

    def get_states(self) -> States:
        """Copies of the games' public states."""
        return self._batch.all_states()

    def _new_step(self) -> Step:
        size = self.num_envs
        observations, masks = self._batch.new_outputs()
        seats, final_seats = np.empty((2, size), np.int64)
        terminated, truncated, illegal = np.empty((3, size), np.bool_)
        flags = terminated, truncated, illegal
        rewards = np.empty((size, self._batch.game.rules.players))
        final = np.zeros(observations.shape, np.float32)
        return Step(observations, masks, seats, rewards, *flags, final, final_seats)

    def _complete(self, step: Step) -> bool:
        """Returns whether any action was illegal."""
        batch, flags = self._batch, (step.terminated, step.truncated, step.illegal)
        unpack = batch.on_threads(_unpack.direct(type(batch.game)))
        return unpack(batch.results, step.seats, step.final_seats, step.rewards, *flags)


@kernel
def _unpack(
    results: Records,
    seats: Ints,
    final_seats: Ints,
    rewards: Floats,
    terminated: Bools,
    truncated: Bools,
    illegal: Bools,
) -> bool:
    # Few games end in one step, so all is cleared at once, and only those are written.
    for row in range(len(results)):
        final_seats[row], terminated[row], truncated[row] = 0, False, False
    for index in range(rewards.size):
        rewards.flat[index] = 0.0
    any_illegal = False
    for row in range(len(results)):
        result = results[row]
        seats[row], illegal[row] = result.seat, result.illegal
        any_illegal |= result.illegal
        if result.outcome:
            final_seats[row] = result.final_seat
            terminated[row], truncated[row] = result.terminated, result.truncated
            write_rewards(result.outcome, result.winners, rewards[row])
    return any_illegal
