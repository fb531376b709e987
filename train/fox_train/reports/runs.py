"""Run folders, read back and grouped by what they have in common."""

import os
import warnings
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic import BaseModel, Field

from fox_envs import FoxError, Rules, load_rules
from fox_envs.arrays import Floats
from fox_envs.config_files import read_mapping
from fox_train.evaluation.results import Estimate
from fox_train.json_files import read_json
from fox_train.training import run_folder
from fox_train.training.curve import Curve
from fox_train.training.recipe import Recipe
from fox_train.training.recipe_files import load_recipe

Paths = Iterable[str | os.PathLike[str]] | str | os.PathLike[str]

# Runs that differ only in these are repeats of one experiment.
_INCIDENTAL = ("seed", "device", "opponent")


class _Result(BaseModel):
    games: int
    win_rate: float
    adjusted: Estimate | None = None


class _Evaluation(BaseModel):
    results: list[_Result] = Field(min_length=1)


class _Facts(BaseModel):
    core_seconds: float = 0
    evaluation: _Evaluation | None = None


@dataclass(frozen=True)
class StoredRun:
    folder: Path
    rules: Rules
    recipe: Recipe
    curve: Curve
    core_seconds: float
    #: On the closing evaluation's fresh games; None until the run has finished.
    win_rate: float | None
    games: int = 0
    less_luck: Estimate | None = None

    @classmethod
    def load(cls, folder: Path) -> Self:
        rules = load_rules(folder / run_folder.RULES_FILE)
        recipe = load_recipe(rules, read_mapping(folder / run_folder.RECIPE_FILE))
        curve, facts = Curve.load(folder / run_folder.CURVE_FILE), _facts(folder)
        if facts.evaluation is None:
            return cls(folder, rules, recipe, curve, facts.core_seconds, None)
        final = facts.evaluation.results[0]
        ending = final.win_rate, final.games, final.adjusted
        return cls(folder, rules, recipe, curve, facts.core_seconds, *ending)

    @property
    def steps(self) -> int:
        """Learnt from, which is the recipe's number in whole rollouts."""
        return max((point.steps for point in self.curve.points), default=0)

    @property
    def task(self) -> str:
        against = f" against {self.recipe.opponent}" if self.recipe.opponent else ""
        return run_folder.rules_label(self.rules) + against


def is_finished(folder: Path) -> bool:
    return (folder / run_folder.RUN_FILE).exists() and _facts(folder).evaluation is not None


def _facts(folder: Path) -> _Facts:
    return read_json(folder / run_folder.RUN_FILE, _Facts, run_folder.FORMAT_VERSION)


def find_runs(paths: Paths) -> list[StoredRun]:
    """The runs in these folders, at any depth."""
    folders: dict[Path, Path] = {}
    for path in [paths] if isinstance(paths, str | os.PathLike) else paths:
        found = sorted(each.parent for each in Path(path).rglob(run_folder.CURVE_FILE))
        if not found:
            raise FoxError(f"there is no run in {path}")
        folders |= {folder.resolve(): folder for folder in found}
    return [StoredRun.load(folder) for folder in folders.values()]


def by_task_and_method(runs: Sequence[StoredRun]) -> dict[str, dict[str, list[StoredRun]]]:
    """A method is an algorithm, with the settings in which its runs on one task differ."""
    seen: dict[tuple[str, str, str], set[str]] = defaultdict(set)
    for run in runs:
        for key, value in _settings(run).items():
            seen[run.task, run.recipe.algorithm, key].add(value)
    varied = {(algorithm, key) for (_, algorithm, key), values in seen.items() if len(values) > 1}

    def method(run: StoredRun) -> str:
        algorithm, settings = run.recipe.algorithm, _settings(run).items()
        shown = (f"{key} {value}" for key, value in settings if (algorithm, key) in varied)
        return ", ".join([algorithm, *shown])

    groups: dict[str, dict[str, list[StoredRun]]] = defaultdict(lambda: defaultdict(list))
    for run in sorted(runs, key=lambda run: (run.task, method(run))):
        groups[run.task][method(run)].append(run)
    return {
        task: {name: without_repeats(repeats) for name, repeats in methods.items()}
        for task, methods in groups.items()
    }


def without_repeats(runs: Iterable[StoredRun]) -> list[StoredRun]:
    """One run for each seed, in their order."""
    by_seed: dict[int, StoredRun] = {}
    for run in sorted(runs, key=lambda run: run.recipe.seed):
        if (first := by_seed.setdefault(run.recipe.seed, run)) is not run:
            warnings.warn(f"{run.folder} repeats {first.folder}, and is left out", stacklevel=3)
    return list(by_seed.values())


def _settings(run: StoredRun) -> dict[str, str]:
    values = run.recipe.to_dict().items()
    return {key: str(value).lower() for key, value in values if key not in _INCIDENTAL}


@dataclass(frozen=True)
class Scores:
    tasks: list[str]
    #: For each method, final win rates by [run, task]: the dictionary that rliable takes.
    by_method: dict[str, Floats]

    def to_dict(self) -> dict[str, Any]:
        listed = {method: rates.tolist() for method, rates in self.by_method.items()}
        return {"tasks": self.tasks, "scores": listed}


def scores(paths: Paths) -> Scores:
    """The final win rates of the finished runs in these folders."""
    groups = by_task_and_method([run for run in find_runs(paths) if run.win_rate is not None])
    if not groups:
        raise FoxError("none of these runs has finished")
    by_method: dict[str, Floats] = {}
    for method in sorted({method for methods in groups.values() for method in methods}):
        rates = [[run.win_rate for run in methods.get(method, [])] for methods in groups.values()]
        if len(set(map(len, rates))) > 1:
            counts = (f"{len(each)} on {task}" for task, each in zip(groups, rates, strict=True))
            raise FoxError(
                f"{method} needs equally many runs of each task, not {', '.join(counts)}"
            )
        by_method[method] = np.array(rates, float).T
    return Scores(list(groups), by_method)
