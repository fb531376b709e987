"""What a learner declares. All of it can be read before training, and without torch."""

import inspect
import re
from collections.abc import Mapping
from typing import Any, ClassVar, Generic, TypeVar, get_args

from fox_envs import FoxError, Policy
from fox_envs.errors import suggest
from fox_envs.rule_sets import RuleSets
from fox_envs.settings.files import CONFIGS, read_mapping
from fox_train.learners.recipe import PlainRecipe, Recipe

RecipeT = TypeVar("RecipeT", bound=Recipe)

RECIPES = CONFIGS / "recipes"

#: What a learner may use in the standard benchmark. Each allows all that the earlier ones do.
TRACKS: dict[str, str] = {
    "observations": "observations and rewards alone",
    "features": "features made from the rules",
    "model": "the engine as a model",
}
# A learner that does not say may have used anything.
UNDECLARED_TRACK = "model"


def checked_track(track: object, whose: str = "") -> str:
    if not isinstance(track, str) or track not in TRACKS:
        raise FoxError(f"unknown track {track!r}{whose}; {suggest(str(track), TRACKS)}")
    return track


class Algorithm(Generic[RecipeT]):
    #: What runs call the algorithm. The default for `MyLearner` is `my-learner`.
    name: ClassVar[str]
    #: A subclass of `Recipe` with the algorithm's own keys.
    recipe_type: ClassVar[type[Recipe]] = PlainRecipe
    #: Whether to refuse a run at once, with the command to install, without the `train` extra.
    needs_torch: ClassVar[bool] = False
    #: Whether a run on Ray gets a GPU if its `device` is cuda.
    can_use_gpu: ClassVar[bool] = True
    #: One of `TRACKS`, or empty.
    track: ClassVar[str] = ""
    #: Default keys by game, by preset, or by `GAME-observed` for rules that it observes.
    recipes: ClassVar[Mapping[str, Mapping[str, Any]]] = {}

    def __init_subclass__(cls, **arguments: Any) -> None:
        super().__init_subclass__(**arguments)
        # Learner[MyRecipe] says as much as recipe_type = MyRecipe.
        for base in () if "recipe_type" in vars(cls) else vars(cls).get("__orig_bases__", ()):
            for kind in get_args(base):
                if Recipe in getattr(kind, "__mro__", ())[1:]:
                    cls.recipe_type = kind
        for method in "check_task", "memory_needed":
            if inspect.isfunction(vars(cls).get(method)):
                raise FoxError(f"{cls.__name__}.{method} should be a @classmethod")
        if cls.track != "":
            checked_track(cls.track, f" in {cls.__name__}")
        if "name" not in vars(cls):
            cls.name = re.sub(r"(?<=[a-z\d])(?=[A-Z])", "-", cls.__name__).strip("_").lower()

    @classmethod
    def recipe_for(cls, name: str) -> Mapping[str, Any] | None:
        return cls.recipes.get(name)

    @classmethod
    def default_keys(cls, rule_sets: RuleSets) -> dict[str, Any]:
        """Those that follow from the rules, on top of its recipes."""
        return {}

    @classmethod
    def check_task(cls, rule_sets: RuleSets, recipe: RecipeT) -> None:
        """Raise `FoxError` if it cannot learn these rules with the others that the recipe names."""

    @classmethod
    def memory_needed(cls, rule_sets: RuleSets, recipe: RecipeT) -> Mapping[str, int]:
        """Bytes besides those of the environments, by the recipe's key that would lower them."""
        return {}

    @classmethod
    def as_learnt(cls, rule_sets: RuleSets) -> RuleSets:
        """The rules that it trains on, where it has to set a key of theirs."""
        return rule_sets


class BuiltIn(Algorithm[RecipeT]):
    """One of ours, whose learner is imported only to train."""

    #: As `module:Class`.
    learner: ClassVar[str]
    #: What it makes, and can go on from.
    agent_type: ClassVar[type[Policy]]

    @classmethod
    def recipe_for(cls, name: str) -> Mapping[str, Any] | None:
        path = RECIPES / cls.name / f"{name}.yaml"
        return read_mapping(path) if path.exists() else None
