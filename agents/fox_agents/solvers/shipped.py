"""Perfect play on each preset, or a bound on it, as `make optima` had the solvers write it."""

import functools
import json
from pathlib import Path
from typing import Any

from fox_agents.solvers.solution import Solution
from fox_agents.value_policy import solved_form
from fox_envs.task import Task

FOLDER = Path(__file__).with_name("optima")
_FIGURES = "kind", "by_seat", "residual", "converged", "detail"


def shipped_solution(task: Task[Any]) -> Solution | None:
    """Figures without a policy, if these are a preset's rules and its usual other seats."""
    if (found := _records().get(_key(task))) is None:
        return None
    figures = {name: found[name] for name in _FIGURES}
    return Solution(task.rules, opponent=task.others.name, **figures)


def record_of(solution: Solution, task: Task[Any], solver_version: str) -> dict[str, Any]:
    """What a preset's file holds."""
    rules_hash, identity = _key(task)
    about = {"rules_hash": rules_hash, "others": identity, "solver_version": solver_version}
    return about | {name: getattr(solution, name) for name in _FIGURES}


def _key(task: Task[Any]) -> tuple[str, str | None]:
    return solved_form(task.rules).hash, task.identity.key


@functools.cache
def _records() -> dict[tuple[str, str | None], dict[str, Any]]:
    records = (json.loads(path.read_bytes()) for path in FOLDER.glob("*.json"))
    return {(each["rules_hash"], each["others"]): each for each in records}
