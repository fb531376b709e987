"""A sweep file, and the runs that it asks for."""

import itertools
import math
import os
import warnings
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Self, TypeAlias

from pydantic import Field, field_validator, model_validator

from fox_agents.registry import runs_code
from fox_envs import FoxError, Rules
from fox_envs.catalog import game_type, given_values, installed_games, overridden, preset_names
from fox_envs.errors import SettingError
from fox_envs.rule_lists import found_beside, load_rule_sets, rule_sets_of
from fox_envs.rule_sets import RuleSets
from fox_envs.settings.documents import Document, folded, inside, naming_source
from fox_envs.settings.files import read_mapping
from fox_envs.settings.validation import Settings, Whole, checked_number, checked_path, lower_case
from fox_train.learners import algorithm_of
from fox_train.learners.algorithm import TRACKS, UNDECLARED_TRACK
from fox_train.learners.recipe import Recipe
from fox_train.runs.agent_names import named_in, with_full_paths
from fox_train.runs.algorithms import AlgorithmLike, load_algorithm, own_learner
from fox_train.runs.defaults import BEST_ALGORITHM
from fox_train.runs.protocol import Protocol, StandardTask, protocol_named
from fox_train.runs.recipe_files import check_agents, load_recipe, warn_of_no_algorithm
from fox_train.runs.recipe_keys import explain_as_a_rule

MAX_RUNS = 10_000

SweepLike: TypeAlias = str | os.PathLike[str] | Mapping[str, Any]


class SweepFile(Settings):
    rules: list[str | dict[str, Any]] = Field(
        min_length=1,
        description="A preset, a split, a rules file or the rules' keys; or a list of such tasks, "
        "in which a list is one task of many rule sets",
    )
    seeds: list[Annotated[Whole, Field(ge=0)]] = Field(
        [0], min_length=1, description="How many, or a list of them"
    )
    recipe: dict[str, Any] = Field({}, description="Recipe keys for every run")
    grid: dict[str, Annotated[list[Any], Field(min_length=1)]] = Field(
        {}, description="Recipe or rule keys, with a list of values each; every combination is run"
    )

    @field_validator("recipe", "grid")
    @classmethod
    def _recipe_keys(cls, given: dict[str, Any]) -> dict[str, Any]:
        if "seed" in (values := folded(given)):
            raise SettingError("give the seeds under 'seeds'", "seed")
        return values

    @field_validator("recipe", "grid", mode="before")
    @classmethod
    def _may_be_empty(cls, given: Any) -> Any:
        return {} if given in (None, "", "null", "~") else given

    @model_validator(mode="after")
    def _nothing_twice(self) -> Self:
        for key in self.grid:
            if key in self.recipe:
                raise SettingError(f"{key!r} is under 'recipe' too; remove one", "grid", key)
        if len(set(self.seeds)) < len(self.seeds):
            raise SettingError("a seed is given twice; remove one", "seeds")
        return self

    @field_validator("rules", mode="before")
    @classmethod
    def _one_or_more(cls, rules: Any) -> Any:
        tasks = rules if isinstance(rules, list | tuple) else [rules]
        return [
            given_values(task) if isinstance(task, Rules | list | tuple | RuleSets) else task
            for task in tasks
        ]

    @field_validator("seeds", mode="before")
    @classmethod
    def _count_or_list(cls, seeds: Any) -> Any:
        if isinstance(seeds, list | tuple | range):
            return list(seeds)
        return list(range(checked_number("their number", seeds, 1, MAX_RUNS)))


@dataclass(frozen=True)
class Job:
    rule_sets: RuleSets
    recipe: Recipe
    #: The keys that the sweep gave, as it wrote them.
    asked: Mapping[str, Any] = field(default_factory=dict, compare=False)

    @property
    def name(self) -> str:
        """Of its folder. It follows from the settings alone, so an edited sweep finds its runs."""
        digest = self.recipe.digest("seed", "device", before=self.rule_sets.hash)[:8]
        return f"{self.rule_sets.folder_label}-{self.recipe.algorithm}-{digest}-{self.recipe.seed}"


def plan(sweep: SweepLike, algorithms: Sequence[AlgorithmLike] = ()) -> list[Job]:
    """Every run, the first seed of each setting first. All are checked before any starts."""
    given: dict[str, AlgorithmLike] = {}
    is_many = isinstance(algorithms, Iterable) and not isinstance(algorithms, str | type)
    for each in algorithms if is_many else [algorithms]:
        name, learner = (found := load_algorithm(each)).name, own_learner(found)
        if given.setdefault(name, learner or name) != (learner or name):
            raise FoxError(f"two learners are called {name}; give one a name of its own")
    if (protocol := protocol_named(sweep)) is not None:
        return _protocol_jobs(protocol, given or {BEST_ALGORITHM: BEST_ALGORITHM})
    if isinstance(sweep, Mapping):
        values, beside = sweep, Path()
    else:
        file = checked_path("a sweep that is no mapping", sweep)
        values, beside = read_mapping(file), file.parent
    with naming_source(values):
        jobs = _jobs(SweepFile.from_mapping(folded(values)), beside, given)
    if isinstance(values, Document) and "algorithm" not in jobs[0].asked:
        warn_of_no_algorithm(sweep)
    return jobs


def _protocol_jobs(protocol: Protocol, given: dict[str, AlgorithmLike]) -> list[Job]:
    """A task that a learner refuses is left out, unless it refuses them all."""
    jobs: list[Job] = []
    for name, learner in given.items():
        algorithm, refusals = load_algorithm(learner), []
        for task in protocol.tasks:
            values = protocol.recipe | {"algorithm": name} | _keys_of(task, algorithm.recipe_type)
            try:
                seeds = [values | {"seed": seed} for seed in range(protocol.seeds)]
                jobs += [_job(task.rule_sets, each, (), given) for each in seeds]
            except FoxError as error:
                refusals.append((task, error))
        if len(refusals) == len(protocol.tasks):
            raise refusals[0][1]
        for task, refusal in refusals:
            warnings.warn(f"{name} scores 0 on {task.name}: {refusal}", stacklevel=2)
        if not algorithm.track:
            ranked = f"{name} declares no track, so it is ranked in {UNDECLARED_TRACK!r}"
            fix = f"give its class a track: {' or '.join(map(repr, TRACKS))}"
            warnings.warn(f"{ranked}; {fix}", stacklevel=2)
    return sorted(jobs, key=lambda job: job.recipe.seed)


def _keys_of(task: StandardTask, kind: type[Recipe]) -> dict[str, Any]:
    """They go over a learner's own recipes, so that no run is trained only to be left out."""
    keys: dict[str, Any] = {"warm_start": "", "partner": []}
    if task.needs_memory and "memory" in kind.model_fields:
        keys["memory"] = True
    return keys | {"self_play": True, "pool_baselines": ["random"]} if task.self_play else keys


def _jobs(sweep: SweepFile, beside: Path, given: dict[str, AlgorithmLike]) -> list[Job]:
    """`given` has the algorithms from outside the file, by name. They are run besides its own."""
    shared, grid = sweep.recipe, sweep.grid
    if given:
        named = grid.get("algorithm", [shared["algorithm"]] if "algorithm" in shared else [])
        grid = grid | {"algorithm": [*named, *given]}
    count = len(sweep.rules) * len(sweep.seeds) * math.prod(map(len, grid.values()))
    if count > MAX_RUNS:
        raise FoxError(f"that makes {count:,} runs; the limit is {MAX_RUNS:,}")
    rule_sets = []
    for number, entry in enumerate(sweep.rules):
        with inside("rules", number):
            rule_sets.append(_rules(entry, beside))
    jobs = {}
    for seed, rules, *chosen in itertools.product(sweep.seeds, rule_sets, *grid.values()):
        varied = dict(zip(grid, chosen, strict=True))
        try:
            job = _job(rules, shared | varied | {"seed": seed}, varied, given)
        except SettingError as error:
            where = error.where_among({*varied, *shared})
            key = str(where[0]) if where else ""
            if key in sweep.grid:
                raise SettingError(str(error), "grid", key, grid[key].index(varied[key])) from None
            raise SettingError(str(error), "recipe", *where) from None
        jobs[job.name] = job
    return list(jobs.values())


def _job(
    rule_sets: RuleSets,
    values: dict[str, Any],
    varied: Collection[str],
    given: dict[str, AlgorithmLike],
) -> Job:
    rule_keys = game_type(rule_sets.first.game).rules_type.model_fields.keys() - {"version", "game"}
    # It is a setting of the experiment, so people also write it under `recipe`.
    given_here = {*varied, *values.keys() & {"observe_rules"}}
    if changes := {key: values.pop(key) for key in sorted(given_here) if key in rule_keys}:
        rule_sets = (
            rule_sets_of(rule_sets.to_dict(), changes)
            if rule_sets.is_list
            else RuleSets([overridden(rule_sets.first, changes)])
        )
    game = rule_sets.first_game
    if not game.cooperative and not values.get("opponent"):
        values["opponent"] = game.baseline
    if isinstance(name := lower_case(values.get("algorithm")), str) and name in given:
        values["algorithm"] = given[name]
    try:
        recipe = load_recipe(rule_sets, values)
    except SettingError as error:
        explain_as_a_rule(error, rule_sets, varied)
        if given and str(error).startswith("unknown key"):
            fix = f"every algorithm of a sweep needs its keys, so give {name} a sweep of its own"
            raise SettingError(f"{error} ({fix})", *error.where) from None
        raise
    for key, agent in named_in(recipe):
        if runs_code(agent):
            raise SettingError("a sweep may not name code to run", key)
    check_agents(rule_sets, recipe)
    return Job(
        algorithm_of(recipe).as_learnt(rule_sets), with_full_paths(recipe, rule_sets), values
    )


def _rules(entry: str | dict[str, Any], beside: Path) -> RuleSets:
    """A file is looked for beside the sweep file first."""
    if isinstance(entry, dict):
        rule_sets = rule_sets_of(entry, {}, beside)
    else:
        rule_sets = load_rule_sets(found_beside(entry, beside))
    if (game := rule_sets.first.game) not in (*preset_names(), *installed_games()):
        raise FoxError(f"a sweep's workers cannot find {game}; install it, with an entry point")
    return rule_sets
