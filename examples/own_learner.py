"""A linear actor-critic as a `Learner`, in NumPy alone. From this folder:

fox train fleeting-foxes-mini --algorithm own_learner:ActorCritic
fox sweep standard-short --algorithm own_learner:ActorCritic
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from fox_agents import Network
from fox_train import Learner, Recipe

Array = NDArray[Any]


class Settings(Recipe):
    """Keys of its own, beside `steps`, `envs`, `seed` and the others that every recipe has."""

    actor_rate: float = Field(1.0, gt=0)
    critic_rate: float = Field(0.05, gt=0)


class ActorCritic(Learner[Settings]):
    recipe_type = Settings
    track = "observations"

    def setup(self) -> None:
        self.envs, self.rng = self.make_envs(), np.random.default_rng(self.seed)
        self.observations, infos = self.envs.reset(seed=self.seed)
        self.masks = infos["action_mask"]
        self.actor = np.zeros((self.observations.shape[1], self.masks.shape[1]))
        self.critic = np.zeros(self.observations.shape[1])

    def learn(self, done: int) -> dict[str, float]:
        pace = self.recipe.share_left(done) / self.recipe.envs
        for _ in range(self.recipe.n_steps):
            seen = self.observations
            logits = np.where(self.masks, seen @ self.actor, -np.inf)
            chances = np.exp(logits - logits.max(axis=1, keepdims=True))
            chances /= chances.sum(axis=1, keepdims=True)
            actions = (logits + self.rng.gumbel(size=logits.shape)).argmax(axis=1)

            self.observations, rewards, terminated, truncated, infos = self.envs.step(actions)
            self.masks = infos["action_mask"]
            later = np.where(terminated | truncated, rewards, self.observations @ self.critic)
            surprise = later - seen @ self.critic

            slopes = np.eye(chances.shape[1])[actions] - chances
            self.actor += pace * self.recipe.actor_rate * seen.T @ (surprise[:, None] * slopes)
            self.critic += pace * self.recipe.critic_rate * seen.T @ surprise
        return {"train/surprise": float(np.abs(surprise).mean())}

    def agent(self) -> Network:
        return Network(self.rules, [(self.actor.T, np.zeros(self.actor.shape[1]))], [], "relu")

    def state(self) -> dict[str, Array]:
        return {"actor": self.actor, "critic": self.critic}

    def restore(self, state: dict[str, Array]) -> None:
        self.actor, self.critic = state["actor"], state["critic"]
