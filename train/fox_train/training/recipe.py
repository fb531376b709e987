"""Recipes: how to train, as validated settings."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeAlias

from pydantic import Field, model_validator

from fox_agents.network import Activation
from fox_agents.registry import runs_code
from fox_envs import FoxError, load_rules, preset_names
from fox_envs.catalog import RulesLike
from fox_envs.config_files import CONFIGS, read_mapping
from fox_envs.errors import suggest
from fox_envs.validation import Settings, Whole

_RECIPES = CONFIGS / "recipes"
MAX_ROLLOUT = 1 << 22

Count = Annotated[Whole, Field(ge=1)]
Share = Annotated[float, Field(ge=0, le=1)]
Positive = Annotated[float, Field(gt=0)]


class Recipe(Settings):
    """The keys that MaskablePPO has too keep its names."""

    algorithm: Literal["maskable-ppo"] = "maskable-ppo"
    steps: Count = Field(1_000_000, description="Decisions to learn from, in whole rollouts")
    seed: Annotated[Whole, Field(ge=0)] = Field(0, description="Every other seed derives from it")
    opponent: str = Field("", description="Who holds the other seats; empty for the default")
    envs: Count = Field(512, description="Games played at once")
    n_steps: Count = Field(32, description="Steps of each game in one rollout")
    batch_size: Annotated[Whole, Field(ge=2)] = Field(2048, description="Steps in one update")
    n_epochs: Count = Field(2, description="Passes over each rollout")
    learning_rate: Positive = Field(2e-3, description="At the start; it falls evenly to 0")
    gamma: Share = Field(1.0, description="Below 1, an early guess looks better than it is")
    gae_lambda: Share = Field(0.8, description="Lower values trust the critic more than the dice")
    clip_range: Positive = Field(0.2, description="PPO's limit on a change of policy")
    ent_coef: Annotated[float, Field(ge=0)] = Field(0.005, description="Weight of the entropy")
    vf_coef: Annotated[float, Field(ge=0)] = Field(0.5, description="Weight of the value loss")
    max_grad_norm: Positive = Field(0.5, description="Limit on the gradient's length")
    net_arch: tuple[Annotated[Whole, Field(ge=1, le=4096)], ...] = Field(
        (64, 64), max_length=16, description="Hidden layers of the policy, and of the critic"
    )
    activation: Activation = Field("relu", description="`relu` or `tanh`")
    evaluations: Count = Field(20, description="Points on the curve after the one at step 0")
    curve_games: Count = Field(10_000, description="Games for each point on the curve")
    final_games: Count = Field(100_000, description="Fresh games for the closing comparison")

    @property
    def rollout(self) -> int:
        return self.envs * self.n_steps

    @property
    def rollouts(self) -> int:
        """As many as fit in `steps`, and at least one."""
        return max(self.steps // self.rollout, 1)

    @model_validator(mode="after")
    def _check_rollout(self) -> Self:
        if self.rollout > MAX_ROLLOUT:
            raise ValueError(f"envs × n_steps is {self.rollout:,}; the limit is {MAX_ROLLOUT:,}")
        if self.rollout % self.batch_size:
            raise ValueError(
                f"batch_size {self.batch_size} should divide envs × n_steps, {self.rollout}"
            )
        return self


RecipeLike: TypeAlias = Recipe | str | os.PathLike[str] | Mapping[str, Any]


def recipe_names() -> list[str]:
    return sorted(path.stem for path in _RECIPES.glob("*.yaml"))


def load_recipe(rules: RulesLike, recipe: RecipeLike | None = None, /, **overrides: Any) -> Recipe:
    """The default recipe for these rules, with `recipe` and then keywords on top.

    `recipe` is the name of a shipped recipe, a YAML path or a mapping.
    """
    given: Mapping[str, Any]
    prefix = ""
    if isinstance(recipe, Recipe):
        given = recipe.to_dict()
    elif recipe is None or isinstance(recipe, Mapping):
        given = recipe or {}
    else:
        given, prefix = _read(recipe), f"{recipe}: "
    values = {**_default_values(rules), **given}
    try:
        return Recipe.from_mapping(values | overrides)
    except FoxError as error:
        raise FoxError(f"{prefix}{error}") from None


def _read(recipe: str | os.PathLike[str]) -> dict[str, Any]:
    if recipe in recipe_names():
        return read_mapping(_RECIPES / f"{recipe}.yaml")
    if not os.path.exists(recipe):  # noqa: PTH110 (Path.exists can raise)
        name = os.fspath(recipe)
        raise FoxError(f"no recipe or file named {name!r}; {suggest(name, recipe_names())}")
    values = read_mapping(Path(recipe))
    if runs_code(str(values.get("opponent"))):
        raise FoxError(
            f"{recipe}: a file may not name code to run; "
            f"remove its opponent and pass --opponent {values['opponent']}"
        )
    return values


def _default_values(rules: RulesLike) -> dict[str, Any]:
    """The game's recipe, with that of the preset that these rules equal on top."""
    rules, shipped = load_rules(rules), recipe_names()
    presets = [name for name in preset_names() if name in shipped and name.startswith(rules.game)]
    values: dict[str, Any] = {}
    for name in presets:
        if name == rules.game or load_rules(name) == rules:
            values |= _read(name)
    return values
