"""Why an evaluation has no regret, and which command gives it."""

import shlex
from collections.abc import Sequence

from fox_agents import MCTS
from fox_agents.for_each import under
from fox_agents.solvers.cache import identity_of
from fox_agents.solvers.memoryless import has_memory
from fox_agents.value_policy import solved_form
from fox_envs import Policy, Rules
from fox_envs.catalog import equal_preset
from fox_envs.engine.partners import Partners, taken_apart
from fox_envs.rule_lists import first_game
from fox_envs.rule_sets import AnyRules, RuleSets
from fox_train.evaluation.results import AgentResult, Reference

SAY_SOLVE = "add --solve to fox eval (in Python, solve=True)"
CUT_SHORT = (
    "There is no regret where max_turns cut a game short, since the solvers ignore it; "
    "raise it with --set max_turns=N."
)


def why_no_regret(
    rules: AnyRules, others: Policy | None, best: Reference | None, results: Sequence[AgentResult]
) -> str:
    """Empty if every agent has one."""
    if best is not None:
        return CUT_SHORT * any(each.regret is None for each in results)
    first = first_game(rules).rules
    # Beside partners, a whole team's figure would have done.
    rival = None if isinstance(others, Partners) else under(others, first)
    if rival is not None and (isinstance(rival, MCTS) or has_memory(rival, first)):
        return (
            f"There is no regret, because no table can hold how {rival.name} plays. "
            f"Another opponent gives it, such as --opponent {first_game(rules).baseline}."
        )
    if rival is not None and identity_of(rival) is None:
        return (
            f"There is no regret, because that means asking {rival.name} about every position. "
            f"To do so, {SAY_SOLVE}."
        )
    if isinstance(rules, RuleSets):
        return (
            "There is no regret, because these rule sets take too long to solve unasked. "
            f"To solve them once for all commands, {SAY_SOLVE}."
        )
    return (
        "There is no regret, because these rules take too long to solve unasked. "
        f"Run `{_solve_command(rules, others)}` once, or {SAY_SOLVE}."
    )


def _solve_command(rules: Rules, others: Policy | None) -> str:
    words = ["fox", "solve", equal_preset(solved_form(rules)) or "RULES"]
    for each in taken_apart(others):
        if isinstance(others, Partners):
            words += ["--partner", each.name]
        elif each.name != first_game(rules).baseline:
            words += ["--opponent", each.name]
    return shlex.join(words)
