"""Perfect play under each rule set of an evaluation, and whose values weigh its decisions."""

import functools
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

import numpy as np

from fox_agents import Solution, ValuePolicy
from fox_agents.for_each import ForEach, Kept, under
from fox_agents.kits import Estimator, best_values, kit_for
from fox_agents.solvers.generic import PATIENCE_IN_A_LIST
from fox_agents.solvers.resources import OnProgress, silent
from fox_envs import Policy, Rules
from fox_envs.engine.partners import Partners
from fox_envs.rule_sets import AnyRules, RuleSets, members_of
from fox_train.evaluation.results import Reference


@dataclass(frozen=True)
class Finding:
    """What stays of one rule set's solution once its tables are gone."""

    reference: Reference | None
    has_exact_table: bool
    #: What the losses rest on, if they are estimates.
    basis: str


class _InMemory(NamedTuple):
    solution: Solution | None
    judge: Estimator | None


class References:
    """Each rule set is solved when it is first needed, and only the latest keeps its tables.

    Without `solves`, only what is cached or quick is found.
    """

    def __init__(
        self, rules: AnyRules, others: Policy | None, *, solves: bool, regret: bool, explain: int
    ) -> None:
        self._rules, self._others = rules, others
        self._solves, self._regret, self._explain = solves, regret, explain
        self._findings: dict[Rules, Finding] = {}
        self._in_memory = functools.lru_cache(1)(self._find)
        #: Told of a single rule set's solve. A list's are short, and part of the play.
        self.report: OnProgress = silent

    def judge(self, rules: Rules) -> ValuePolicy | None:
        found = self._in_memory(rules).judge
        return None if found is None else found.values

    def optimal(self) -> Policy:
        """Not every solution is cached, so this plays from the tables that judge."""
        if isinstance(self._rules, RuleSets):
            return ForEach(Kept(self._optimal, room=0), self._rules.members[0])
        return self._optimal(self._rules)

    def findings(self) -> list[Finding]:
        for rules in members_of(self._rules):
            if rules not in self._findings:
                self._in_memory(rules)
        return [self._findings[rules] for rules in members_of(self._rules)]

    def mean(self) -> Reference | None:
        """Over the rule sets, if the regret is asked for and each has one."""
        each = [found.reference for found in self.findings() if found.reference is not None]
        if not self._regret or len(each) < len(members_of(self._rules)):
            return None
        by_seat = np.mean(np.broadcast_arrays(*(one.by_seat for one in each)), axis=0).tolist()
        kind = "upper_bound" if any(one.kind == "upper_bound" for one in each) else each[0].kind
        is_exact, recalls = all(one.exact for one in each), each[0].perfect_recall
        return Reference(kind, fmean(one.value for one in each), by_seat, is_exact, recalls)

    def _optimal(self, rules: Rules) -> Policy:
        solution = self._in_memory(rules).solution
        assert solution is not None
        assert solution.policy is not None
        return solution.policy

    def _find(self, rules: Rules) -> _InMemory:
        solver, others = kit_for(rules).solver, under(self._others, rules)
        is_one = not isinstance(self._rules, RuleSets)
        report, best = self.report if is_one else silent, None
        if self._solves:
            best = solver.optimum(rules, others, report)
        elif self._regret or self._explain:
            best = solver.at_hand(rules, others, report, 1 if is_one else PATIENCE_IN_A_LIST)
        is_exact = best is not None and best.policy is not None and best.policy.exact
        is_judged = self._explain or (self._regret and is_exact)
        judge = best_values(rules, others, best) if is_judged else None
        reference = None if best is None else Reference.of(best)
        self._findings[rules] = Finding(
            reference, is_exact and bool(is_judged), _basis(judge, others)
        )
        return _InMemory(best, judge)


def _basis(judge: Estimator | None, others: Policy | None) -> str:
    if judge is None or judge.values.exact:
        return ""
    assumed = "" if judge.opponent is None else f" and the others play {judge.opponent.name}"
    if isinstance(others, Partners) and judge.opponent is None:
        assumed = " in every seat"
    instead = f", not {others.name}" if others and judge.opponent is not others else ""
    return (
        f"Without an exact table, {judge.values.name} judges, and misses its own mistakes. "
        f"Its chances hold if it plays on{assumed}{instead}."
    )
