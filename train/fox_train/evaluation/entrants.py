"""From what a user passes as agents, SB3 models included, to policies and a task."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

from fox_agents import Pool, load_agent
from fox_agents.game_agents import game_agents
from fox_agents.registry import AgentLike, respelt
from fox_envs import FoxError, Policy
from fox_envs.rule_sets import RuleSets
from fox_envs.task import Task, TaskLike, make_task
from fox_train.evaluation.live_model import Model, ModelPolicy

Entrant: TypeAlias = AgentLike | Model
Entrants: TypeAlias = Entrant | Sequence[Entrant] | Mapping[str, Entrant]
#: Each agent, with its name if it was given one.
Listed: TypeAlias = list[tuple[str | None, Entrant]]


def task_of(
    rules: TaskLike,
    opponent: Entrant | None = None,
    partner: Entrant | Sequence[Entrant] | None = None,
    progress: bool = False,
) -> Task[Any]:
    return make_task(rules, opponent, partner, functools.partial(loaded, progress=progress))


def listed(agents: Entrants) -> Listed:
    found: Listed
    if isinstance(agents, Mapping):
        found = [(str(name), agent) for name, agent in agents.items()]
    else:
        found = [(None, agent) for agent in as_list(agents)]
    if not found:
        raise FoxError("there is no agent to evaluate")
    return found


def names_and_policies(
    agents: Listed, rule_sets: RuleSets, optimal: Callable[[], Policy] | None, progress: bool
) -> tuple[list[str], list[Policy]]:
    """`optimal` makes the agent of that name, if it is given."""
    solved = game_agents(rule_sets.first).solver.agents
    spelt = [built_in_name(agent, rule_sets) for _, agent in agents]
    # Those that may have to solve come last, so that a mistake in another is told at once.
    made = {
        at: optimal()
        if optimal is not None and spelt[at] == "optimal"
        else loaded(agents[at][1], rule_sets, progress)
        for at in sorted(range(len(agents)), key=lambda at: spelt[at] in solved)
    }
    policies = [made[at] for at in range(len(agents))]
    named = zip(agents, policies, strict=True)
    return [policy.name if name is None else name for (name, _), policy in named], policies


def built_in_name(agent: Entrant, rule_sets: RuleSets) -> str:
    return respelt(agent, rule_sets) if isinstance(agent, str) else ""


def as_list(agents: object) -> list[Any]:
    return [*agents] if isinstance(agents, Sequence) and not isinstance(agents, str) else [agents]


def loaded(agent: Entrant, rule_sets: RuleSets, progress: bool = False) -> Policy:
    if isinstance(agent, Pool):
        return agent.with_each(lambda member: loaded(member, rule_sets, progress))
    playable = ModelPolicy(agent, rule_sets.first_game) if isinstance(agent, Model) else agent
    return load_agent(playable, rule_sets, progress=progress)
