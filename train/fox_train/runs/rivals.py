"""How a run names the agents that it plays against, so that it meets the same ones on resuming."""

import contextlib
import hashlib
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from fox_envs.engine.partners import Partners, taken_apart

from fox_agents.registry import agent_names, respelt, runs_code
from fox_agents.trained.agent import TrainedAgent
from fox_agents.weights import load_weights
from fox_envs import FoxError, Policy
from fox_envs.rule_sets import AnyRules
from fox_envs.scripted import OBJECT_PREFIX, unmistakable_name
from fox_train.evaluation.evaluate import as_list
from fox_train.runs.recipe import AGENT_KEYS, Recipe


def with_full_paths(recipe: Recipe, rules: AnyRules) -> Recipe:
    """So that the run can be resumed from any folder."""
    pool = [_full(name, rules) for name in recipe.pool_baselines]
    agents = {key: _full(getattr(recipe, key), rules) for key in AGENT_KEYS}
    partner = [_full(name, rules) for name in recipe.partner]
    return recipe.model_copy(update={**agents, "pool_baselines": pool, "partner": partner})


def stored_names(
    others: Policy | None, opponent: Any, partner: Any, rules: AnyRules
) -> dict[str, Any]:
    """A recipe's keys for `others`, whom the caller gave as `opponent` or `partner`."""
    if not isinstance(others, Partners):
        return {"opponent": stored_name(others, opponent, rules)}
    given = zip(others.members, as_list(partner), strict=False)
    return {"opponent": "", "partner": tuple(stored_name(*pair, rules) for pair in given)}


def stored_name(rival: Policy | None, given: object, rules: AnyRules) -> str:
    """`given` is what the caller passed as the opponent, and `rival` what was made of it."""
    if rival is None:
        return ""
    if given is None or isinstance(given, str):
        return _full(rival.name, rules)
    return str(Path(rival.name).resolve()) if _is_stored(rival) else unmistakable_name(rival)


def _is_stored(rival: Policy) -> bool:
    """Whether its name is a path to its own weights, and not that of some other file."""
    with contextlib.suppress(FoxError, OSError):
        if isinstance(rival, TrainedAgent):
            stored = load_weights(rival.name, rival.rules)
            return weights_digest([stored]) == weights_digest([rival])
    return False


def is_code(name: str) -> bool:
    """Such an opponent must be given again, because no file may name it."""
    return runs_code(name) or name.startswith(OBJECT_PREFIX)


def weights_digest(agents: Iterable[Policy | None]) -> str:
    """Empty unless some are trained agents, whose files can change while their names stay."""
    return "".join(
        hashlib.sha256(tensor.tobytes()).hexdigest()
        for agent in taken_apart(*agents)
        if isinstance(agent, TrainedAgent)
        for _, tensor in sorted(agent.tensors().items())
    )


def _full(name: str, rules: AnyRules) -> str:
    is_built_in = respelt(name, rules) in agent_names(rules)
    is_path = not is_built_in and os.path.exists(name)  # noqa: PTH110 (Path.exists can raise)
    return str(Path(name).resolve()) if is_path else name
