"""`q-learning`: its recipe, and what it needs. Its table takes memory only as it fills."""

from typing import Annotated, Literal

from pydantic import Field

from fox_agents import QTable
from fox_envs.settings.validation import LATER, Whole
from fox_train.learners.algorithm import BuiltIn
from fox_train.learners.recipe import ExploringRecipe, Share


class QLearningRecipe(ExploringRecipe):
    algorithm: Literal["q-learning"] = "q-learning"
    step_size: Annotated[float, LATER] = Field(
        1.0, gt=0, le=1, description="How far a value moves towards its first target"
    )
    step_decay: Share = Field(
        0.75, description="Later steps are smaller by the visits to this power"
    )
    max_states: Annotated[Whole, Field(ge=1, le=1 << 26)] = Field(
        1_000_000, description="Rules with more states are refused"
    )


class QLearningAlgorithm(BuiltIn[QLearningRecipe]):
    name = "q-learning"
    learner = "fox_train.learners.q_learning.learner:QLearner"
    agent_type = QTable
    track = "observations"
    can_use_gpu = False
