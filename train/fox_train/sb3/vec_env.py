"""The native Stable-Baselines3 `VecEnv`."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from fox_envs import FoxError
from fox_envs.adapters.arguments import chosen_rules
from fox_envs.adapters.rendering import Renderer, frame_of, render_metadata
from fox_envs.arrays import Masks, Observations
from fox_envs.engine.actions import many_actions
from fox_envs.engine.chance import spread
from fox_envs.engine.plan import AfterEnd
from fox_envs.playing.batch import Batch, IllegalMode
from fox_envs.task import TaskLike, make_task
from fox_train.evaluation.entrants import Entrant, loaded


class FoxVecEnv(VecEnv):
    """Many games in one compiled call a step, for MaskablePPO with no wrapper.

    It takes the Gymnasium environment's arguments but `numeric_infos`, and any agent as `opponent`
    or `partner`.
    """

    def __init__(
        self,
        rules: TaskLike | None = None,
        num_envs: int = 512,
        *,
        opponent: Entrant | None = None,
        partner: Entrant | Sequence[Entrant] | None = None,
        seat: int | None = None,
        illegal: IllegalMode = "substitute",
        threads: int | None = None,
        render_mode: str | None = None,
        **overrides: Any,
    ) -> None:
        task = make_task(rules, opponent, partner, loaded, **overrides)
        self.rules, game = task.rule_sets.for_users(), task.game
        self.render_mode, self._renderer = render_mode, Renderer(render_mode)
        self._batch = Batch.of_environment(
            task, num_envs, seat, illegal=illegal, after_end=AfterEnd.DEAL_AT_ONCE, threads=threads
        )
        self._lengths = np.zeros(self._batch.size, np.int64)
        super().__init__(self._batch.size, game.layout.space(), spaces.Discrete(game.action_count))
        self.metadata["render_fps"] = render_metadata()["render_fps"]

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        """Seed the next reset."""
        self._seeds = [*spread(seed, self.num_envs)]
        return self._seeds

    def set_options(self, options: list[dict[str, Any]] | dict[str, Any] | None = None) -> None:
        """For all the games, or a list with each one's. It holds from each game's next deal."""
        each = options if isinstance(options, list) else [options] * self.num_envs
        if len(each) != self.num_envs:
            raise FoxError(f"expected options for {self.num_envs} games, not {len(each)}")
        sharing: dict[int, list[int]] = defaultdict(list)
        for row, own in enumerate(each):
            sharing[id(own)].append(row)
        for rows in sharing.values():
            self._batch.row_rules.choose(np.array(rows), chosen_rules(each[rows[0]]))

    def reset(self) -> Observations:
        batch = self._batch
        observations, masks = batch.new_outputs()
        batch.seed(batch.all_rows, self._seeds)
        batch.reset(batch.all_rows, observations, masks)
        self._lengths[:] = 0
        self._reset_seeds()
        return observations

    def step_async(self, actions: np.ndarray[Any, Any]) -> None:
        self._actions = many_actions(actions, self.num_envs)

    def step_wait(self) -> VecEnvStepReturn:
        batch, results = self._batch, self._batch.results
        observations, masks = batch.new_outputs()
        batch.step(batch.all_rows, self._actions, observations, masks)
        self._lengths += 1
        infos: list[dict[str, Any]] = [
            {"TimeLimit.truncated": False, "illegal_action": illegal}
            for illegal in results["illegal"].tolist()
        ]
        if results["illegal"].any():
            batch.warn_of_substitute()
        dones = results["terminated"] | results["truncated"]
        self._describe_endings(np.flatnonzero(dones), infos)
        return observations, results["reward"].astype(np.float32), dones, infos

    def action_masks(self) -> Masks:
        return self._batch.legal_masks()

    def get_images(self) -> Sequence[Any]:
        return [frame_of(self._batch.state(row)) for row in range(self.num_envs)]

    def close(self) -> None:
        self._renderer.close()

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self, attr_name)] * len(self._rows(indices))

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        if len(set(self._rows(indices))) != self.num_envs:
            raise FoxError("the games of a FoxVecEnv share their attributes; set one for all")
        setattr(self, attr_name, value)

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        rows = self._rows(indices)
        if method_name == "action_masks":
            return list(self.action_masks() if indices is None else self.action_masks()[rows])
        if method_name == "get_state":
            return [self._batch.state(row) for row in rows]
        if method_name == "render":
            return list(self._renderer([self._batch.state(row) for row in rows], self.metadata))
        raise AttributeError(
            f"each game offers action_masks, get_state and render, not {method_name!r}"
        )

    def env_is_wrapped(
        self,
        wrapper_class: type[gymnasium.Wrapper[Any, Any, Any, Any]],
        indices: VecEnvIndices = None,
    ) -> list[bool]:
        return [False] * len(self._rows(indices))

    def _rows(self, indices: VecEnvIndices) -> list[int]:
        return list(self._get_indices(indices))

    def _describe_endings(self, rows: np.ndarray[Any, Any], infos: list[dict[str, Any]]) -> None:
        batch = self._batch
        fields = ["reward", "truncated", "outcome", "skipped_games", "skipped_wins"]
        endings = batch.results.take(rows)[fields].tolist()
        for row, (reward, truncated, code, skipped, skipped_wins), length, observation in zip(
            rows.tolist(),
            endings,
            self._lengths[rows].tolist(),
            batch.final_observations[rows],
            strict=True,
        ):
            outcome = batch.game.ending_names[code]
            infos[row] |= {
                "terminal_observation": observation,
                "TimeLimit.truncated": truncated,
                "outcome": outcome,
                "is_success": outcome == "win",
                "skipped_games": skipped,
                "skipped_wins": skipped_wins,
                "episode": {"r": reward, "l": length},
            }
        if batch.row_rules.is_list:
            positions = batch.row_rules.positions(of_last_games=True)
            for row in rows.tolist():
                infos[row]["rule_set"] = int(positions[row])
        self._lengths[rows] = 0
