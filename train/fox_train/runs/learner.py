"""What a run needs of a learning algorithm."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, Generic, TypeVar, get_args

from gymnasium.vector import VectorEnv
from numpy.typing import NDArray

from fox_envs import FoxError, Policy
from fox_envs.adapters.vector_env import FoxVectorEnv
from fox_envs.task import Task
from fox_train.runs.recipe import PlainRecipe, Recipe

RecipeT = TypeVar("RecipeT", bound=Recipe)


class Learner(ABC, Generic[RecipeT]):
    """Subclass this, and `train` and `sweep` drive it as they do our own algorithms."""

    #: What runs call the algorithm. The default for `MyLearner` is `my-learner`.
    name: ClassVar[str]
    #: A subclass of `Recipe` with the algorithm's own keys.
    recipe_type: ClassVar[type[Recipe]] = PlainRecipe

    def __init_subclass__(cls, **arguments: Any) -> None:
        super().__init_subclass__(**arguments)
        # Learner[MyRecipe] says as much as recipe_type = MyRecipe.
        for base in () if "recipe_type" in vars(cls) else vars(cls).get("__orig_bases__", ()):
            for kind in get_args(base):
                if Recipe in getattr(kind, "__mro__", ())[1:]:
                    cls.recipe_type = kind
        if "name" not in vars(cls):
            cls.name = re.sub(r"(?<=[a-z\d])(?=[A-Z])", "-", cls.__name__).strip("_").lower()

    def __init__(self, task: Task[Any], recipe: RecipeT, seed: int) -> None:
        self._task = task
        #: One rule set or many. Either stands as `rules` in environments and agents.
        self.rules: Any = task.rule_sets.for_users()
        self.recipe = recipe
        #: Who holds the other seats: also the pool in self-play or partners, and None for a team.
        #: It stands as `opponent` in environments and evaluations.
        self.opponent: Any = task.others if task.has_partners else task.opponent
        #: For all of its randomness. A resumed run gets a new one.
        self.seed = seed
        self.setup()

    @abstractmethod
    def setup(self) -> None:
        """Make the environments, and what is to be learnt."""

    @abstractmethod
    def learn(self, done: int) -> Mapping[str, float] | None:
        """Learn from `recipe.rollout` more steps, after `done` rollouts. Returns figures to log."""

    @abstractmethod
    def agent(self) -> Policy:
        """A copy that later learning does not change."""

    @abstractmethod
    def state(self) -> dict[str, NDArray[Any]]:
        """All that has been learnt, the optimiser included, as arrays of numbers."""

    @abstractmethod
    def restore(self, state: dict[str, NDArray[Any]]) -> None:
        """Take up what `state` gave."""

    def warm_start(self, agent: Policy) -> None:
        """Begin from an agent, or raise `FoxError` to say why not."""
        raise FoxError(f"{self.recipe.algorithm} cannot start from an agent")

    def make_envs(self) -> VectorEnv:
        """`recipe.envs` games against the opponent, which restart in the step that ends them."""
        return FoxVectorEnv(
            self.recipe.envs,
            self._task,
            illegal="raise",
            autoreset_mode="SameStep",
        )
