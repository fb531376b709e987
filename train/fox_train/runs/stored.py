"""Runs, read back from their folders or from an archive, which is one JSON file of many."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, Field

from fox_envs import FoxError
from fox_envs.catalog import changes_from_standard, equal_preset
from fox_envs.rule_lists import load_rule_sets
from fox_envs.rule_sets import RuleSets
from fox_envs.settings.files import read_mapping
from fox_train.evaluation.answer import best_estimate
from fox_train.evaluation.intervals import wilson
from fox_train.evaluation.results import AgentResult, Estimate, Reference, RuleSetResult
from fox_train.json_files import read_json
from fox_train.learners.algorithm import checked_track
from fox_train.learners.recipe import Kind, Recipe
from fox_train.runs.agent_names import is_pool
from fox_train.runs.curve import Curve
from fox_train.runs.defaults import changed_keys, first_defaults_for
from fox_train.runs.exam import Exam
from fox_train.runs.migrations import kind_of_run
from fox_train.runs.recipe_files import stored_recipe
from fox_train.runs.run_folder import CURVE_FILE, FORMAT_VERSION, RECIPE_FILE, RUN_FILE, read_rules

Paths = Iterable[str | os.PathLike[str]] | str | os.PathLike[str]
Values = dict[str, Any]


class _Result(BaseModel):
    """An archive need not hold more of an `AgentResult`."""

    agent: str = ""
    games: int = Field(ge=1)
    win_rate: float = Field(ge=0, le=1)
    adjusted: Estimate | None = None
    outcomes: dict[str, float] = {}
    by_rule_set: list[RuleSetResult] = []
    perfect_recall: bool = False

    def whole(self) -> AgentResult:
        wins = round(self.win_rate * self.games)
        return AgentResult(wins=wins, ci95=wilson(wins, self.games), by_seat=[], **dict(self))


class _Evaluation(BaseModel):
    results: list[_Result] = Field(min_length=1)
    reference: Reference | None = None


@dataclass(frozen=True, kw_only=True)
class Facts:
    """What a run file says. Release 0.1.0 wrote neither `kind` nor `changed_keys`."""

    kind: Kind | None = None
    core_seconds: float = 0
    stopped_early: bool = False
    #: The steps of the run that this one went on from.
    extended_from: int = 0
    #: A digest of the weights of a warm start, whose name may stand for others later.
    first_weights: str = ""
    #: The learner that took over from the recipe's, which is no more.
    continued_by: str = ""
    #: Where the recipe differed from the default of its day.
    changed_keys: list[str] | None = None
    #: What a learner that is not ours says that it uses.
    track: Annotated[str, AfterValidator(lambda track: track and checked_track(track))] = ""
    #: Whether it is meant for the standard benchmark, and so ends with an exam.
    entered: bool = False
    exam: Exam | None = None
    evaluation: _Evaluation | None = None

    def kind_for(self, recipe: Values) -> Kind:
        return self.kind or kind_of_run(recipe)

    def changes(self, rule_sets: RuleSets, recipe: Recipe) -> list[str]:
        if self.changed_keys is None:
            return changed_keys(recipe, first_defaults_for(rule_sets, recipe.algorithm))
        return self.changed_keys


@dataclass
class _Entry:
    name: str
    rules: Values
    recipe: Values
    curve: Curve
    facts: Facts


class _Archive(BaseModel):
    runs: list[_Entry]


@dataclass(frozen=True)
class StoredRun(Facts):
    folder: Path
    rule_sets: RuleSets
    recipe: Recipe
    curve: Curve
    #: Of the closing comparison: the agent's, and then any baselines'. Empty until it has finished.
    results: list[AgentResult] = field(default_factory=list)
    #: Perfect play, if it was known by then.
    reference: Reference | None = None

    @classmethod
    def load(cls, folder: Path) -> Self:
        rules, recipe = read_rules(folder), read_mapping(folder / RECIPE_FILE)
        return cls.of(
            folder, _Entry("", rules, recipe, Curve.load(folder / CURVE_FILE), read_facts(folder))
        )

    @classmethod
    def of(cls, folder: Path, entry: _Entry) -> Self:
        rule_sets, facts = load_rule_sets(entry.rules), entry.facts
        recipe = stored_recipe(entry.recipe, run=(kind := facts.kind_for(entry.recipe)))
        course: Values = vars(facts) | {"kind": kind}
        if (closing := facts.evaluation) is not None:
            course["results"] = [each.whole() for each in closing.results]
            course["reference"] = closing.reference
        return cls(folder, rule_sets, recipe, entry.curve, **course)

    @property
    def win_rate(self) -> float | None:
        """On the closing comparison's fresh games."""
        return self.results[0].win_rate if self.results else None

    @property
    def steps(self) -> int:
        """Learnt from, which is the recipe's number in whole rollouts."""
        return max((point.steps for point in self.curve.points), default=0)

    @property
    def best_win_rate(self) -> float:
        """A finished run's, less its luck, where that is the more precise."""
        return best_estimate(self.results[0])

    @property
    def is_tracked(self) -> bool:
        """Whether a user's own loop wrote it, through a `Tracker`."""
        return self.kind == "tracked"

    @property
    def title(self) -> str:
        """The task, with the changes that a hash would hide."""
        if self.rule_sets.is_list:
            held_out = self.rule_sets.held_out()
            return self.task + f", judged on {held_out.split}" * (held_out is not self.rule_sets)
        rules = self.rule_sets.first
        changes = "" if equal_preset(rules) else changes_from_standard(rules)
        return self.task + f" ({changes})" * bool(changes)

    @property
    def task(self) -> str:
        against = f" against {self.recipe.opponent}" if self.recipe.opponent else ""
        beside = f" beside {', '.join(self.recipe.partner)}" if self.recipe.partner else ""
        return self.rule_sets.label + against + beside

    @property
    def has_pool(self) -> bool:
        return any(map(is_pool, (self.recipe.opponent, *self.recipe.partner)))


def is_finished(folder: Path) -> bool:
    return read_facts(folder).evaluation is not None


def read_facts(folder: Path) -> Facts:
    path = folder / RUN_FILE
    return read_json(path, Facts, FORMAT_VERSION) if path.exists() else Facts()


def is_archive(path: Path) -> bool:
    return "runs" in read_json(path, dict, FORMAT_VERSION)


def find_runs(paths: Paths) -> list[StoredRun]:
    """The runs in these archives, and in these folders at any depth."""
    runs: dict[Path, StoredRun] = {}
    for path in map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths):
        if path.is_file():
            found = [_unpacked(path, e) for e in read_json(path, _Archive, FORMAT_VERSION).runs]
        else:
            curves = sorted(path.rglob(CURVE_FILE))
            found = [StoredRun.load(each.parent) for each in curves]
        if not found:
            raise FoxError(f"there is no run in {path}")
        runs |= {run.folder.resolve(): run for run in found}
    return list(runs.values())


def _unpacked(archive: Path, entry: _Entry) -> StoredRun:
    try:
        return StoredRun.of(archive / entry.name, entry)
    except FoxError as error:
        raise FoxError(f"{archive}, run {entry.name!r}: {error}") from None


def finished_runs(paths: Paths) -> list[StoredRun]:
    if not (runs := [run for run in find_runs(paths) if run.results]):
        raise FoxError("none of these runs has finished")
    return runs
