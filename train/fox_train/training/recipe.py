"""Recipes: how to train, as validated settings."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeAlias

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from fox_agents.network import Activation
from fox_agents.registry import respelt, runs_code
from fox_agents.values import VALUE_AGENTS
from fox_envs import FoxError, Rules, load_rules, preset_names
from fox_envs.catalog import RulesLike, load_game
from fox_envs.config_files import CONFIGS, read_mapping
from fox_envs.documents import folded, naming_source
from fox_envs.errors import SettingError, suggest
from fox_envs.validation import Settings, Whole, lower_case

_RECIPES = CONFIGS / "recipes"
DEFAULT_ALGORITHM = "maskable-ppo"
MAX_ROLLOUT = 1 << 22


def _not_code(agent: str) -> str:
    if runs_code(agent):
        raise ValueError("a recipe may not name code to run")
    return agent


Count = Annotated[Whole, Field(ge=1)]
Share = Annotated[float, Field(ge=0, le=1)]
Positive = Annotated[float, Field(gt=0)]
Widths = tuple[Annotated[Whole, Field(ge=1, le=4096)], ...]
_Activation = Annotated[Activation, BeforeValidator(lower_case)]

_RATE = "At the start; it falls evenly to 0"
_GAMMA = "Below 1, an early guess looks better than it is"


class Recipe(Settings):
    """The keys of every algorithm. Those that SB3 has too keep its names."""

    algorithm: str
    steps: Count = Field(1_000_000, description="Steps to learn from, in whole rollouts")
    seed: Annotated[Whole, Field(ge=0)] = Field(0, description="Every other seed derives from it")
    opponent: str = Field("", description="Who holds the other seats; empty for the default")
    device: Annotated[str, BeforeValidator(lower_case)] = Field(
        "cpu", description="Passed to torch"
    )
    envs: Count = Field(512, description="Games played at once")
    n_steps: Count = Field(32, description="Steps of each game in one rollout")
    evaluations: Count = Field(20, description="Points on the curve after the one at step 0")
    curve_games: Count = Field(10_000, description="Games for each point on the curve")
    final_games: Count = Field(100_000, description="Fresh games for the closing comparison")
    self_play: bool = Field(False, description="Train against a pool; `opponent` only evaluates")
    snapshots: Count = Field(100, description="Times in a run that the agent joins the pool")
    pool_size: Annotated[Whole, Field(ge=1, le=100)] = Field(8, description="Past agents kept")
    pool_baselines: tuple[Annotated[str, AfterValidator(_not_code)], ...] = Field(
        ("random",), description="The pool's other members"
    )
    latest_share: Share = Field(0.5, description="Of the newest agent; the others share the rest")

    @property
    def rollout(self) -> int:
        return self.envs * self.n_steps

    @property
    def rollouts(self) -> int:
        """As many as fit in `steps`, and at least one."""
        return max(self.steps // self.rollout, 1)

    def share_left(self, done: int) -> float:
        return 1 - done / self.rollouts

    @model_validator(mode="after")
    def _check_rollout(self) -> Self:
        if self.rollout > MAX_ROLLOUT:
            raise SettingError(
                f"envs × n_steps is {self.rollout:,}; the limit is {MAX_ROLLOUT:,}", "envs"
            )
        return self


class PPORecipe(Recipe):
    algorithm: Literal["maskable-ppo"] = "maskable-ppo"
    batch_size: Annotated[Whole, Field(ge=2)] = Field(2048, description="Steps in one update")
    n_epochs: Count = Field(2, description="Passes over each rollout")
    learning_rate: Positive = Field(2e-3, description=_RATE)
    gamma: Share = Field(1.0, description=_GAMMA)
    gae_lambda: Share = Field(0.8, description="Lower values trust the critic more than the dice")
    clip_range: Positive = Field(0.2, description="PPO's limit on a change of policy")
    ent_coef: Annotated[float, Field(ge=0)] = Field(0.005, description="Weight of the entropy")
    vf_coef: Annotated[float, Field(ge=0)] = Field(0.5, description="Weight of the value loss")
    max_grad_norm: Positive = Field(0.5, description="Limit on the gradient's length")
    net_arch: Widths = Field(
        (64, 64), max_length=16, description="Hidden layers of the policy, and of the critic"
    )
    activation: _Activation = Field("relu", description="`relu` or `tanh`")
    memory: bool = Field(False, description="Also see the highest that each value has been")

    @model_validator(mode="after")
    def _check_batches(self) -> Self:
        if self.rollout % self.batch_size:
            raise SettingError(
                f"batch_size {self.batch_size} should divide envs × n_steps, {self.rollout}",
                "batch_size",
            )
        return self


class _Exploring(Recipe):
    exploration: Share = Field(0.3, description="The share of random moves at the start")
    final_exploration: Share = Field(0.05, description="The same at the end; it changes evenly")

    def exploration_after(self, done: int) -> float:
        change = self.exploration - self.final_exploration
        return self.final_exploration + change * self.share_left(done)


class DQNRecipe(_Exploring):
    algorithm: Literal["dqn"] = "dqn"
    batch_size: Count = Field(512, description="Steps in the update after each step of all games")
    buffer_size: Annotated[Whole, Field(ge=1, le=MAX_ROLLOUT)] = Field(
        100_000, description="Steps kept for replay"
    )
    target_update_interval: Count = Field(8192, description="Steps between copies to the target")
    learning_rate: Positive = Field(1e-3, description=_RATE)
    gamma: Share = Field(1.0, description=_GAMMA)
    net_arch: Widths = Field((64, 64), max_length=16, description="Hidden layers")
    activation: _Activation = Field("relu", description="`relu` or `tanh`")


class QLearningRecipe(_Exploring):
    algorithm: Literal["q-learning"] = "q-learning"
    step_decay: Share = Field(0.75, description="The step size is the visits to minus this power")
    max_states: Annotated[Whole, Field(ge=1, le=1 << 26)] = Field(
        1_000_000, description="Rules with more states are refused"
    )


class ValueRecipe(_Exploring):
    algorithm: Literal["values"] = "values"
    learning_rate: Positive = Field(3e-3, description=_RATE)
    net_arch: Widths = Field((128, 32), min_length=1, max_length=16, description="Hidden layers")


ALGORITHMS: dict[str, type[Recipe]] = {
    each.model_fields["algorithm"].default: each
    for each in (PPORecipe, DQNRecipe, QLearningRecipe, ValueRecipe)
}
RecipeLike: TypeAlias = Recipe | str | os.PathLike[str] | Mapping[str, Any]


def recipe_names() -> list[str]:
    return sorted(path.stem for path in _RECIPES.glob("*.yaml"))


def load_recipe(rules: RulesLike, recipe: RecipeLike | None = None, /, **overrides: Any) -> Recipe:
    """The algorithm's default recipe for these rules, with `recipe` and then keywords on top.

    `recipe` is the name of a shipped recipe, a YAML path or a mapping.
    """
    given: Mapping[str, Any]
    if isinstance(recipe, Recipe):
        given = recipe.to_dict()
    elif recipe is None or isinstance(recipe, Mapping):
        given = recipe or {}
    else:
        given = _read(recipe)
    rules, overrides = load_rules(rules), folded(overrides)
    with naming_source(given, overridden=overrides):
        values = folded(given) | overrides
        algorithm = lower_case(str(values.get("algorithm", DEFAULT_ALGORITHM)))
        if algorithm not in ALGORITHMS:
            advice = suggest(algorithm, ALGORITHMS)
            raise SettingError(f"unknown algorithm {algorithm!r}; {advice}", "algorithm")
        values = _default_values(rules, algorithm) | values | {"algorithm": algorithm}
        found = ALGORITHMS[algorithm].from_mapping(values)
    pool = [respelt(name, rules) for name in found.pool_baselines]
    return found.model_copy(
        update={"opponent": respelt(found.opponent, rules), "pool_baselines": pool}
    )


def check_fit(rules: Rules, recipe: Recipe) -> None:
    """Refuse a recipe that cannot train on these rules."""
    if recipe.self_play and load_game(rules).cooperative:
        raise SettingError(f"{rules.game} is co-operative, so it has no self_play", "self_play")
    if isinstance(recipe, ValueRecipe):
        if rules.game not in VALUE_AGENTS:
            raise FoxError(f"the value learner does not know {rules.game}")
        VALUE_AGENTS[rules.game].inputs_for(rules)
    if recipe.self_play and isinstance(recipe, PPORecipe) and recipe.memory:
        raise SettingError("self_play cannot be combined with memory", "memory")


def _read(recipe: str | os.PathLike[str]) -> dict[str, Any]:
    if recipe in recipe_names():
        return dict(read_mapping(_RECIPES / f"{recipe}.yaml"))
    if not os.path.exists(recipe):  # noqa: PTH110 (Path.exists can raise)
        name = os.fspath(recipe)
        raise FoxError(f"no recipe or file named {name!r}; {suggest(name, recipe_names())}")
    values = read_mapping(Path(recipe))
    with naming_source(values):
        if runs_code(opponent := str(folded(values).get("opponent"))):
            fix = f"remove its opponent and pass --opponent {opponent}"
            raise SettingError(f"a file may not name code to run; {fix}", "opponent")
    return values


def _default_values(rules: Rules, algorithm: str) -> dict[str, Any]:
    """The game's recipe, with that of the preset that these rules equal on top."""
    values: dict[str, Any] = {}
    for name in preset_names():
        path = _RECIPES / algorithm / f"{name}.yaml"
        if path.exists() and (name == rules.game or load_rules(name) == rules):
            values |= read_mapping(path)
    return values
