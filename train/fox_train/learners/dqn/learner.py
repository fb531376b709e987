"""SB3's DQN, with masks honoured in acting and in its targets.

The mask rides at the end of the observation, and a Q-network that is asked for its best action
looks only at the legal ones. So the stock update needs no change.
"""

from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3 import DQN
from stable_baselines3.common.buffers import ReplayBuffer
from stable_baselines3.common.type_aliases import ReplayBufferSamples
from stable_baselines3.dqn.policies import DQNPolicy, QNetwork

from fox_agents import Network
from fox_agents.trained.legal_actions import LegalActions
from fox_envs import FoxError, Policy
from fox_envs.arrays import Floats, Ints
from fox_train.learners.dqn import DQNAlgorithm, DQNRecipe
from fox_train.learners.sb3_learner import RECENT_GAMES, SB3Learner, checked_device
from fox_train.sb3.conversion import layers_of, load_layers
from fox_train.sb3.draws import Draws
from fox_train.sb3.infos import ReadsLazyInfos
from fox_train.sb3.legal_scores import as_array, score_legal
from fox_train.sb3.mlp_passes import ACTIVATIONS
from fox_train.sb3.vec_env import FoxVecEnv, with_lazy_infos
from fox_train.sb3.wrappers import ShowingMasks


class _MaskedQNetwork(QNetwork):
    def forward(self, obs: Any) -> torch.Tensor:
        """For the loss, which reads only the action that was taken."""
        values: torch.Tensor = self.q_net(obs[:, : self.features_dim])
        return values

    def best_legal(self, obs: torch.Tensor) -> tuple[Ints, Floats]:
        """The actions and their values."""
        *body, last = self.q_net
        assert isinstance(last, torch.nn.Linear)
        hidden = obs[:, : self.features_dim]
        with torch.no_grad():
            for layer in body:
                hidden = layer(hidden)
        legal = LegalActions(obs[:, self.features_dim :].cpu().numpy())
        return legal.best(score_legal(legal, *map(as_array, (hidden, last.weight, last.bias))))


class _TargetNetwork(_MaskedQNetwork):
    def forward(self, obs: Any) -> torch.Tensor:
        """One column, the best legal value, because the update takes each row's maximum."""
        return torch.as_tensor(self.best_legal(obs)[1], device=obs.device)[:, None]


class _Replay(ReplayBuffer):
    generator: np.random.RandomState

    def sample(self, batch_size: int, env: Any = None) -> ReplayBufferSamples:
        """By its own draws. A truncated game pays 0 and is over, so it ends like any other."""
        limits = self.size(), self.n_envs
        at = tuple(self.generator.randint(limit, size=batch_size) for limit in limits)
        steps = self.observations[at], self.actions[at], self.next_observations[at]
        endings = self.dones[at][:, None], self.rewards[at][:, None]
        return ReplayBufferSamples(*map(self.to_torch, (*steps, *endings)))

    def to_torch(self, array: Any, copy: bool = False) -> torch.Tensor:
        # A sample is a copy already.
        return super().to_torch(array, copy)


class _MaskedPolicy(DQNPolicy):
    def make_q_net(self) -> QNetwork:
        arguments = self._update_features_extractor(self.net_args, features_extractor=None)
        arguments["features_dim"] -= spaces.flatdim(self.action_space)
        # SB3 makes the learning network first.
        kind = _TargetNetwork if hasattr(self, "q_net") else _MaskedQNetwork
        return kind(**arguments).to(self.device)


class MaskedDQN(DQN, ReadsLazyInfos):
    """For an environment inside `ShowingMasks`."""

    q_net: _MaskedQNetwork
    replay_buffer: _Replay

    def _sample_action(self, *_: Any, **__: Any) -> tuple[Ints, Ints]:
        observations = np.asarray(self._last_obs)
        actions, _values = self.q_net.best_legal(torch.as_tensor(observations, device=self.device))
        generator = self.replay_buffer.generator
        exploring = generator.random(len(actions)) < self.exploration_rate
        masks = observations[exploring, -spaces.flatdim(self.action_space) :]
        actions[exploring] = (masks + generator.random(masks.shape)).argmax(axis=1)
        return actions, actions

    def _store_transition(self, replay_buffer: Any, actions: Any, *step: Any) -> None:
        """Without looking up final observations, which no target reads."""
        observations, *outcome = step
        replay_buffer.add(self._last_obs, observations, actions, *outcome)
        self._last_obs = observations


class DQNLearner(DQNAlgorithm, SB3Learner[DQNRecipe]):
    model: MaskedDQN

    def setup(self) -> None:
        recipe = self.recipe
        env = FoxVecEnv(self._task, recipe.envs, illegal="raise")
        env.seed(self.seed)
        self._env = ShowingMasks(env)
        with (draws := Draws(self.seed)):
            self.model = MaskedDQN(
                _MaskedPolicy,
                self._env,
                buffer_size=recipe.buffer_size,
                learning_starts=0,
                batch_size=recipe.batch_size,
                gamma=recipe.gamma,
                gradient_steps=1,
                train_freq=1,
                target_update_interval=recipe.target_update_interval,
                replay_buffer_class=_Replay,
                replay_buffer_kwargs={"handle_timeout_termination": False},
                stats_window_size=RECENT_GAMES,
                policy_kwargs={
                    "net_arch": list(recipe.net_arch),
                    "activation_fn": ACTIVATIONS[recipe.activation],
                    "optimizer_kwargs": {"fused": True},
                },
                device=checked_device(recipe.device),
            )
        self.model.replay_buffer.generator = draws.numpy

    def learn(self, done: int) -> dict[str, float]:
        exploration = self.model.exploration_rate = self.recipe.exploration_after(done)
        self.model.exploration_schedule = lambda _: exploration
        with with_lazy_infos(self._env):
            return self._learn(done, self.recipe.learning_rate * self.recipe.share_left(done))

    def agent(self) -> Network:
        layers, recipe = layers_of(self.model.q_net.q_net), self.recipe
        return Network(
            self.rules, layers, [], recipe.activation, q_values=True, discount=recipe.gamma
        )

    def warm_start(self, agent: Policy) -> None:
        if (network := self._network_like_ours(agent)).value_layers:
            raise FoxError(
                f"{agent.name} gives chances of actions, and dqn starts from their values"
            )
        for each in (self.model.q_net, self.model.q_net_target):
            load_layers(each.q_net, network.policy_layers, network.name)
