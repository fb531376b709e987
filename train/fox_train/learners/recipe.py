"""Recipes: how to train, as validated settings.

Stored runs rely on the keys' order and on their values here. A default changes in configs/recipes/.
"""

from types import NoneType
from typing import Annotated, Any, Literal, Self, TypeAlias, get_args

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    field_validator,
    model_validator,
)

from fox_agents import Pool
from fox_agents.registry import runs_code
from fox_agents.trained.network import Activation
from fox_envs.errors import FoxError, SettingError
from fox_envs.settings.validation import LATER, Settings, Whole, lower_case, whole_number

#: Whether our loop drove a run's learner, or a user's own loop wrote it through a `Tracker`.
Kind: TypeAlias = Literal["trained", "tracked"]

MAX_ROLLOUT = 1 << 22
#: The keys whose agents a caller may give as code. Those of `pool_baselines` never are.
AGENT_KEYS = ("opponent", "warm_start", "partner")


def _not_code(agent: str) -> str:
    if runs_code(agent):
        raise ValueError("a recipe may not name code to run")
    return agent


def _as_name(agent: Any) -> Any:
    if isinstance(agent, Pool) and all(isinstance(each, str) for each in agent.given):
        return agent.name
    return "" if agent in (None, "null", "~") else agent


def _one_or_more(agents: Any) -> Any:
    given = _as_name(agents)
    return [given] * bool(given) if isinstance(given, str) else given


Count = Annotated[Whole, Field(ge=1)]
Share = Annotated[float, Field(ge=0, le=1)]
Positive = Annotated[float, Field(gt=0)]
Widths = tuple[Annotated[Whole, Field(ge=1, le=4096)], ...]
ActivationName = Annotated[Activation, BeforeValidator(lower_case)]

RATE = "At the start; it falls evenly to 0"
GAMMA = "Below 1, an early guess looks better than it is"


class Recipe(Settings):
    """The keys of every algorithm. Those that SB3 has too keep its names."""

    algorithm: str
    steps: Count = Field(
        1_000_000,
        description="Steps to learn from, rounded down to whole rollouts, and at least one",
    )
    seed: Annotated[Whole, Field(ge=0)] = Field(0, description="Every other seed derives from it")
    opponent: Annotated[str, BeforeValidator(_as_name)] = Field(
        "", description="Who holds the other seats; empty for the default"
    )
    device: Annotated[str, BeforeValidator(lower_case)] = Field(
        "cpu", description="A torch device, for `maskable-ppo` and `dqn`"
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
    warm_start: Annotated[str, BeforeValidator(_as_name), LATER] = Field(
        "", description="An agent whose weights to begin from"
    )
    partner: Annotated[tuple[str, ...], BeforeValidator(_one_or_more), LATER] = Field(
        (), description="Who holds a team's other seats: one agent, or one for each"
    )
    #: The class of an algorithm that is not ours.
    _learner: Any = None
    #: The preset or game whose default recipe gave the keys that the user left out, if any were.
    _defaults_of: str | None = None

    def __new__(cls, **_: Any) -> Self:
        if cls is Recipe:
            raise FoxError("Recipe is only a type; make one with load_recipe")
        return super().__new__(cls)

    @property
    def defaults_of(self) -> str | None:
        return self._defaults_of

    @property
    def learner(self) -> Any:
        return self._learner

    @property
    def rollout(self) -> int:
        return self.envs * self.n_steps

    @property
    def rollouts(self) -> int:
        """As many as fit in `steps`, and at least one."""
        return max(self.steps // self.rollout, 1)

    def share_left(self, done: int) -> float:
        """From 1 at the start to 0 at the end, for schedules."""
        return 1 - done / self.rollouts

    @field_validator("*", mode="before")
    @classmethod
    def _as_people_write(cls, value: Any, field: ValidationInfo) -> Any:
        """For the plain `int` and `... | None` keys of another's learner. Files give only text."""
        annotation = cls.model_fields[str(field.field_name)].annotation
        kinds = {annotation, *get_args(annotation)}
        if NoneType in kinds and value in (None, "", "null", "~"):
            return None
        return whole_number(value) if annotation in (int, int | None) else value

    @model_validator(mode="after")
    def _check_rollout(self) -> Self:
        if self.rollout > MAX_ROLLOUT:
            raise SettingError(
                f"envs × n_steps is {self.rollout:,}; the limit is {MAX_ROLLOUT:,}",
                "envs",
                together_with=["n_steps"],
            )
        return self


class PlainRecipe(Recipe):
    """For a learner with no keys of its own."""


class ForeignRecipe(Recipe):
    """Another's recipe, read back without their code. Their own keys stay as they were written."""

    model_config = ConfigDict(extra="allow")


class TrackedRecipe(Recipe):
    """What a user says of a loop of their own."""

    settings: dict[str, Any]

    def to_dict(self) -> dict[str, Any]:
        return self.model_dump(mode="json", include={"version", *self.model_fields_set})


class ExploringRecipe(Recipe):
    exploration: Share = Field(0.3, description="The share of random moves at the start")
    final_exploration: Share = Field(0.05, description="The same at the end; it changes evenly")

    def exploration_after(self, done: int) -> float:
        change = self.exploration - self.final_exploration
        return self.final_exploration + change * self.share_left(done)
