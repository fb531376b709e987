"""Why an evaluation has no regret, and which command gives it."""

import shlex
from collections.abc import Sequence
from typing import Any

from fox_agents import MCTS
from fox_agents.pool import draws
from fox_agents.solvers.memoryless import has_memory
from fox_agents.value_policy import solved_form
from fox_envs.catalog import equal_preset
from fox_envs.task import Task
from fox_train.evaluation.results import AgentResult, Reference

SAY_SOLVE = "add --solve to fox eval (in Python, solve=True)"
CUT_SHORT = (
    "There is no regret where max_turns cut a game short, since the solvers ignore it; "
    "raise it with --set max_turns=N."
)


def why_no_regret(task: Task[Any], best: Reference | None, results: Sequence[AgentResult]) -> str:
    """Empty if every agent has one."""
    if best is not None:
        return CUT_SHORT * any(each.regret is None for each in results)
    # Beside partners, a whole team's figure would have done.
    tables = [] if task.opponent is None else draws(task.under(task.rules))
    for rival in (table.others[0] for _, table in tables):
        if isinstance(rival, MCTS) or has_memory(rival, task.rules):
            return (
                f"There is no regret, because no table can hold how {rival.name} plays. "
                f"Another opponent gives it, such as --opponent {task.game.baseline}."
            )
        if rival.identify().key is None:
            return (
                f"There is no regret, because that means asking {rival.name} about every "
                f"position. To do so, {SAY_SOLVE}."
            )
    if task.rule_sets.is_list:
        return (
            "There is no regret, because these rule sets take too long to solve unasked. "
            f"To solve them once for all commands, {SAY_SOLVE}."
        )
    return (
        "There is no regret, because these rules take too long to solve unasked. "
        f"Run `{_solve_command(task)}` once, or {SAY_SOLVE}."
    )


def _solve_command(task: Task[Any]) -> str:
    words = ["fox", "solve", equal_preset(solved_form(task.rules)) or "RULES"]
    for each in task.others if task.has_partners else task.others[:1]:
        if task.has_partners or each.name != task.game.baseline:
            words += [f"--{task.role}", each.name]
    return shlex.join(words)
