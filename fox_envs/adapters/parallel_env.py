"""The PettingZoo environment in which all players are asked at once."""

from collections.abc import Mapping
from typing import Any

from gymnasium import spaces
from gymnasium.error import ResetNeeded
from pettingzoo import ParallelEnv

from fox_envs.adapters.aec_env import FoxAECEnv
from fox_envs.adapters.arguments import checked_limit, chosen_rules
from fox_envs.arrays import Observations
from fox_envs.errors import IllegalActionError
from fox_envs.rule_sets import RuleSetsLike
from fox_envs.state import State

ByAgent = dict[str, Any]


class FoxParallelEnv(ParallelEnv):  # type: ignore[misc]
    """Only the action of `info["active_agent"]` counts. Takes the arguments of `FoxAECEnv`.

    A waiting player's mask allows action 0 alone, because trainers cannot sample from an empty one.
    Here a cycle of `max_cycles` is one step, as in every parallel environment.
    """

    def __init__(
        self,
        rules: RuleSetsLike | None = None,
        *,
        max_cycles: int | None = None,
        numeric_infos: bool = False,
        **arguments: Any,
    ) -> None:
        self._turns = turns = FoxAECEnv(rules, numeric_infos=numeric_infos, **arguments)
        self._step_limit, self._steps = checked_limit("max_cycles", max_cycles), 0
        self._numeric_infos = numeric_infos
        self.outcome_names = turns.outcome_names
        self.rules = turns.rules
        self.metadata = turns.metadata
        self.render_mode = turns.render_mode
        self.possible_agents = turns.possible_agents
        self.observation_spaces = turns.observation_spaces
        self.action_spaces = turns.action_spaces
        self.state_space = turns.state_space
        self.agents: list[str] = []

    def observation_space(self, agent: str) -> spaces.Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[ByAgent, ByAgent]:
        self._turns.reset(seed, {"rules": chosen_rules(options)})
        return self._start()

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        if not self.agents:
            raise ResetNeeded("no game is in progress; call reset()")
        turns = self._turns
        mover = turns.agent_selection
        if mover not in actions:
            raise IllegalActionError(f"there is no action for {mover}, who is to move")
        turns.step(actions[mover])
        self._steps += 1
        if self._steps == self._step_limit and not turns.terminations[mover]:
            turns.truncate()
        if turns.terminations[mover] or turns.truncations[mover]:
            self.agents = []
        return (
            self._observations(),
            dict(turns.rewards),
            dict(turns.terminations),
            dict(turns.truncations),
            self._infos(mover),
        )

    def state(self) -> Observations:
        return self._turns.state()

    def get_state(self) -> State:
        return self._turns.get_state()

    def set_state(self, state: State) -> tuple[ByAgent, ByAgent]:
        """Go on from `state`, where a player is to move. Returns what `reset` does."""
        self._turns.set_state(state)
        return self._start()

    def render(self) -> Any:
        return self._turns.render()

    def close(self) -> None:
        self._turns.close()

    def _start(self) -> tuple[ByAgent, ByAgent]:
        self.agents, self._steps = list(self.possible_agents), 0
        return self._observations(), self._infos(mover=None)

    def _observations(self) -> ByAgent:
        observations = {agent: self._turns.observe(agent) for agent in self.possible_agents}
        for agent in self.agents:
            if agent != self._turns.agent_selection:
                observations[agent]["action_mask"][0] = 1
        return observations

    def _infos(self, mover: str | None) -> ByAgent:
        active: str | int | None = self._turns.agent_selection if self.agents else None
        if self._numeric_infos:
            active = self.possible_agents.index(self._turns.agent_selection) if self.agents else -1
        return {
            agent: info
            | {"active_agent": active, "illegal_action": agent == mover and info["illegal_action"]}
            for agent, info in self._turns.infos.items()
        }
