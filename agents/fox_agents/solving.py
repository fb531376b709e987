"""Exact answers, for rules and agents as users name them."""

import warnings

from fox_agents.game_agents import solver_for
from fox_agents.mdp.table import MDP
from fox_agents.registry import AgentLike, PartnerLike, load_agent, load_task
from fox_agents.solvers.solution import Solution
from fox_agents.system.terminal import reporting
from fox_envs import FoxError, load_rules
from fox_envs.catalog import RulesLike
from fox_envs.extras import require_extra
from fox_envs.task import Task


def solve(
    rules: RulesLike,
    *,
    opponent: AgentLike | None = None,
    partner: PartnerLike | None = None,
    detail: int | None = None,
    progress: bool = False,
) -> Solution:
    """The win chance of perfect play: the best response to `opponent` or `partner`, if any.

    Where Outfoxed! is too large for that, it is an upper bound, and `exact` is false. `detail`
    asks for the whole team's bound in any case: the more detail, the tighter and the costlier.
    With a `Pool` it is a bound too: the mean of the best responses to its members.
    """
    rules = load_rules(rules)
    if detail is not None:
        if opponent is not None or partner is not None:
            raise FoxError(
                "detail is for the bound on a whole team, so it takes no opponent or partner"
            )
        with reporting(progress) as report:
            return solver_for(Task.of(rules)).bound(detail, report)
    task = load_task(rules, opponent, partner, progress=progress)
    with reporting(progress) as report:
        return solver_for(task).best_known(report)


def solve_equilibrium(rules: RulesLike, *, progress: bool = False) -> Solution:
    """One policy for all seats of a race, with its measured exploitability."""
    rules = load_rules(rules)
    with reporting(progress) as report:
        return solver_for(Task.of(rules)).equilibrium(report)


def exact_value(
    rules: RulesLike,
    agent: AgentLike,
    *,
    opponent: AgentLike | None = None,
    partner: PartnerLike | None = None,
    progress: bool = False,
) -> Solution:
    """The win chance of a memoryless agent, by seat."""
    rules = load_rules(rules)
    task = load_task(rules, opponent, partner, progress=progress)
    policy = load_agent(agent, task, progress=progress)
    with reporting(progress) as report:
        return solver_for(task).policy_value(policy, report)


def exploitability(rules: RulesLike, agent: AgentLike, *, progress: bool = False) -> float:
    """The most that one seat of a race gains by deviating, when a memoryless agent holds all."""
    rules = load_rules(rules)
    policy = load_agent(agent, rules, progress=progress)
    with reporting(progress) as report:
        found = solver_for(Task.of(rules)).self_play(policy, report)
    if not found.converged:
        warnings.warn(
            f"the exploitability is not exact; its sweeps ended at residual {found.residual:.1e}",
            stacklevel=2,
        )
    assert found.exploitability is not None
    return found.exploitability


def as_mdp(rules: RulesLike, opponent: AgentLike | None = None, *, progress: bool = False) -> MDP:
    """A small game as tables: from a seat drawn evenly against `opponent`, or for the whole team.

    Raises `TooLargeError` for rules with over 2,500,000 positions.
    """
    require_extra("mdp", "as_mdp", ["scipy"])
    from fox_agents.mdp.building import build, require_small

    rules = load_rules(rules)
    # First against the baseline, because loading another opponent may solve the game.
    require_small(solver_for(load_task(rules)))
    task = load_task(rules, opponent, progress=progress)
    with reporting(progress) as report:
        return build(solver_for(task), report)
