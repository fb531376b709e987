"""From what a user calls an agent to a policy."""

import copy
import functools
import importlib
import os
import re
from collections.abc import Callable
from typing import Any, TypeAlias

from fox_agents.cautious import Cautious
from fox_agents.weights import load_weights
from fox_envs import FoxError, Policy, Rules
from fox_envs.catalog import RulesLike, load_game
from fox_envs.engine.scripted import as_policy
from fox_envs.errors import suggest
from fox_envs.policy import PolicyLike

AgentLike: TypeAlias = PolicyLike | os.PathLike[str]

_MODULE_AND_CALLABLE = re.compile(r"[^\W\d][\w.]*:[^\W\d][\w.]*")

# Agents beyond the reference baselines, by game.
_FACTORIES: dict[str, dict[str, Callable[[Rules], Policy]]] = {
    "outfoxed": {"cautious": lambda rules: Cautious()},
}


def agent_names(rules: RulesLike) -> list[str]:
    """The built-in agents that play this game."""
    game = load_game(rules)
    return ["random", game.baseline, *_FACTORIES.get(game.rules.game, {})]


def baseline_names(rules: RulesLike) -> list[str]:
    """The scripted agents that a trained one is shown beside, the reference baseline first."""
    game = load_game(rules)
    return [game.baseline, *_FACTORIES.get(game.rules.game, {}), "random"]


def load_agent(agent: AgentLike, rules: RulesLike) -> Policy:
    """A policy for these rules.

    `agent` is a built-in name, a run folder, a weights file, `module:callable`, a `Policy` or a
    function `f(observation, mask) -> action`.
    """
    game = load_game(rules)
    if isinstance(agent, os.PathLike):
        agent = load_weights(agent)
    elif isinstance(agent, str) and agent not in ("random", game.baseline):
        agent = _named(agent, game.rules)
    return as_policy(agent, game)


def runs_code(agent: str) -> bool:
    """Whether loading this agent would import a module."""
    return bool(_MODULE_AND_CALLABLE.fullmatch(agent))


def _named(name: str, rules: Rules) -> Policy:
    if factory := _FACTORIES.get(rules.game, {}).get(name):
        return factory(rules)
    if os.path.exists(name):  # noqa: PTH110 (Path.exists can raise)
        return load_weights(name)
    if runs_code(name):
        policy = copy.copy(as_policy(_imported(name), load_game(rules)))
        policy.name = name
        return policy
    raise FoxError(
        f"no file, folder or {rules.game} agent named {name!r}; {suggest(name, agent_names(rules))}"
    )


def _imported(name: str) -> Any:
    module_name, _, attributes = name.partition(":")
    try:
        module = importlib.import_module(module_name)
    except ImportError as error:
        raise FoxError(f"{name}: {error}") from None
    try:
        found = functools.reduce(getattr, attributes.split("."), module)
    except AttributeError as error:
        raise FoxError(f"{name}: {error}") from None
    return found() if isinstance(found, type) and issubclass(found, Policy) else found
