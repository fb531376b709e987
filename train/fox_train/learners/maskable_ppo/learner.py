"""MaskablePPO, set up from a recipe."""

from typing import Any

from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.vec_env import VecEnv

from fox_agents import Network
from fox_envs import Policy
from fox_train.learners.maskable_ppo import BasePPORecipe, PPOAlgorithm, PPORecipe
from fox_train.learners.sb3_learner import RECENT_GAMES, SB3Learner, checked_device
from fox_train.sb3.conversion import load_layers, modules_of, network_of
from fox_train.sb3.draws import Draws
from fox_train.sb3.fast_ppo import FastMaskablePPO
from fox_train.sb3.lean_buffer import LeanBuffer
from fox_train.sb3.mlp_passes import ACTIVATIONS
from fox_train.sb3.vec_env import FoxVecEnv
from fox_train.sb3.wrappers import Remembering

_SHARED_KEYS = ["n_steps", "batch_size", "n_epochs", "learning_rate", "gamma", "gae_lambda"]
_SHARED_KEYS += ["clip_range", "ent_coef", "vf_coef", "max_grad_norm"]


def settings(recipe: BasePPORecipe) -> dict[str, Any]:
    """The arguments of MaskablePPO that a recipe sets, apart from the network."""
    shared = {name: getattr(recipe, name) for name in _SHARED_KEYS}
    return {**shared, "device": checked_device(recipe.device)}


def make_model(recipe: PPORecipe, env: VecEnv, seed: int) -> FastMaskablePPO:
    network = {"activation_fn": ACTIVATIONS[recipe.activation]}
    return seeded_model(recipe, env, seed, MaskableActorCriticPolicy, network)


def seeded_model(
    recipe: BasePPORecipe,
    env: VecEnv,
    seed: int,
    policy: type[MaskableActorCriticPolicy],
    network: dict[str, Any],
    **buffer: Any,
) -> FastMaskablePPO:
    env.seed(seed)
    with (draws := Draws(seed)):
        model = FastMaskablePPO(
            policy,
            env,
            stats_window_size=RECENT_GAMES,
            policy_kwargs={"net_arch": list(recipe.net_arch), **network},
            **buffer,
            **settings(recipe),
        )
    assert isinstance(model.rollout_buffer, LeanBuffer)
    model.rollout_buffer.generator = draws.numpy
    return model


class PPOLearner(PPOAlgorithm, SB3Learner[PPORecipe]):
    model: FastMaskablePPO

    def setup(self) -> None:
        recipe = self.recipe
        env = FoxVecEnv(self._task, recipe.envs, illegal="raise")
        self.model = make_model(recipe, Remembering(env) if recipe.memory else env, self.seed)

    def learn(self, done: int) -> dict[str, float]:
        return self._learn(done, self.recipe.learning_rate * self.recipe.share_left(done))

    def agent(self) -> Network:
        return network_of(self.model, self.rules, self.recipe.memory)

    def warm_start(self, agent: Policy) -> None:
        network, (policy, critic) = self._network_like_ours(agent), modules_of(self.model)
        load_layers(policy, network.policy_layers, network.name)
        if network.value_layers:
            load_layers(critic, network.value_layers, network.name)
