"""Perfect play under each rule set of an evaluation, and whose values weigh its decisions."""

import functools
from dataclasses import dataclass
from statistics import fmean
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from fox_agents import Solution, ValuePolicy
from fox_agents.for_each import ForEach, Kept, under
from fox_agents.kits import Estimator, best_values, kit_for
from fox_agents.solvers.effort import QUICK_LIST
from fox_agents.solvers.resources import OnProgress, silent
from fox_envs import Policy, Rules
from fox_envs.engine.partners import Partners
from fox_envs.rule_sets import AnyRules, RuleSets, members_of
from fox_train.evaluation.results import Reference

#: What is solved: only what is quick, the optimum or a bound however long it takes, or the optimum.
Solving: TypeAlias = Literal["unasked", "best_known", "optimum"]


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

    The arguments decide whether a table judges, and the cache does not. Rules that are not solved
    here get the figure that is shipped or was proved before, without its table.
    """

    def __init__(
        self,
        rules: AnyRules,
        others: Policy | None,
        solving: Solving = "unasked",
        *,
        regret: bool = True,
        explain: int = 0,
    ) -> None:
        self._rules, self._others = rules, others
        self._solving, self._regret, self._explain = solving, regret, explain
        self._judges_by_table = True
        self._findings: dict[Rules, Finding] = {}
        self._in_memory = functools.lru_cache(1)(self._find)
        self.report: OnProgress = silent

    def judge_without_tables(self) -> None:
        """For games that go on from some that no table judged."""
        self._judges_by_table = False
        self._findings.clear()
        self._in_memory.cache_clear()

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

    @functools.cached_property
    def _quick(self) -> set[Rules]:
        """Those that are solved unasked: none, if that would take long or be in vain."""
        quick, seconds = set(), 0.0
        for rules in self._places:
            solver, others = kit_for(rules).solver, under(self._others, rules)
            if (work := solver.quick(rules, others, self._report_on(rules))) is not None:
                quick.add(rules)
                if (seconds := seconds + work.seconds) > QUICK_LIST:
                    return set()
            elif len(self._places) > 1 and not (self._explain or solver.known(rules, others)):
                return set()
        return quick

    @functools.cached_property
    def _places(self) -> dict[Rules, int]:
        return {rules: at for at, rules in enumerate(dict.fromkeys(members_of(self._rules)))}

    def _report_on(self, rules: Rules) -> OnProgress:
        if (count := len(self._places)) == 1:
            return self.report
        done = self._places[rules]
        return lambda _, share: self.report("Solving the rule sets", (done + share) / count)

    def _solution(self, rules: Rules, others: Policy | None) -> Solution | None:
        solver, report = kit_for(rules).solver, self._report_on(rules)
        if self._solving == "optimum":
            return solver.optimum(rules, others, report)
        if not (self._regret or self._explain):
            return None
        if self._solving == "best_known":
            return solver.best_known(rules, others, report)
        if rules in self._quick:
            return solver.unasked(rules, others, report)
        return solver.known(rules, others)

    def _find(self, rules: Rules) -> _InMemory:
        best = self._solution(rules, others := under(self._others, rules))
        table = best if self._judges_by_table else None
        is_exact = table is not None and table.policy is not None and table.policy.exact
        is_judged = self._explain or (self._regret and is_exact)
        judge = best_values(rules, others, table) if is_judged else None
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
