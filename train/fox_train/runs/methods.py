"""Which runs are repeats of one method, and what to call it."""

import warnings
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from fox_train.runs.recipe import AGENT_KEYS, ALGORITHMS
from fox_train.runs.recipe_files import load_recipe
from fox_train.runs.stored import StoredRun

# These do not change what is learnt, or they belong to the task.
_INCIDENTAL: tuple[str, ...] = ("seed", "device", "opponent", "partner")
_INCIDENTAL += ("evaluations", "curve_games", "final_games")
# In the settings of a user's own loop, the other words may mean anything.
_INCIDENTAL_TO_ALL = ("seed", "device")


def by_task_and_method(runs: Sequence[StoredRun]) -> dict[str, dict[str, list[StoredRun]]]:
    """Each method is named by the settings in which its algorithm's runs on one task differ."""
    groups: dict[tuple[str, str], dict[object, list[StoredRun]]] = defaultdict(dict)
    driven = {run.recipe.algorithm for run in runs if not run.is_tracked}
    for run in sorted(runs, key=lambda run: run.recipe.seed):
        whole_rollouts = {} if run.is_tracked else {"steps": str(run.recipe.rollouts)}
        method = frozenset((_settings(run) | whole_rollouts).items())
        algorithm = run.recipe.algorithm
        algorithm += " (tracked)" * (run.is_tracked and algorithm in driven)
        groups[run.task, algorithm].setdefault(method, []).append(run)
    varied: set[tuple[str, str]] = set()
    for (_, algorithm), methods in groups.items():
        first, *others = (_settings(repeats[0]) for repeats in methods.values())
        varied |= {(algorithm, key) for each in others for key, _ in each.items() ^ first.items()}

    named: dict[str, dict[str, list[StoredRun]]] = defaultdict(dict)
    for (task, algorithm), methods in groups.items():
        for repeats in methods.values():
            settings = _settings(repeats[0]).items()
            shown = (f"{key} {value}" for key, value in settings if (algorithm, key) in varied)
            named[task][", ".join([algorithm, *shown])] = _one_for_each_seed(repeats)
    return {task: dict(sorted(methods.items())) for task, methods in sorted(named.items())}


def full_name(run: StoredRun) -> str | None:
    """The algorithm, and where the recipe differs from its default, if we know that."""
    if run.recipe.algorithm not in ALGORITHMS:
        return None
    default = _as_text(load_recipe(run.rules, algorithm=run.recipe.algorithm).to_dict())
    changes = (
        f"{key} {value}".removesuffix(" true")
        for key, value in _settings(run).items()
        if value != default.get(key) and key != "steps"
    )
    return ", ".join([run.recipe.algorithm, *changes])


def _settings(run: StoredRun) -> dict[str, str]:
    values = run.recipe.to_dict()
    if run.is_tracked:
        # A loop of one's own may end a little past its budget.
        values = {"steps": int(float(f"{run.steps:.2g}")), **values.get("settings", {})}
        kept = (key for key in values if key not in _INCIDENTAL_TO_ALL)
        return {key: str(values[key]).replace("'", "") for key in kept}
    course = {
        "stopped at": run.stopped_early and str(run.steps),
        "extended from": run.extended_from,
        "from weights": run.first_weights,
    }
    return _as_text(values | {key: value for key, value in course.items() if value})


def _as_text(values: Mapping[str, Any]) -> dict[str, str]:
    """Another's values come back from their file as text, so a list's entries lose their quotes."""
    return {
        key: str(value) if key in AGENT_KEYS else str(value).lower().replace("'", "")
        for key, value in values.items()
        if key not in _INCIDENTAL
    }


def _one_for_each_seed(runs: Iterable[StoredRun]) -> list[StoredRun]:
    by_seed: dict[int, StoredRun] = {}
    for run in runs:
        if (first := by_seed.setdefault(run.recipe.seed, run)) is not run:
            warnings.warn(f"{run.folder} repeats {first.folder}, and is left out", stacklevel=3)
    return list(by_seed.values())
