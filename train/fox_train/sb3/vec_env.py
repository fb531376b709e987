"""The native Stable-Baselines3 `VecEnv`."""

import contextlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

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
from fox_train.evaluation.model_wrappers import vec_layers
from fox_train.sb3.infos import LazyInfos, Report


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
        #: As the last step wrote them, if it went through.
        self._masks: Masks | None = None
        self._infos_are_lazy = False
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
        batch, self._masks = self._batch, None
        observations, masks = batch.new_outputs()
        batch.seed(batch.all_rows, self._seeds)
        batch.reset(batch.all_rows, observations, masks)
        self._lengths[:] = 0
        self._reset_seeds()
        return observations

    def step_async(self, actions: np.ndarray[Any, Any]) -> None:
        self._actions = many_actions(actions, self.num_envs)

    def step_wait(self) -> VecEnvStepReturn:
        batch, results, self._masks = self._batch, self._batch.results, None
        observations, masks = batch.new_outputs()
        batch.step(batch.all_rows, self._actions, observations, masks)
        self._masks = masks
        self._lengths += 1
        dones = results["terminated"] | results["truncated"]
        ended = dones.nonzero()[0]
        report = Report(batch, ended, self._lengths[ended])
        self._lengths[ended] = 0
        if len(report.illegal_rows):
            batch.warn_of_substitute()
        infos: Any = LazyInfos(report) if self._infos_are_lazy else report.dicts()
        return observations, results["reward"].astype(np.float32), dones, infos

    def action_masks(self) -> Masks:
        return self._batch.legal_masks() if self._masks is None else self._masks.copy()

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


@contextlib.contextmanager
def with_lazy_infos(env: VecEnv) -> Iterator[None]:
    """If the games are a `FoxVecEnv`'s, its steps give `LazyInfos` meanwhile."""
    if not isinstance(games := env.unwrapped, FoxVecEnv):
        yield
        return
    before, games._infos_are_lazy = games._infos_are_lazy, True
    try:
        yield
    finally:
        games._infos_are_lazy = before


def mask_reader(env: VecEnv, use_masking: bool) -> Callable[[], Masks]:
    """SB3 asks for masks as a list of rows, and stacking those takes longer than a step."""
    shape = env.num_envs, spaces.flatdim(env.action_space)
    if not use_masking:
        return lambda: np.ones(shape, np.int8)
    *_, games = layers = list(vec_layers(env))
    unchanged = VecEnvWrapper.env_method, FoxVecEnv.env_method
    if isinstance(games, FoxVecEnv) and all(type(each).env_method in unchanged for each in layers):
        return lambda: games.action_masks().reshape(shape)
    return lambda: np.reshape(env.env_method("action_masks"), shape)
