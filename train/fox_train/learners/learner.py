"""What a run needs of a learning algorithm."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

from numpy.typing import NDArray

from fox_envs import FoxError, Policy
from fox_envs.adapters.vector_env import FoxVectorEnv
from fox_envs.task import Task
from fox_train.learners.algorithm import Algorithm, RecipeT


class Learner(Algorithm[RecipeT], ABC):
    """Subclass this, and `train` and `sweep` drive it as they do our own algorithms.

    Define `setup`, `learn`, `agent`, `state` and `restore`. Like ours, it may also declare:

    - `name`: what runs call it. The default for `MyLearner` is `my-learner`.
    - `recipe_type`: a subclass of `Recipe` with keys of its own.
    - `track`: what it uses, for the standard benchmark: "observations", "features" or "model".
    - `recipes`: its default keys by game or preset, as in `{"outfoxed": {"envs": 128}}`.
    - `needs_torch = True`: without the `train` extra, a run or a sweep is refused at once.
    - `can_use_gpu = False`: on Ray it claims no GPU, even if the recipe's `device` is cuda.
    - `check_task(cls, rule_sets, recipe)`, a class method: raise `FoxError` for a task that it
      cannot learn. It is asked before any agent is loaded, and before a sweep starts any run.
    - `memory_needed(cls, rule_sets, recipe)`, a class method: bytes, by the recipe's key that would
      lower them. A run that would not fit is refused, and the largest is named.

    `rule_sets` is a sequence of one or more rule sets, with `first` and `is_list`. The recipe's
    `partner` and `self_play` say who holds the other seats.
    """

    def __init__(self, task: Task[Any], recipe: RecipeT, seed: int) -> None:
        self._task = task
        #: One rule set or many. Either stands as `rules` in environments and agents.
        self.rules: Any = task.rule_sets.for_users()
        #: The run's settings, as its `recipe_type`.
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

    def make_envs(self, **options: Any) -> FoxVectorEnv:
        """`recipe.envs` games against the opponent, which restart in the step that ends them.

        `options` are further keywords of the vector environment, such as `threads`.
        """
        return FoxVectorEnv(
            self.recipe.envs, self._task, illegal="raise", autoreset_mode="SameStep", **options
        )
