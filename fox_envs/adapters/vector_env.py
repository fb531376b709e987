"""The native Gymnasium vector environment."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from fox_envs.adapters.arguments import checked_limit, chosen_rules, seeds_of
from fox_envs.adapters.gymnasium_base import GymnasiumBase
from fox_envs.adapters.rendering import Renderer, render_metadata
from fox_envs.arrays import Bools, Floats, Ints, Masks, Observations, Records
from fox_envs.engine.actions import many_actions
from fox_envs.engine.chance import spread
from fox_envs.engine.compiler import kernel
from fox_envs.engine.plan import AfterEnd, Stage
from fox_envs.engine.records import Ending
from fox_envs.errors import FoxError
from fox_envs.playing.batch import Batch, IllegalMode
from fox_envs.policy import PolicyLike
from fox_envs.settings.validation import checked_flag, checked_number
from fox_envs.state import State
from fox_envs.states import States
from fox_envs.task import PartnersLike, TaskLike, make_task

_AFTER_END = {
    AutoresetMode.NEXT_STEP: AfterEnd.DEAL_NEXT_STEP,
    AutoresetMode.SAME_STEP: AfterEnd.DEAL_AT_ONCE,
    AutoresetMode.DISABLED: AfterEnd.WAIT,
}


class FoxVectorEnv(GymnasiumBase, VectorEnv):
    """Equal, step for step, to a `SyncVectorEnv` of `FoxEnv`s given the same list of seeds.

    With `copy=False`, each step writes its observations and masks over the last ones. A large
    batch uses up to `threads` threads, by default one a core; the results do not depend on it.
    `max_episode_steps` acts as a `TimeLimit` on each game. There is no checker to disable.
    """

    def __init__(
        self,
        num_envs: int = 1,
        rules: TaskLike | None = None,
        *,
        opponent: PolicyLike | None = None,
        partner: PartnersLike | None = None,
        seat: int | None = None,
        illegal: IllegalMode = "substitute",
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        copy: bool = True,
        threads: int | None = None,
        max_episode_steps: int | None = None,
        disable_env_checker: bool | None = None,
        numeric_infos: bool = False,
        render_mode: str | None = None,
        **overrides: Any,
    ) -> None:
        self.task = make_task(rules, opponent, partner, **overrides)
        self.rules, game = self.task.rule_sets.for_users(), self.task.game
        try:
            self.autoreset_mode = AutoresetMode(autoreset_mode)
        except ValueError:
            modes = ", ".join(mode.value for mode in AutoresetMode)
            raise FoxError(f"autoreset_mode is one of {modes}, not {autoreset_mode!r}") from None
        after_end = _AFTER_END[self.autoreset_mode]
        self._batch = Batch.of_environment(
            self.task, num_envs, seat, illegal=illegal, after_end=after_end, threads=threads
        )
        self._shared_outputs = None if checked_flag("copy", copy) else self._batch.new_outputs()
        self._step_limit = checked_limit("max_episode_steps", max_episode_steps)
        self._steps = np.zeros(self._batch.size, np.int64)
        self._numeric_infos = checked_flag("numeric_infos", numeric_infos)
        self.outcome_names = tuple(game.ending_names)
        self._outcome_names = np.array(game.ending_names, dtype=object)
        self.num_envs = self._batch.size
        self.metadata = {**render_metadata(), "autoreset_mode": self.autoreset_mode}
        self.render_mode, self._renderer = render_mode, Renderer(render_mode)
        self.single_observation_space = game.layout.space()
        self.single_action_space = spaces.Discrete(game.action_count)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Observations, dict[str, Any]]:
        batch = self._batch
        chosen = self._reset_mask(options if isinstance(options, Mapping) else {})
        rows = np.flatnonzero(chosen)
        seeds = seeds_of(seed, self.num_envs)
        observations, masks = self._shared_outputs or batch.new_outputs()
        batch.observe(np.flatnonzero(~chosen), observations, masks)
        batch.row_rules.choose(rows, chosen_rules(options, "reset_mask"))
        self._seed_games(rows, [seeds[row] for row in rows.tolist()])
        is_one = seed is not None and np.array(seed, object).ndim == 0
        super().reset(seed=checked_number("seed", seed, lowest=0) if is_one else seeds[rows[0]])
        batch.reset(rows, observations, masks)
        self._steps[rows] = 0
        masks[~chosen] = 0
        nowhere, no_outcomes = np.zeros_like(chosen), np.zeros(self.num_envs, np.int8)
        infos = _infos(chosen, masks, np.where(chosen, batch.results["seat"], 0), nowhere.copy())
        infos |= self._rule_set_infos(chosen)
        if self._numeric_infos:
            infos |= self._ending_infos(chosen, no_outcomes)
            if self.autoreset_mode == AutoresetMode.SAME_STEP:
                infos |= self._final_infos(nowhere, nowhere, observations, masks)
        self._show()
        return observations, infos

    def step(self, actions: Any) -> tuple[Observations, Floats, Bools, Bools, dict[str, Any]]:
        batch, results = self._batch, self._batch.results
        observations, masks = self._shared_outputs or batch.new_outputs()
        actions = many_actions(actions, self.num_envs)
        if self._has_new_generator:
            self._follow_generator()
        playing = None if self._step_limit is None else self.in_progress
        batch.step(batch.all_rows, actions, observations, masks)
        size = self.num_envs
        rewards, seats, outcomes = np.empty(size), np.empty(size, np.int64), np.empty(size, np.int8)
        terminated, truncated, illegal = (np.empty(size, np.bool_) for _ in range(3))
        unpack = batch.on_threads(_unpack.direct(type(batch.game)))
        if unpack(results, rewards, seats, outcomes, terminated, truncated, illegal):
            batch.warn_of_substitute()

        ended, cut = terminated | truncated, None
        if playing is not None:
            truncated |= self._count_steps(playing, ended)
            cut = truncated & ~ended
            batch.give_up(np.flatnonzero(cut))
        everywhere, endings = np.ones(self.num_envs, np.bool_), {}
        if self.autoreset_mode == AutoresetMode.SAME_STEP:
            done = ended if cut is None else ended | cut
            if self._numeric_infos or done.any():
                endings = self._final_infos(done, ended, observations, masks)
                illegal &= ~done
            if cut is not None and cut.any():
                batch.reset(np.flatnonzero(cut), observations, masks)
                seats[cut] = results["seat"][cut]
            if self._numeric_infos:
                endings |= self._ending_infos(everywhere, np.zeros(self.num_envs, np.int8))
        elif self._numeric_infos or ended.any():
            endings = self._ending_infos(everywhere, outcomes)
        infos = (
            _infos(everywhere, masks, seats, illegal) | self._rule_set_infos(everywhere) | endings
        )
        self._show()
        return observations, rewards, terminated, truncated, infos

    @property
    def in_progress(self) -> Bools:
        """The games whose next step plays its action, and is no reset."""
        return self._batch.slots["stage"] > Stage.TO_DEAL.value

    def action_masks(self) -> Masks:
        return self._batch.legal_masks()

    def get_state(self, index: int) -> State:
        """A copy of one game's public state."""
        return self._batch.state(checked_number("index", index, 0, self.num_envs - 1))

    def get_states(self) -> States:
        return self._batch.all_states()

    def states_by_rules(self) -> Iterator[tuple[Ints | slice, States]]:
        """For `AddActionValues`: each rule set's games, by index, and their states."""
        return self._batch.states_by_rules()

    def set_state(self, index: int, state: State) -> Observations:
        """Go on from `state` in one game, as the player to move, and return the observation."""
        self._batch.put_state(checked_number("index", index, 0, self.num_envs - 1), state)
        return self.get_state(index).observation()

    def render(self) -> tuple[Any, ...]:
        return tuple(
            self._renderer([self.get_state(row) for row in range(self.num_envs)], self.metadata)
        )

    def close_extras(self, **_: Any) -> None:
        # Gymnasium 1.2 also closes an environment whose arguments were refused.
        if hasattr(self, "_renderer"):
            self._renderer.close()

    def _own_seeds(self) -> Sequence[int]:
        return spread(self.np_random_seed, self.num_envs)

    def _show(self) -> None:
        if self.render_mode == "human":
            self.render()

    def _reset_mask(self, options: Mapping[str, Any]) -> Bools:
        chosen = np.asarray(options.get("reset_mask", np.ones(self.num_envs, np.bool_)))
        if chosen.dtype != np.bool_ or chosen.shape != (self.num_envs,) or not chosen.any():
            raise FoxError(f"reset_mask should be {self.num_envs} booleans, at least one true")
        return chosen

    def _count_steps(self, playing: Bools, ended: Bools) -> Bools:
        """Where the limit is reached. As in `TimeLimit`, that may be a game's last step anyway."""
        assert self._step_limit is not None
        self._steps += playing
        reached = self._steps >= self._step_limit
        self._steps[reached | ended] = 0
        return reached

    def _rule_set_infos(self, present: Bools, dealt_again: Bools | None = None) -> dict[str, Any]:
        rules = self._batch.row_rules
        if not rules.is_list:
            return {}
        positions = rules.positions()
        if dealt_again is not None:
            positions = np.where(dealt_again, rules.positions(of_last_games=True), positions)
        return _with_presence(present, rule_set=positions * present)

    def _ending_infos(self, present: Bools, outcomes: Ints) -> dict[str, Any]:
        """Numbers for the games that are `present`, or else names for those that have ended."""
        ended = outcomes != Ending.NOT_YET.value
        rows = ended.nonzero()[0]
        games, wins = np.zeros(self.num_envs, int), np.zeros(self.num_envs, int)
        _unpack_skipped.direct(type(self._batch.game))(self._batch.results, rows, games, wins)
        is_success = outcomes == Ending.WIN.value
        infos = {"is_success": is_success, "skipped_games": games, "skipped_wins": wins}
        if self._numeric_infos:
            return _with_presence(present, outcome=outcomes.astype(int), **infos)
        names = np.empty(self.num_envs, dtype=object)
        names[rows] = self._outcome_names.take(outcomes.take(rows))
        return _with_presence(ended, outcome=names, **infos)

    def _final_infos(
        self, done: Bools, ended: Bools, observations: Observations, masks: Masks
    ) -> dict[str, Any]:
        """The games that have `ended` are dealt again already. The others `done` are still here."""
        batch, results = self._batch, self._batch.results
        last_masks = np.zeros(masks.shape, np.int8)
        seats = np.where(ended, results["final_seat"], 0)
        if self._step_limit is not None:
            cut = done & ~ended
            batch.final_observations[cut] = observations[cut]
            last_masks[cut], seats[cut] = masks[cut], results["seat"][cut]
        final_info = _infos(done, last_masks, seats, results["illegal"] & done)
        final_info |= self._rule_set_infos(done, dealt_again=ended)
        if self._numeric_infos or ended.any():
            final_info |= self._ending_infos(done, results["outcome"] * ended)

        rows = np.flatnonzero(done)
        if self._numeric_infos:
            final_obs = np.zeros_like(observations)
            final_obs[rows] = batch.final_observations[rows]
        else:
            final_obs = np.empty(self.num_envs, dtype=object)
            final_obs[rows] = np.fromiter(batch.final_observations[rows], object, len(rows))
        return _with_presence(done, final_obs=final_obs, final_info=final_info)


def _infos(present: Bools, masks: Masks, seats: Ints, illegal: Bools) -> dict[str, Any]:
    return _with_presence(
        present, action_mask=masks, seat=seats.astype(int, copy=False), illegal_action=illegal
    )


def _with_presence(present: Bools, **infos: Any) -> dict[str, Any]:
    """Add Gymnasium's `_key` masks, which say which environments have each key."""
    return infos | {f"_{key}": present.copy() for key in infos}


@kernel
def _unpack(
    results: Records,
    rewards: Floats,
    seats: Ints,
    outcomes: Ints,
    terminated: Bools,
    truncated: Bools,
    illegal: Bools,
) -> bool:
    """Returns whether any action was illegal."""
    any_illegal = False
    for row in range(len(results)):
        result = results[row]
        rewards[row], seats[row], outcomes[row] = result.reward, result.seat, result.outcome
        terminated[row], truncated[row] = result.terminated, result.truncated
        illegal[row] = result.illegal
        any_illegal |= result.illegal
    return any_illegal


@kernel
def _unpack_skipped(results: Records, rows: Ints, games: Ints, wins: Ints) -> None:
    for row in rows:
        games[row], wins[row] = results[row].skipped_games, results[row].skipped_wins
