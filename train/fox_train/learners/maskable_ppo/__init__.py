"""`maskable-ppo`: its recipe, and what it needs."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from fox_agents import Network
from fox_envs.errors import SettingError
from fox_envs.rule_sets import RuleSets
from fox_envs.settings.validation import Whole
from fox_train.learners.algorithm import BuiltIn
from fox_train.learners.footprint import FLOAT, Footprint
from fox_train.learners.recipe import (
    GAMMA,
    RATE,
    ActivationName,
    Count,
    Positive,
    Recipe,
    Share,
    Widths,
)


class BasePPORecipe(Recipe):
    batch_size: Annotated[Whole, Field(ge=2)] = Field(2048, description="Steps in one update")
    n_epochs: Count = Field(2, description="Passes over each rollout")
    learning_rate: Positive = Field(2e-3, description=RATE)
    gamma: Share = Field(1.0, description=GAMMA)
    gae_lambda: Share = Field(0.8, description="Lower values trust the critic more than the dice")
    clip_range: Positive = Field(0.2, description="PPO's limit on a change of policy")
    ent_coef: Annotated[float, Field(ge=0)] = Field(0.005, description="Weight of the entropy")
    vf_coef: Annotated[float, Field(ge=0)] = Field(0.5, description="Weight of the value loss")
    max_grad_norm: Positive = Field(0.5, description="Limit on the gradient's length")
    net_arch: Widths = Field(
        (64, 64), max_length=16, description="Hidden layers of the policy, and of the critic"
    )

    @model_validator(mode="after")
    def _check_batches(self) -> Self:
        if self.rollout % self.batch_size:
            raise SettingError(
                f"batch_size {self.batch_size} should divide envs × n_steps, {self.rollout}",
                "batch_size",
                together_with=["envs", "n_steps"],
            )
        return self


class PPORecipe(BasePPORecipe):
    algorithm: Literal["maskable-ppo"] = "maskable-ppo"
    activation: ActivationName = Field("relu", description="`relu` or `tanh`")
    memory: bool = Field(
        False, description="Also see each value's highest so far; on where the rules hide the past"
    )


class PPOAlgorithm(BuiltIn[PPORecipe]):
    name = "maskable-ppo"
    learner = "fox_train.learners.maskable_ppo.learner:PPOLearner"
    agent_type = Network
    track = "observations"
    needs_torch = True

    @classmethod
    def default_keys(cls, rule_sets: RuleSets) -> dict[str, Any]:
        return {"memory": True} if rule_sets.first_game.hides_the_past else {}

    @classmethod
    def check_task(cls, rule_sets: RuleSets, recipe: PPORecipe) -> None:
        if recipe.self_play and recipe.memory:
            raise SettingError("self_play cannot be combined with memory", "memory")

    @classmethod
    def memory_needed(cls, rule_sets: RuleSets, recipe: PPORecipe) -> dict[str, int]:
        each = Footprint(rule_sets.first_game, recipe, recipe.net_arch, remembers=recipe.memory)
        return bytes_of_ppo(recipe, each, networks=2)


def bytes_of_ppo(recipe: BasePPORecipe, each: Footprint, networks: int) -> dict[str, int]:
    return {
        "net_arch": networks * each.network,
        "envs × n_steps": recipe.rollout * (each.step + 20 * FLOAT),
        "batch_size": recipe.batch_size * networks * each.row,
    }
