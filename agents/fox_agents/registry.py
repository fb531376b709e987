"""From what a user calls an agent to a policy."""

import copy
import functools
import importlib
import os
import re
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from fox_agents.for_each import ForEach, Kept
from fox_agents.game_agents import game_agents, solver_for
from fox_agents.mcts.policy import MCTS
from fox_agents.pool import Pool
from fox_agents.shipped import CHAMPION, champion_file, has_champion, load_champion
from fox_agents.system.terminal import reporting
from fox_agents.weights import load_weights, weights_files
from fox_envs import FoxError, Policy, Rules, TextPolicy
from fox_envs.errors import suggest, users_code
from fox_envs.policy import PolicyLike
from fox_envs.rule_lists import first_game, load_rule_sets
from fox_envs.rule_sets import RuleSets, RuleSetsLike
from fox_envs.scripted import unchecked_policy
from fox_envs.settings.validation import checked_flag, lower_case
from fox_envs.task import Others, Task, TaskLike, make_task, policy_for

AgentLike: TypeAlias = PolicyLike | os.PathLike[str]
PartnerLike: TypeAlias = AgentLike | Sequence[AgentLike]

_DESCRIPTIONS = {
    "random": "Picks any legal move, each as likely as the next.",
    "mcts": "Tries each move in many imagined games, and takes the one that did best.",
    CHAMPION: "The strongest network that we have trained for these rules.",
    "optimal": "Perfect play, looked up in a table of every position. It may have to solve first.",
}
# For those whose class does not tell how they play.
_MANNERS = {
    "mcts": "tries each move in many imagined games, and takes the one that did best",
    CHAMPION: "is a very strong network that learnt this game by playing it",
    "equilibrium": "plays the best reply to players who all play as it does",
}
#: Names that stored runs and records may hold, each with the agent that took its place.
REPLACED = {"pretrained": CHAMPION}
_MODULE_AND_CALLABLE = re.compile(r"[^\W\d][\w.]*:[^\W\d][\w.]*")


def agent_names(rules: RuleSetsLike) -> list[str]:
    """The built-in agents that play this game."""
    game = first_game(rules)
    return [
        "random",
        game.baseline,
        *_factories(game.rules),
        *game_agents(game.rules).solver.agents,
    ]


def baseline_names(rules: RuleSetsLike) -> list[str]:
    """The scripted agents that a trained one is shown beside, the reference baseline first."""
    game = first_game(rules)
    return [game.baseline, *game_agents(game.rules).baselines(game.rules), "random"]


def script_names(rules: RuleSetsLike) -> list[str]:
    """The baselines, and the stronger agents that were not learnt."""
    return [*baseline_names(rules), *game_agents(first_game(rules).rules).strong]


def standard_names(rules: RuleSetsLike) -> list[str]:
    """The baselines, and the stronger agents that need no solve and no long search."""
    rule_sets = load_rule_sets(rules)
    shipped = [CHAMPION] * (not rule_sets.is_list and has_champion(rule_sets.first))
    return [*script_names(rule_sets), *shipped]


def agent_description(name: str, rules: Rules) -> str:
    """Empty unless it is built in."""
    return {**_DESCRIPTIONS, **game_agents(rules).descriptions}.get(name, "")


def load_agent(
    agent: AgentLike,
    rules: TaskLike,
    *,
    opponent: AgentLike | None = None,
    partner: PartnerLike | None = None,
    progress: bool = False,
) -> Policy:
    """A policy for these rules, or for every rule set of a list.

    `agent` is a built-in name, a run folder, a weights or ONNX file, `module:callable`,
    `pool:A,B`, a `Policy` or a function `f(observation, mask) -> action`. `optimal` is the best
    response to `opponent` or `partner`. It and `equilibrium` solve the game if it is not cached,
    with a bar if `progress` is set. A built-in name comes before a file of that name, which is
    `./NAME`.
    """
    rule_sets = rules.rule_sets if isinstance(rules, Task) else load_rule_sets(rules)
    game = rule_sets.first_game
    progress = checked_flag("progress", progress)
    if isinstance(agent, str):
        _warn_of_hidden_run(agent, game.rules)
        agent = respelt(agent, game.rules)
    if isinstance(agent, os.PathLike):
        agent = load_weights(agent, game.rules)
    elif isinstance(agent, str) and agent in game_agents(game.rules).solver.agents:
        task = load_task(rules, opponent, partner, progress=progress)
        agent = _made(functools.partial(_solved, agent, task, progress), rule_sets)
    elif isinstance(agent, str) and agent in _factories(game.rules):
        agent = _made(functools.partial(_built_in, agent), rule_sets)
    elif isinstance(agent, str) and agent not in ("random", game.baseline):
        agent = _named(agent, game.rules)
    return policy_for(agent, rule_sets)


def load_task(
    rules: TaskLike,
    opponent: AgentLike | None = None,
    partner: PartnerLike | None = None,
    *,
    progress: bool = False,
) -> Task[Any]:
    """The others may be anything that `load_agent` takes."""
    return make_task(rules, opponent, partner, functools.partial(load_agent, progress=progress))


def respelt(agent: str, rules: RuleSetsLike) -> str:
    """A built-in name in its own letter case. Any other name stays as it is."""
    name: str = lower_case(agent)
    return name if name in agent_names(rules) else agent


def check_name(name: str, rule_sets: RuleSets) -> None:
    """Raise unless it is a path, or a built-in agent that plays these rules. It loads nothing."""
    if (pool := pool_named(name)) is not None:
        for member in pool.given:
            check_name(member, rule_sets)
        return
    known, spelt = agent_names(rule_sets), lower_case(name)
    if spelt in REPLACED:
        raise FoxError(
            f"there is no longer an agent named {name!r}; {REPLACED[spelt]!r} has replaced it"
        )
    if spelt == CHAMPION:
        for each in rule_sets.members:
            champion_file(each)
    elif spelt not in known and not os.path.exists(name):  # noqa: PTH110 (Path.exists can raise)
        game = rule_sets.first.game
        raise FoxError(f"no file, folder or {game} agent named {name!r}; {suggest(name, known)}")


def runs_code(agent: str) -> bool:
    """Whether loading this agent would import a module."""
    return any(map(_MODULE_AND_CALLABLE.fullmatch, names_in(agent)))


def names_in(agent: str) -> Sequence[str]:
    """A pool's members, or else the name itself."""
    return [agent] if (pool := pool_named(agent)) is None else pool.given


def pool_named(name: str) -> Pool | None:
    return None if os.path.exists(name) else Pool.named(name)  # noqa: PTH110 (as above)


def _factories(rules: Rules) -> dict[str, Callable[[Any], Policy]]:
    return {**game_agents(rules).agents, "mcts": lambda rules: MCTS(), CHAMPION: load_champion}


def _warn_of_hidden_run(name: str, rules: Rules) -> None:
    if lower_case(name) in agent_names(rules) and weights_files(Path(name)):
        warnings.warn(f"{name} is the built-in agent; for the run, write ./{name}", stacklevel=3)


def _made(make: Callable[[Rules], Policy], rule_sets: RuleSets) -> Policy:
    return ForEach(Kept(make), rule_sets.first) if rule_sets.is_list else make(rule_sets.first)


def _built_in(name: str, rules: Rules) -> Policy:
    policy = _factories(rules)[name](rules)
    policy.name, policy.manner = name, _MANNERS.get(name, policy.manner)
    return policy


def _solved(name: str, task: Task[Any], progress: bool, rules: Rules) -> Policy:
    with reporting(progress) as report:
        if name == "equilibrium":
            solution = solver_for(Task.of(rules)).equilibrium(report)
        else:
            solution = solver_for(task.under(rules)).optimum(report)
    assert solution.policy is not None
    solution.policy.manner = _MANNERS.get(name) or _perfect_manner(task.others)
    return solution.policy


def _perfect_manner(others: Others) -> str:
    if not others:
        return "plays perfectly, as if its partners did too"
    (manner, *differing) = {each.manner for each in others}
    if differing or not manner:
        return "plays the best reply to other players, whose ways are not known"
    return f"plays perfectly, but assumes of each other player that it {manner}"


def _named(name: str, rules: Rules) -> Policy:
    if (pool := pool_named(name)) is not None:
        return pool
    if (policy := users_policy(name, rules)) is not None:
        return policy
    check_name(name, RuleSets([rules]))
    return load_weights(name, rules)


def users_policy(name: str, rules: RuleSetsLike) -> Policy | None:
    """What `module:callable` stands for, not yet checked against the rules; else None."""
    is_import = runs_code(name) and pool_named(name) is None
    if not is_import or os.path.exists(name):  # noqa: PTH110 (Path.exists can raise)
        return None
    policy = copy.copy(unchecked_policy(imported(name), first_game(rules)))
    if not (isinstance(policy, TextPolicy) and policy.is_named):
        policy.name = name
    return policy


def imported(name: str) -> Any:
    module_name, _, attributes = name.partition(":")
    try:
        with users_code(name):
            module = importlib.import_module(module_name)
    except ImportError as error:
        raise FoxError(f"{name}: {error}") from None
    try:
        found = functools.reduce(getattr, attributes.split("."), module)
    except AttributeError as error:
        raise FoxError(f"{name}: {error}") from None
    with users_code(name):
        return found() if isinstance(found, type) and issubclass(found, Policy) else found
