"""Which runs are repeats of one method, and what to call it."""

import json
import warnings
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from fox_train.runs.migrations import STORED_ALGORITHMS
from fox_train.runs.stored import StoredRun

# These do not change what is learnt, or they belong to the task.
_INCIDENTAL: tuple[str, ...] = ("seed", "device", "opponent", "partner")
_INCIDENTAL += ("evaluations", "curve_games", "final_games")
# In the settings of a user's own loop, the other words may mean anything.
_INCIDENTAL_TO_ALL = ("seed", "device")

#: By the names that lead to each, the values as JSON.
_Settings = dict[tuple[str, ...], str]


def by_task_and_method(runs: Sequence[StoredRun]) -> dict[str, dict[str, list[StoredRun]]]:
    """Each method is named by the settings in which its algorithm's runs on one task differ."""
    groups: dict[tuple[str, str], list[StoredRun]] = defaultdict(list)
    driven = {run.recipe.algorithm for run in runs if not run.is_tracked}
    for run in sorted(runs, key=lambda run: run.recipe.seed):
        algorithm = run.recipe.algorithm
        algorithm += " (tracked)" * (run.is_tracked and algorithm in driven)
        groups[run.task, algorithm].append(run)
    methods = {group: _methods(members) for group, members in groups.items()}
    varied: set[tuple[str, tuple[str, ...]]] = set()
    for (_, algorithm), found in methods.items():
        first, *others = (settings for settings, _ in found)
        varied |= {(algorithm, key) for each in others for key, _ in each.items() ^ first.items()}

    named: dict[str, dict[str, list[StoredRun]]] = defaultdict(dict)
    for (task, algorithm), found in methods.items():
        for settings, repeats in found:
            shown = (_shown(*each) for each in settings.items() if (algorithm, each[0]) in varied)
            name = ", ".join([algorithm, *shown])
            # Different settings may look alike, and neither may take the other's place.
            while name in named[task]:
                name += "*"
            named[task][name] = _one_for_each_seed(repeats)
    return {task: dict(sorted(methods.items())) for task, methods in sorted(named.items())}


def full_names(methods: Mapping[str, list[StoredRun]]) -> dict[str, str]:
    """For one task's methods: the algorithm, and what each changed of the defaults of its day.

    Those of our own learners that this leaves alike also get the keys in which they differ.
    """
    ours = {
        name: run
        for name, (run, *_) in methods.items()
        if run.recipe.algorithm in STORED_ALGORITHMS
    }
    changed = {name: run.changes(run.rule_sets, run.recipe) for name, run in ours.items()}
    short = {name: _with_keys(run, changed[name]) for name, run in ours.items()}
    names = {name: name for name in methods}
    for name, run in ours.items():
        alike = [_settings(ours[other]) for other in ours if short[other] == short[name]]
        differing = [key[0] for each in alike for key, _ in each.items() ^ _settings(run).items()]
        names[name] = _with_keys(run, [*changed[name], *differing])
    return names


def _with_keys(run: StoredRun, keys: Collection[str]) -> str:
    """What is no key of a recipe is always told. The steps that were taken have a column."""
    untold = type(run.recipe).model_fields.keys() - {*keys}
    if not run.stopped_early:
        untold.add("steps")
    told = (each for each in _settings(run).items() if each[0][0] not in untold)
    return ", ".join(
        [run.recipe.algorithm, *(_shown(*each).removesuffix(" true") for each in told)]
    )


def _methods(runs: list[StoredRun]) -> list[tuple[_Settings, list[StoredRun]]]:
    """The different settings among one algorithm's runs on one task, each with its runs."""
    each = [(_settings(run), run) for run in runs]
    # Deep in a configuration, a seed is the run's own only if it is so in every run.
    seeds = {key for settings, _ in each for key in settings if key[-1] == "seed"}
    for settings, run in each:
        own = str(run.recipe.seed)
        seeds = {key for key in seeds if settings.get(key, own).strip('"') == own}
    methods: dict[object, tuple[_Settings, list[StoredRun]]] = {}
    for settings, run in each:
        kept = {key: value for key, value in settings.items() if key not in seeds}
        whole_rollouts = {} if run.is_tracked else {("steps",): str(run.recipe.rollouts)}
        methods.setdefault(frozenset((kept | whole_rollouts).items()), (kept, []))[1].append(run)
    return list(methods.values())


def _settings(run: StoredRun) -> _Settings:
    values = run.recipe.to_dict()
    if run.is_tracked:
        # A loop of one's own may end a little past its budget.
        values = {"steps": str(int(float(f"{run.steps:.2g}"))), **values.get("settings", {})}
        given = _flat({key: at for key, at in values.items() if key not in _INCIDENTAL_TO_ALL})
        return {key: value for key, value in given.items() if key[-1] != "device"}
    course = {
        "stopped at": run.stopped_early and str(run.steps),
        "extended from": run.extended_from,
        "from weights": run.first_weights,
        "continued by": run.continued_by,
    }
    values |= {key: value for key, value in course.items() if value}
    return _flat({key: value for key, value in values.items() if key not in _INCIDENTAL})


def _flat(values: Mapping[str, Any], within: tuple[str, ...] = ()) -> _Settings:
    flat: _Settings = {}
    for key, value in values.items():
        if isinstance(value, Mapping) and value:
            flat |= _flat(value, (*within, key))
        else:
            flat[*within, key] = json.dumps(value, sort_keys=True)
    return flat


def _shown(key: tuple[str, ...], value: str) -> str:
    return f"{'.'.join(key)} {_unquoted(json.loads(value))}"


def _unquoted(value: Any) -> str:
    """Another's values come back from their file as text, numbers too."""
    if isinstance(value, list):
        return f"[{', '.join(map(_unquoted, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_unquoted(at)}" for key, at in value.items()) + "}"
    return value if isinstance(value, str) else json.dumps(value)


def _one_for_each_seed(runs: Iterable[StoredRun]) -> list[StoredRun]:
    by_seed: dict[int, StoredRun] = {}
    for run in runs:
        if (first := by_seed.setdefault(run.recipe.seed, run)) is not run:
            said = f"{run.folder} repeats {first.folder}, and is left out: both have seed"
            warnings.warn(f"{said} {run.recipe.seed}", stacklevel=3)
    return list(by_seed.values())
