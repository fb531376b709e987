"""Which runs are repeats of one method, and what to call it."""

import warnings
from collections import defaultdict
from collections.abc import Iterable, Sequence

from fox_train.runs.recipe import Recipe
from fox_train.runs.recipe_files import load_recipe
from fox_train.runs.stored import StoredRun

# These do not change what is learnt, or they belong to the task.
_INCIDENTAL = ("seed", "device", "opponent", "evaluations", "curve_games", "final_games")


def by_task_and_method(runs: Sequence[StoredRun]) -> dict[str, dict[str, list[StoredRun]]]:
    """Each method is named by the settings in which its algorithm's runs on one task differ."""
    groups: dict[tuple[str, str], dict[object, list[StoredRun]]] = defaultdict(dict)
    for run in sorted(runs, key=lambda run: run.recipe.seed):
        method = _settings(run.recipe) | {"steps": str(run.recipe.rollouts)}
        groups[run.task, run.recipe.algorithm].setdefault(tuple(method.items()), []).append(run)
    varied: set[tuple[str, str]] = set()
    for (_, algorithm), methods in groups.items():
        first, *others = (_settings(repeats[0].recipe) for repeats in methods.values())
        varied |= {(algorithm, key) for each in others for key, _ in each.items() ^ first.items()}

    named: dict[str, dict[str, list[StoredRun]]] = defaultdict(dict)
    for (task, algorithm), methods in groups.items():
        for repeats in methods.values():
            settings = _settings(repeats[0].recipe).items()
            shown = (f"{key} {value}" for key, value in settings if (algorithm, key) in varied)
            named[task][", ".join([algorithm, *shown])] = _one_for_each_seed(repeats)
    return {task: dict(sorted(methods.items())) for task, methods in sorted(named.items())}


def full_name(run: StoredRun) -> str:
    """One that stands alone: the algorithm, and where the recipe differs from its default."""
    default = _settings(load_recipe(run.rules, algorithm=run.recipe.algorithm))
    changes = (
        f"{key} {value}".removesuffix(" true")
        for key, value in _settings(run.recipe).items()
        if value != default[key] and key != "steps"
    )
    return ", ".join([run.recipe.algorithm, *changes])


def _settings(recipe: Recipe) -> dict[str, str]:
    values = recipe.to_dict().items()
    return {key: str(value).lower() for key, value in values if key not in _INCIDENTAL}


def _one_for_each_seed(runs: Iterable[StoredRun]) -> list[StoredRun]:
    by_seed: dict[int, StoredRun] = {}
    for run in runs:
        if (first := by_seed.setdefault(run.recipe.seed, run)) is not run:
            warnings.warn(f"{run.folder} repeats {first.folder}, and is left out", stacklevel=3)
    return list(by_seed.values())
