"""A sweep file, and the runs that it asks for."""

import hashlib
import itertools
import math
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, NamedTuple, TypeAlias

from pydantic import Field, field_validator

from fox_agents.registry import agent_names, runs_code
from fox_envs import FoxError, Rules, load_rules, preset_names
from fox_envs.catalog import load_game
from fox_envs.config_files import read_mapping
from fox_envs.errors import suggest
from fox_envs.validation import Settings, Whole, checked_number
from fox_train.training.recipe import Recipe, check_fit, load_recipe
from fox_train.training.run_folder import rules_label

MAX_RUNS = 10_000

SweepLike: TypeAlias = str | os.PathLike[str] | Mapping[str, Any]


class _Sweep(Settings):
    rules: list[str | dict[str, Any]] = Field(min_length=1)
    seeds: list[Annotated[Whole, Field(ge=0)]] = Field([0], min_length=1)
    recipe: dict[str, Any] = Field({})
    grid: dict[str, Annotated[list[Any], Field(min_length=1)]] = Field({})

    @field_validator("rules", mode="before")
    @classmethod
    def _one_or_more(cls, rules: Any) -> Any:
        return rules if isinstance(rules, list | tuple) else [rules]

    @field_validator("seeds", mode="before")
    @classmethod
    def _count_or_list(cls, seeds: Any) -> Any:
        if isinstance(seeds, list | tuple | range):
            return list(seeds)
        return list(range(checked_number("their number", seeds, 1, MAX_RUNS)))


class Job(NamedTuple):
    rules: Rules
    recipe: Recipe

    @property
    def name(self) -> str:
        """Of its folder. It follows from the settings alone, so an edited sweep finds its runs."""
        settings = self.rules.hash + self.recipe.model_dump_json(exclude={"seed", "device"})
        digest = hashlib.sha256(settings.encode()).hexdigest()[:8]
        return f"{rules_label(self.rules)}-{self.recipe.algorithm}-{digest}-{self.recipe.seed}"


def plan(sweep: SweepLike) -> list[Job]:
    """Every run, the first seed of each setting first. All are checked before any starts."""
    if isinstance(sweep, Mapping):
        return _jobs(_Sweep.from_mapping(sweep), Path())
    values = read_mapping(Path(sweep))
    try:
        return _jobs(_Sweep.from_mapping(values), Path(sweep).parent)
    except FoxError as error:
        raise FoxError(f"{sweep}: {error}") from None


def _jobs(sweep: _Sweep, beside: Path) -> list[Job]:
    if "seed" in sweep.recipe | sweep.grid:
        raise FoxError("give the seeds under 'seeds', not in the recipe or the grid")
    count = len(sweep.rules) * len(sweep.seeds) * math.prod(map(len, sweep.grid.values()))
    if count > MAX_RUNS:
        raise FoxError(f"that makes {count:,} runs; the limit is {MAX_RUNS:,}")
    games = [load_game(_located(rules, beside)) for rules in sweep.rules]
    jobs = {}
    for seed, game, *chosen in itertools.product(sweep.seeds, games, *sweep.grid.values()):
        values = sweep.recipe | dict(zip(sweep.grid, chosen, strict=True)) | {"seed": seed}
        if not game.cooperative and not values.get("opponent"):
            values["opponent"] = game.baseline
        job = Job(game.rules, load_recipe(game.rules, values))
        if runs_code(job.recipe.opponent):
            raise FoxError("a sweep may not name code to run")
        check_fit(game.rules, job.recipe)
        _check_agents(job)
        jobs[job.name] = job
    return list(jobs.values())


def _check_agents(job: Job) -> None:
    """By name alone, because loading one can mean a long solve."""
    recipe, known = job.recipe, agent_names(job.rules)
    if recipe.opponent and load_game(job.rules).cooperative:
        raise FoxError(f"{job.rules.game} is co-operative, so it takes no opponent")
    for name in filter(None, (recipe.opponent, *recipe.pool_baselines)):
        if name not in known and not os.path.exists(name):  # noqa: PTH110 (Path.exists can raise)
            raise FoxError(f"no file, folder or agent named {name!r}; {suggest(name, known)}")


def _located(rules: str | dict[str, Any], beside: Path) -> Rules:
    """A file is looked for beside the sweep file first."""
    if isinstance(rules, str) and rules not in preset_names() and os.path.exists(beside / rules):  # noqa: PTH110
        return load_rules(beside / rules)
    return load_rules(rules)
