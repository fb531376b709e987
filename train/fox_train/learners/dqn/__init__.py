"""`dqn`: its recipe, and what it needs."""

from typing import Annotated, Literal

from pydantic import Field

from fox_agents import Network
from fox_envs.rule_sets import RuleSets
from fox_envs.settings.validation import Whole
from fox_train.learners.algorithm import BuiltIn
from fox_train.learners.footprint import FLOAT, Footprint
from fox_train.learners.recipe import (
    GAMMA,
    MAX_ROLLOUT,
    RATE,
    ActivationName,
    Count,
    ExploringRecipe,
    Positive,
    Share,
    Widths,
)


class DQNRecipe(ExploringRecipe):
    algorithm: Literal["dqn"] = "dqn"
    batch_size: Count = Field(512, description="Steps in the update after each step of all games")
    buffer_size: Annotated[Whole, Field(ge=1, le=MAX_ROLLOUT)] = Field(
        100_000, description="Steps kept for replay"
    )
    target_update_interval: Count = Field(8192, description="Steps between copies to the target")
    learning_rate: Positive = Field(1e-3, description=RATE)
    gamma: Share = Field(1.0, description=GAMMA)
    net_arch: Widths = Field((64, 64), max_length=16, description="Hidden layers")
    activation: ActivationName = Field("relu", description="`relu` or `tanh`")


class DQNAlgorithm(BuiltIn[DQNRecipe]):
    name = "dqn"
    learner = "fox_train.learners.dqn.learner:DQNLearner"
    agent_type = Network
    track = "observations"
    needs_torch = True

    @classmethod
    def memory_needed(cls, rule_sets: RuleSets, recipe: DQNRecipe) -> dict[str, int]:
        each = Footprint(game := rule_sets.first_game, recipe, recipe.net_arch)
        both_ends = 2 * FLOAT * (game.layout.size + game.action_count)
        return {
            "net_arch": 2 * each.network,
            "buffer_size": max(recipe.buffer_size, recipe.envs) * both_ends,
            "batch_size": recipe.batch_size
            * (both_ends + each.row + 2 * FLOAT * game.action_count),
        }
