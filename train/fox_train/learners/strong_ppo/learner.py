"""MaskablePPO with one network for all moves, which it knows by their features."""

import numpy as np
from sb3_contrib import MaskablePPO

from fox_agents.trained.move_scorer import MoveScorer, move_features
from fox_agents.trained.tensors import Tensors
from fox_envs import FoxError, Policy
from fox_train.learners.maskable_ppo.learner import seeded_model
from fox_train.learners.sb3_learner import SB3Learner
from fox_train.learners.strong_ppo import StrongPPOAlgorithm, StrongPPORecipe
from fox_train.learners.strong_ppo.scoring_network import ScoringNetwork
from fox_train.learners.strong_ppo.scoring_policy import ScoringBuffer, ScoringPolicy
from fox_train.sb3.vec_env import FoxVecEnv
from fox_train.sb3.wrappers import Remembering


class StrongPPOLearner(StrongPPOAlgorithm, SB3Learner[StrongPPORecipe]):
    model: MaskablePPO

    def setup(self) -> None:
        recipe, rng = self.recipe, np.random.default_rng(self.seed)
        env = FoxVecEnv(self._task, recipe.envs, illegal="raise")
        features = move_features(self.rules)
        self._network = ScoringNetwork(features, recipe, rng)
        self.model = seeded_model(
            recipe.model_copy(update={"device": "cpu"}),
            Remembering(env) if features.needs_memory else env,
            self.seed,
            ScoringPolicy,
            {"network": self._network},
            rollout_buffer_class=ScoringBuffer,
            rollout_buffer_kwargs={"luck_share": recipe.luck_share},
        )

    def learn(self, done: int) -> dict[str, float]:
        left = self.recipe.share_left(done)
        self.model.ent_coef = self.recipe.ent_coef * left**self.recipe.ent_power
        return self._learn(done, self.recipe.learning_rate * left)

    def agent(self) -> MoveScorer:
        agent = MoveScorer(self.rules, self._network.layers())
        agent.discount = self.recipe.gamma
        return agent

    def state(self) -> Tensors:
        return self._network.state()

    def restore(self, state: Tensors) -> None:
        self._network.restore(state)

    def warm_start(self, agent: Policy) -> None:
        if not isinstance(agent, MoveScorer):
            raise FoxError(f"strong-ppo starts from an agent of its own, not from {agent.name}")
        widths = [len(layer.bias) for layer in agent.layers[:-1]]
        if widths != list(self.recipe.net_arch):
            raise FoxError(f"to start from {agent.name}, set net_arch: {widths}")
        self._network.load(agent.layers)
