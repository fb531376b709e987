"""From what a user calls an agent to a policy."""

import copy
import functools
import importlib
import os
import re
from collections.abc import Callable
from typing import Any, TypeAlias

from fox_agents.kits import kit_for
from fox_agents.mcts.policy import MCTS
from fox_agents.shipped import SHIPPED, is_shipped, load_shipped
from fox_agents.system.terminal import reporting
from fox_agents.weights import load_weights
from fox_envs import FoxError, Policy, Rules
from fox_envs.adapters.one_seat import opponent_for
from fox_envs.catalog import RulesLike, load_game
from fox_envs.engine.scripted import as_policy
from fox_envs.errors import suggest
from fox_envs.policy import PolicyLike

AgentLike: TypeAlias = PolicyLike | os.PathLike[str]

_DESCRIPTIONS = {
    "random": "Picks any legal move, each as likely as the next.",
    "mcts": "Tries each move in many imagined games, and takes the one that did best.",
    "pretrained": "Strong: a network that learnt this game by playing it.",
    "champion": "The strongest network that we have trained for these rules.",
    "optimal": "Perfect play, looked up in a table of every position. It may have to solve first.",
}
_MODULE_AND_CALLABLE = re.compile(r"[^\W\d][\w.]*:[^\W\d][\w.]*")


def agent_names(rules: RulesLike) -> list[str]:
    """The built-in agents that play this game."""
    game = load_game(rules)
    return ["random", game.baseline, *_factories(game.rules), *kit_for(game.rules).solver.agents]


def baseline_names(rules: RulesLike) -> list[str]:
    """The scripted agents that a trained one is shown beside, the reference baseline first."""
    game = load_game(rules)
    return [game.baseline, *kit_for(game.rules).baselines(game.rules), "random"]


def standard_names(rules: RulesLike) -> list[str]:
    """The baselines, and the stronger agents that need no solve and no long search."""
    game = load_game(rules)
    shipped = ["pretrained"] * is_shipped("pretrained", game.rules)
    return [*baseline_names(rules), *kit_for(game.rules).strong, *shipped]


def agent_description(name: str, rules: Rules) -> str:
    """Empty unless it is built in."""
    return {**_DESCRIPTIONS, **kit_for(rules).descriptions}.get(name, "")


def load_agent(
    agent: AgentLike, rules: RulesLike, *, opponent: AgentLike | None = None, progress: bool = False
) -> Policy:
    """A policy for these rules.

    `agent` is a built-in name, a run folder, a weights or ONNX file, `module:callable`, a `Policy`
    or a function `f(observation, mask) -> action`. `optimal` is the best response to `opponent`. It
    and `equilibrium` solve the game if it is not cached, with a bar if `progress` is set.
    """
    game = load_game(rules)
    if isinstance(agent, str) and not os.path.exists(agent):  # noqa: PTH110 (Path.exists can raise)
        agent = respelt(agent, game.rules)
    if isinstance(agent, os.PathLike):
        agent = load_weights(agent, game.rules)
    elif isinstance(agent, str) and agent in kit_for(game.rules).solver.agents:
        agent = _solved(agent, game.rules, opponent, progress)
    elif isinstance(agent, str) and agent not in ("random", game.baseline):
        agent = _named(agent, game.rules)
    return as_policy(agent, game)


def load_opponent(
    opponent: AgentLike | None, rules: RulesLike, *, progress: bool = False
) -> Policy | None:
    """The policy for the other seats, if the game has any."""
    game = load_game(rules)
    if opponent is None or game.cooperative:
        return opponent_for(game, None if opponent is None else str(opponent))
    return load_agent(opponent, game.rules, progress=progress)


def respelt(agent: str, rules: RulesLike) -> str:
    """A built-in name in its own letter case. Any other name stays as it is."""
    if os.path.exists(agent):  # noqa: PTH110 (Path.exists can raise)
        # Users had run folders of this name before it was built in.
        return f"./{agent}" if agent == "champion" else agent
    return agent.lower() if agent.lower() in agent_names(rules) else agent


def runs_code(agent: str) -> bool:
    """Whether loading this agent would import a module."""
    return bool(_MODULE_AND_CALLABLE.fullmatch(agent))


def _factories(rules: Rules) -> dict[str, Callable[[Any], Policy]]:
    shipped = {name: functools.partial(load_shipped, name) for name in SHIPPED}
    return {**kit_for(rules).agents, "mcts": lambda rules: MCTS(), **shipped}


def _solved(name: str, rules: Rules, opponent: AgentLike | None, progress: bool) -> Policy:
    rival = load_opponent(opponent, rules, progress=progress)
    with reporting(progress) as report:
        if name == "equilibrium":
            solution = kit_for(rules).solver.equilibrium(rules, report)
        else:
            solution = kit_for(rules).solver.optimum(rules, rival, report)
    assert solution.policy is not None
    return solution.policy


def _named(name: str, rules: Rules) -> Policy:
    if factory := _factories(rules).get(respelt(name, rules)):
        policy = factory(rules)
        policy.name = name
        return policy
    if os.path.exists(name):  # noqa: PTH110 (Path.exists can raise)
        return load_weights(name, rules)
    if runs_code(name):
        policy = copy.copy(as_policy(imported(name), load_game(rules)))
        policy.name = name
        return policy
    raise FoxError(
        f"no file, folder or {rules.game} agent named {name!r}; {suggest(name, agent_names(rules))}"
    )


def imported(name: str) -> Any:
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
