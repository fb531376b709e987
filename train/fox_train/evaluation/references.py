"""Perfect play under each rule set of an evaluation, and whose values weigh its decisions."""

import contextlib
import functools
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, TypeAlias

from fox_agents import Solution, ValuePolicy
from fox_agents.for_each import ForEach, Kept
from fox_agents.game_agents import Estimator, best_values, solver_for
from fox_agents.solvers.effort import QUICK_LIST
from fox_agents.solvers.resources import OnProgress, silent
from fox_agents.solvers.solution import mean_of
from fox_envs import FoxError, Policy, Rules
from fox_envs.engine.plan import Script
from fox_envs.scripted import script_of
from fox_envs.task import Task

#: What is solved: only what is quick, the optimum or a bound however long it takes, or the optimum.
Solving: TypeAlias = Literal["unasked", "best_known", "optimum"]


@dataclass(frozen=True)
class Finding:
    """What stays of one rule set's solution once its tables are gone."""

    #: Without its policy.
    solution: Solution | None
    has_exact_table: bool
    #: What the losses rest on, if they are estimates.
    basis: str


class _InMemory(NamedTuple):
    solution: Solution | None
    judge: Estimator | None


class References:
    """Each rule set is solved when it is first needed, and the latest `kept` keep their tables.

    The arguments decide whether a table judges, and the cache does not. Rules that are not solved
    here get the figure that is shipped or was proved before, without its table.
    """

    def __init__(
        self,
        task: Task[Any],
        solving: Solving = "unasked",
        *,
        regret: bool = True,
        explain: int = 0,
        kept: int = 1,
    ) -> None:
        self.task, self._rule_sets = task, task.rule_sets
        self._solving, self.regret, self._explain = solving, regret, explain
        self._judges_by_table = True
        self._findings: dict[Rules, Finding] = {}
        self._in_memory = functools.lru_cache(kept)(self._find)
        self.judge_of_calls = functools.lru_cache(kept)(self._judge_of_calls)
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
        if self._rule_sets.is_list:
            return ForEach(Kept(self._optimal, room=0), self.task.rules)
        return self._optimal(self.task.rules)

    def findings(self) -> list[Finding]:
        for rules in self._rule_sets:
            if rules not in self._findings:
                self._in_memory(rules)
        return [self._findings[rules] for rules in self._rule_sets]

    def mean(self) -> Solution | None:
        """Over the rule sets, if the regret is asked for and each has a figure."""
        each = [found.solution for found in self.findings() if found.solution is not None]
        return mean_of(each) if self.regret and len(each) == len(self._rule_sets) else None

    def _judge_of_calls(self, rules: Rules) -> ValuePolicy | None:
        """An estimate costs nothing beside a call, unless it must watch the other seats play."""
        found = self.judge(rules)
        if found is None and self.regret and Script.PYTHON not in map(script_of, self.task.others):
            with contextlib.suppress(FoxError):
                return best_values(self.task.under(rules), None).values
        return found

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
            solver = solver_for(self.task.under(rules))
            if (work := solver.quick(self._report_on(rules))) is not None:
                quick.add(rules)
                if (seconds := seconds + work.seconds) > QUICK_LIST:
                    return set()
            elif len(self._places) > 1 and not (self._explain or solver.known()):
                return set()
        return quick

    @functools.cached_property
    def _places(self) -> dict[Rules, int]:
        return {rules: at for at, rules in enumerate(dict.fromkeys(self._rule_sets))}

    def _report_on(self, rules: Rules) -> OnProgress:
        if (count := len(self._places)) == 1:
            return self.report
        done = self._places[rules]
        return lambda _, share: self.report("Solving the rule sets", (done + share) / count)

    def _solution(self, rules: Rules, task: Task[Any]) -> Solution | None:
        solver, report = solver_for(task), self._report_on(rules)
        if self._solving == "optimum":
            return solver.optimum(report)
        if not (self.regret or self._explain):
            return None
        if self._solving == "best_known":
            return solver.best_known(report)
        if rules in self._quick:
            return solver.unasked(report)
        return solver.known()

    def _find(self, rules: Rules) -> _InMemory:
        best = self._solution(rules, task := self.task.under(rules))
        table = best if self._judges_by_table else None
        is_exact = table is not None and table.policy is not None and table.policy.exact
        is_judged = self._explain or (self.regret and is_exact)
        judge = best_values(task, table) if is_judged else None
        figures = None if best is None else replace(best, policy=None)
        self._findings[rules] = Finding(figures, is_exact and bool(is_judged), _basis(judge, task))
        return _InMemory(best, judge)


def _basis(judge: Estimator | None, task: Task[Any]) -> str:
    if judge is None or judge.values.exact:
        return ""
    assumed = f" and the others play {judge.others.name}" if judge.others else ""
    if task.has_partners and not judge.others:
        assumed = " in every seat"
    instead = f", not {task.others.name}" * (bool(task.others) and judge.others != task.others)
    return (
        f"Without an exact table, {judge.values.name} judges, and misses its own mistakes. "
        f"Its chances hold if it plays on{assumed}{instead}."
    )
