"""The Gymnasium environment."""

import copy
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from fox_envs.adapters.arguments import chosen_rules
from fox_envs.adapters.gymnasium_base import GymnasiumBase
from fox_envs.adapters.rendering import Renderer, render_metadata
from fox_envs.arrays import Masks, Observations
from fox_envs.engine.actions import one_action
from fox_envs.engine.records import Ending
from fox_envs.playing.batch import Batch, IllegalMode
from fox_envs.policy import PolicyLike
from fox_envs.settings.validation import checked_flag, checked_number
from fox_envs.state import State
from fox_envs.task import PartnersLike, TaskLike, make_task


class FoxEnv(GymnasiumBase, gymnasium.Env[Observations, Any]):
    """One seat against `opponent` or beside `partner`, or a co-operative game's whole team.

    `reset` never returns a finished game. If one ends before this seat's first turn, it deals
    again, seat included, and counts that game in the next ending's `skipped_games`.
    """

    metadata = render_metadata()

    def __init__(
        self,
        rules: TaskLike | None = None,
        *,
        opponent: PolicyLike | None = None,
        partner: PartnersLike | None = None,
        seat: int | None = None,
        illegal: IllegalMode = "substitute",
        numeric_infos: bool = False,
        render_mode: str | None = None,
        **overrides: Any,
    ) -> None:
        self.task = make_task(rules, opponent, partner, **overrides)
        self.rules, game = self.task.rule_sets.for_users(), self.task.game
        self.outcome_names = tuple(game.ending_names)
        self.metadata = copy.deepcopy(self.metadata)
        self.render_mode, self._renderer = render_mode, Renderer(render_mode)
        self.observation_space = game.layout.space()
        self.action_space = spaces.Discrete(game.action_count)
        self._batch = Batch.of_environment(self.task, 1, seat, illegal=illegal)
        self._action = np.zeros(1, np.int64)
        self._numeric_infos = checked_flag("numeric_infos", numeric_infos)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observations, dict[str, Any]]:
        batch = self._batch
        seed = None if seed is None else checked_number("seed", seed, lowest=0)
        batch.row_rules.choose(batch.all_rows, chosen_rules(options))
        if seed is not None:
            self._seed_games(batch.all_rows, [seed])
            super().reset(seed=seed)
        elif self._has_new_generator or not self._has_seeds:
            self._seed_games(batch.all_rows, [None])
        observations, masks = batch.new_outputs()
        batch.reset(batch.all_rows, observations, masks)
        observation, _, _, _, info = self._result(observations, masks)
        return observation, info

    def step(self, action: Any) -> tuple[Observations, float, bool, bool, dict[str, Any]]:
        batch = self._batch
        self._action[0] = one_action(action)
        if self._has_new_generator:
            self._follow_generator()
        observations, masks = batch.new_outputs()
        batch.step(batch.all_rows, self._action, observations, masks)
        return self._result(observations, masks)

    def action_masks(self) -> Masks:
        mask: Masks = self._batch.legal_masks()[0]
        return mask

    def get_state(self) -> State:
        """A copy of the public state, to search from or to save."""
        return self._batch.state(0)

    def set_state(self, state: State) -> Observations:
        """Go on from `state` as the player who is to move there, and return the observation."""
        self._batch.put_state(0, state)
        return self.get_state().observation()

    def render(self) -> Any:
        return self._renderer([self.get_state()], self.metadata)[0]

    def close(self) -> None:
        self._renderer.close()

    def _result(
        self, observations: Observations, masks: Masks
    ) -> tuple[Observations, float, bool, bool, dict[str, Any]]:
        reward, terminated, truncated, illegal, outcome, seat, _, _, skipped, skipped_wins = (
            self._batch.results.item()
        )
        info = {"action_mask": masks[0], "seat": seat, "illegal_action": illegal}
        if self._batch.row_rules.is_list:
            info["rule_set"] = self._batch.row_rules.positions().item()
        if outcome or self._numeric_infos:
            info["outcome"] = outcome if self._numeric_infos else self.outcome_names[outcome]
            info["is_success"] = outcome == Ending.WIN
            info["skipped_games"], info["skipped_wins"] = (
                (skipped, skipped_wins) if outcome else (0, 0)
            )
        if illegal:
            self._batch.warn_of_substitute()
        if self.render_mode == "human":
            self.render()
        return observations[0], reward, terminated, truncated, info
