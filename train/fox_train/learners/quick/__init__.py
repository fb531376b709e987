"""`quick`: its recipe, and what it needs."""

from typing import Annotated, Literal

from pydantic import Field

from fox_agents.game_agents import game_agents
from fox_agents.trained.values import LearntValues
from fox_envs.errors import SettingError
from fox_envs.rule_sets import RuleSets
from fox_envs.settings.documents import inside
from fox_envs.settings.validation import LATER, Whole, checked_number
from fox_train.learners.algorithm import BuiltIn
from fox_train.learners.footprint import FLOAT, Footprint
from fox_train.learners.recipe import RATE, Count, ExploringRecipe, Positive, Share, Widths


class QuickRecipe(ExploringRecipe):
    algorithm: Literal["quick"] = "quick"
    learning_rate: Positive = Field(3e-3, description=RATE)
    net_arch: Widths = Field((128, 32), min_length=1, max_length=16, description="Hidden layers")
    code_size: Annotated[Whole, Field(ge=0, le=1024)] = Field(
        32, description="Numbers that stand for each input; with 0, inputs share nothing"
    )
    code_learning_rate: Positive = Field(2e-3, description="The learning rate of those numbers")
    depth: Annotated[Whole, Field(ge=0)] = Field(
        0, description="Further rolls of its turn that the agent plays out before it moves"
    )
    # Runs stored without these have None, so that a 0 or a 1 which a user chose is written down.
    td_lambda: Annotated[Share | None, LATER] = Field(
        None, description="The share of the next step's error that a target takes in"
    )
    n_epochs: Annotated[Count | None, LATER] = Field(None, description="Passes over each rollout")


class QuickAlgorithm(BuiltIn[QuickRecipe]):
    name = "quick"
    learner = "fox_train.learners.quick.learner:QuickLearner"
    agent_type = LearntValues
    track = "model"
    can_use_gpu = False

    @classmethod
    def check_task(cls, rule_sets: RuleSets, recipe: QuickRecipe) -> None:
        if rule_sets.is_list or recipe.partner:
            raise SettingError(
                "quick learns one rule set without partners; use strong-ppo", "algorithm"
            )
        if (values := game_agents(rule_sets.first).values) is None:
            raise SettingError(f"quick does not know {rule_sets.first.game}", "algorithm")
        with inside("algorithm"):
            values.inputs_for(rule_sets.first)
        with inside("depth"):
            checked_number("depth", recipe.depth, 0, values.deepest)

    @classmethod
    def memory_needed(cls, rule_sets: RuleSets, recipe: QuickRecipe) -> dict[str, int]:
        game, values = rule_sets.first_game, game_agents(rule_sets.first).values
        assert values is not None
        each, seen = Footprint(game, recipe, recipe.net_arch), values.inputs_for(game.rules)
        # The optimiser keeps square matrices for each layer, and the agent a row for each input.
        squares = sum(4 * width**2 for width in recipe.net_arch)
        coded = seen.groups * recipe.code_size or recipe.net_arch[0]
        # Every outcome and move of each game is rated at once.
        rated = game.chance_outcome_count * each.row + 8 * FLOAT * game.action_count
        # A rollout is kept until it is learnt, in a few copies of 8 bytes a number.
        kept = 3 * 8 * (seen.width + 3 * seen.outputs)
        return {
            "net_arch": each.network + each.weight * (squares + seen.size * recipe.net_arch[0]),
            "code_size": each.weight * (seen.size * recipe.code_size + 2 * coded**2),
            "envs": recipe.envs * rated,
            "n_steps": recipe.rollout * kept,
        }
