"""The PettingZoo environment in which players take turns."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from pettingzoo import AECEnv

from fox_envs.adapters.arguments import checked_limit, chosen_rules
from fox_envs.adapters.rendering import Renderer, render_metadata
from fox_envs.arrays import Observations
from fox_envs.engine.actions import one_action
from fox_envs.engine.layout import Layout
from fox_envs.engine.records import first_record
from fox_envs.playing.batch import Batch, IllegalMode
from fox_envs.rule_lists import load_rule_sets
from fox_envs.rule_sets import RuleSetsLike
from fox_envs.settings.validation import checked_flag, checked_number
from fox_envs.state import State, view_of
from fox_envs.task import Task


class FoxAECEnv(AECEnv):  # type: ignore[misc]
    """Agents are `player_0`, `player_1`... in turn order. One may act several times running.

    `max_cycles` truncates a game once every player has had that many turns.
    """

    agent_selection: str

    def __init__(
        self,
        rules: RuleSetsLike | None = None,
        *,
        illegal: IllegalMode = "substitute",
        max_cycles: int | None = None,
        numeric_infos: bool = False,
        render_mode: str | None = None,
        **overrides: Any,
    ) -> None:
        super().__init__()
        task = Task[Any](load_rule_sets(rules, **overrides))
        self.rules = task.rule_sets.for_users()
        game = task.game
        name = f"{game.rules.game.replace('-', '_')}_v{game.version}"
        self.metadata = {**render_metadata(), "name": name, "is_parallelizable": False}
        self.render_mode, self._renderer = render_mode, Renderer(render_mode)
        self.possible_agents = [f"player_{seat}" for seat in range(game.rules.players)]
        self.agents: list[str] = []
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=game.layout.space(),
                action_mask=spaces.Box(0, 1, (game.action_count,), np.int8),
            )
            for agent in self.possible_agents
        }
        self.action_spaces = {
            agent: spaces.Discrete(game.action_count) for agent in self.possible_agents
        }
        self.state_space = Layout([*game.layout.fields, *game.recall_fields()]).space()
        self._seats = {agent: seat for seat, agent in enumerate(self.possible_agents)}
        self._batch = Batch(task, 1, illegal=illegal, seats_apart=True)
        self._outputs = self._batch.new_outputs()
        self._action = np.zeros(1, np.int64)
        self._was_reset = False
        cycles = checked_limit("max_cycles", max_cycles)
        self._turn_limit = None if cycles is None else cycles * game.rules.players
        self._numeric_infos = checked_flag("numeric_infos", numeric_infos)
        self.outcome_names = tuple(game.ending_names)

    def observation_space(self, agent: str) -> spaces.Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        batch = self._batch
        seed = None if seed is None else checked_number("seed", seed, lowest=0)
        batch.row_rules.choose(batch.all_rows, chosen_rules(options))
        batch.seed(batch.all_rows, [seed])
        batch.reset(batch.all_rows, *self._outputs)
        self._was_reset = True
        self._seat_everyone()

    def agent_iter(self, max_iter: int = 2**63) -> Iterable[str]:
        if not self._was_reset:
            raise ResetNeeded("call reset() first")
        agents: Iterable[str] = super().agent_iter(max_iter)
        return agents

    def last(self, observe: bool = True) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if not self.agents:
            raise ResetNeeded("no game is in progress; call reset()")
        last: tuple[Any, float, bool, bool, dict[str, Any]] = super().last(observe)
        return last

    def step(self, action: Any) -> None:
        if not self.agents:
            raise ResetNeeded("no game is in progress; call reset()")
        agent, batch = self.agent_selection, self._batch
        if self.terminations[agent] or self.truncations[agent]:
            self._was_dead_step(action)
            return
        self._action[0] = one_action(action)
        batch.step(batch.all_rows, self._action, *self._outputs)
        _, _, _, illegal, outcome, seat, *_ = batch.results.item()
        self.infos[agent] = self._info(illegal)
        self.agent_selection = self.possible_agents[seat]
        if outcome:
            self._pay_everyone()
        elif self._turn_limit is not None and batch.states["turns"].item() >= self._turn_limit:
            self.truncate()
        if illegal:
            batch.warn_of_substitute()
        if self.render_mode == "human":
            self.render()

    def observe(self, agent: str) -> dict[str, Any]:
        """Any seat's view. The mask of a seat that is not to move is all zeros."""
        if not self._was_reset:
            raise ResetNeeded("call reset() first")
        game = self._batch.row_rules.game_of(0)
        observation, mask = view_of(game, self._batch.states, self._seats[agent])
        return {"observation": observation, "action_mask": mask}

    def state(self) -> Observations:
        """Seat 0's observation, followed by anything that the players were left to remember."""
        state = self.get_state()
        return np.concatenate([state.observation(0), state.game.recall(first_record(state.record))])

    def get_state(self) -> State:
        """A copy of the public state, to search from or to save."""
        return self._batch.state(0)

    def set_state(self, state: State) -> None:
        """Go on from `state`, where a player is to move."""
        self._batch.put_state(0, state)
        self._seat_everyone()

    def truncate(self) -> None:
        """End the game for everyone as `max_turns` would, and leave its position as it is."""
        for agent in self.agents:
            self._end_for(agent, "truncation", 0.0)

    def render(self) -> Any:
        return self._renderer([self.get_state()], self.metadata)[0]

    def close(self) -> None:
        self._renderer.close()

    def _seat_everyone(self) -> None:
        self.agents = list(self.possible_agents)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, dict[str, Any]] = {agent: self._info(False) for agent in self.agents}
        self.agent_selection = self.agents[self._batch.states["player"].item()]
        self._skip_agent_selection = None
        if self.render_mode == "human":
            self.render()

    def _pay_everyone(self) -> None:
        state = self.get_state()
        for seat, (agent, reward) in enumerate(zip(self.agents, state.rewards(), strict=True)):
            self._end_for(agent, state.outcome(seat), reward)

    def _end_for(self, agent: str, outcome: str | None, reward: float) -> None:
        self.rewards[agent] = self._cumulative_rewards[agent] = reward
        self.truncations[agent] = outcome == "truncation"
        self.terminations[agent] = outcome != "truncation"
        self.infos[agent] = self._info(self.infos[agent]["illegal_action"], outcome)

    def _info(self, illegal: bool, outcome: str | None = None) -> dict[str, Any]:
        info: dict[str, Any] = {"illegal_action": illegal}
        if self._batch.row_rules.is_list:
            info["rule_set"] = self._batch.row_rules.positions().item()
        if outcome or self._numeric_infos:
            info["outcome"] = self.outcome_names.index(outcome) if self._numeric_infos else outcome
            info["is_success"] = outcome == "win"
        return info
