"""How a run names the agents that it plays with, so that it meets the same ones on resuming."""

import contextlib
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from fox_agents.pool import PREFIX, Pool, spelt
from fox_agents.registry import agent_names, pool_named, respelt, runs_code
from fox_agents.trained.agent import TrainedAgent
from fox_agents.weights import load_weights
from fox_envs import FoxError, Policy
from fox_envs.rule_sets import RuleSets
from fox_envs.scripted import OBJECT_PREFIX, unmistakable_name
from fox_envs.task import Task
from fox_train.evaluation.entrants import as_list
from fox_train.learners.recipe import AGENT_KEYS, Recipe


def named_in(recipe: Recipe) -> list[tuple[str, str]]:
    """Each agent's key and name."""
    keys = *AGENT_KEYS, "pool_baselines"
    return [(key, name) for key in keys for name in as_list(getattr(recipe, key)) if name]


def renamed(recipe: Recipe, change: Callable[[str], str]) -> Recipe:
    single = {key: change(getattr(recipe, key)) for key in ("opponent", "warm_start")}
    many = {key: [*map(change, getattr(recipe, key))] for key in ("partner", "pool_baselines")}
    return recipe.model_copy(update=single | many)


def with_full_paths(recipe: Recipe, rule_sets: RuleSets) -> Recipe:
    """So that the run can be resumed from any folder."""
    return renamed(recipe, lambda name: _full(name, rule_sets))


def stored_names(task: Task[Any], opponent: Any, partner: Any) -> dict[str, Any]:
    """A recipe's keys for the other seats, which the caller gave as `opponent` or `partner`."""
    given = zip(task.others, as_list(opponent if partner is None else partner), strict=False)
    names = tuple(stored_name(*pair, task.rule_sets) for pair in given)
    return {"opponent": "", "partner": names} if task.has_partners else {"opponent": "".join(names)}


def stored_name(policy: Policy, given: object, rule_sets: RuleSets) -> str:
    """`given` is what the caller passed, and `policy` what was made of it."""
    if isinstance(policy, Pool):
        names, weights = zip(*_members(policy, rule_sets), strict=True)
        if len(names) > 1 and any(name.startswith(OBJECT_PREFIX) for name in names):
            return OBJECT_PREFIX + spelt((n.removeprefix(OBJECT_PREFIX) for n in names), weights)
        return _pool_name(names, weights)
    if given is None or isinstance(given, str):
        return _full(policy.name, rule_sets)
    return str(Path(policy.name).resolve()) if is_stored(policy) else unmistakable_name(policy)


def is_code(name: str) -> bool:
    """Such an agent must be given again, because no file may name it."""
    return name.startswith(OBJECT_PREFIX) or runs_code(name)


def is_pool(name: str) -> bool:
    return name.removeprefix(OBJECT_PREFIX).startswith(PREFIX) and "," in name


def _members(pool: Pool, rule_sets: RuleSets) -> Iterator[tuple[str, float]]:
    """Names and weights. A name cannot nest, so a pool within gives its own members."""
    for member, given, weight in zip(pool.members, pool.given, pool.weights, strict=True):
        if isinstance(member, Pool):
            whole = sum(member.weights)
            yield from ((name, weight * part / whole) for name, part in _members(member, rule_sets))
        else:
            yield stored_name(member, given, rule_sets), weight


def _pool_name(names: tuple[str, ...], weights: tuple[float, ...]) -> str:
    if len(names) == 1:
        return names[0]
    for name in names:
        if {",", "="} & {*name}:
            raise FoxError(f"a run cannot name {name} in a pool; move it to a path without , or =")
    return spelt(names, weights)


def is_stored(policy: Policy) -> bool:
    """Whether its name is a path to its own weights, and not that of some other file."""
    with contextlib.suppress(FoxError, OSError):
        if isinstance(policy, TrainedAgent):
            stored = load_weights(policy.name, policy.rules)
            return stored.identify().weights == policy.identify().weights
    return False


def _full(name: str, rule_sets: RuleSets) -> str:
    if (pool := pool_named(name)) is not None:
        return _pool_name(tuple(_full(each, rule_sets) for each in pool.given), pool.weights)
    if (built_in := respelt(name, rule_sets)) in agent_names(rule_sets):
        return built_in
    is_path = os.path.exists(name)  # noqa: PTH110 (Path.exists can raise)
    return str(Path(name).resolve()) if is_path else name
