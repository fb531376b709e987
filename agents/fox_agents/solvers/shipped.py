"""Perfect play on each preset, or a bound on it, as `make optima` had the solvers write it."""

import functools
import json
from pathlib import Path
from typing import Any

from fox_agents.solvers.cache import identity_of
from fox_agents.solvers.solution import Solution
from fox_agents.value_policy import solved_form
from fox_envs import Policy, Rules

FOLDER = Path(__file__).with_name("optima")
_FIGURES = "kind", "by_seat", "residual", "converged", "detail"


def shipped_solution(rules: Rules, others: Policy | None) -> Solution | None:
    """Figures without a policy, if these are a preset's rules and its usual other seats."""
    if (found := _records().get(_key(rules, others))) is None:
        return None
    figures = {name: found[name] for name in _FIGURES}
    return Solution(rules, opponent=None if others is None else others.name, **figures)


def record_of(solution: Solution, others: Policy | None, solver_version: str) -> dict[str, Any]:
    """What a preset's file holds."""
    rules_hash, identity = _key(solution.rules, others)
    about = {"rules_hash": rules_hash, "others": identity, "solver_version": solver_version}
    return about | {name: getattr(solution, name) for name in _FIGURES}


def _key(rules: Rules, others: Policy | None) -> tuple[str, str | None]:
    return solved_form(rules).hash, "nobody" if others is None else identity_of(others)


@functools.cache
def _records() -> dict[tuple[str, str | None], dict[str, Any]]:
    records = (json.loads(path.read_bytes()) for path in FOLDER.glob("*.json"))
    return {(each["rules_hash"], each["others"]): each for each in records}
