"""MaskablePPO with sb3-contrib's own defaults, but for a `gamma` of 1, to compare ours with."""

from sb3_contrib import MaskablePPO

from fox_agents import Network
from fox_train import FoxVecEnv, to_network
from fox_train.learners.recipe import PlainRecipe
from fox_train.learners.sb3_learner import SB3Learner


class StockMaskablePPO(SB3Learner[PlainRecipe]):
    model: MaskablePPO

    def setup(self) -> None:
        env = FoxVecEnv(self.rules, self.recipe.envs, opponent=self.opponent)
        self.model = MaskablePPO(
            "MlpPolicy", env, n_steps=self.recipe.n_steps, gamma=1.0, seed=self.seed
        )

    def learn(self, done: int) -> dict[str, float]:
        assert isinstance(self.model.learning_rate, float)
        return self._learn(done, self.model.learning_rate)

    def agent(self) -> Network:
        return to_network(self.model, self.rules)
