"""What every run writes, whoever drives it: the curve, the agents, the logs and the ending."""

import reprlib
import sys
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from fox_agents import save_weights
from fox_agents.registry import baseline_names
from fox_agents.solvers.resources import OnProgress
from fox_agents.trained.agent import TrainedAgent
from fox_agents.weights import weights_file, weights_files
from fox_envs import FoxError
from fox_envs.settings.validation import checked_number
from fox_envs.task import Task
from fox_train.evaluation.entrants import Entrant, listed
from fox_train.evaluation.results import AgentResult
from fox_train.evaluation.summary import Evaluation
from fox_train.learners.recipe import Recipe
from fox_train.reports.plots import draw_curves
from fox_train.runs import run_folder
from fox_train.runs.checkpoint import Cost
from fox_train.runs.curve import Curve, Point
from fox_train.runs.exam import examine
from fox_train.runs.protocol import task_for
from fox_train.runs.stored import StoredRun
from fox_train.training.assessor import Assessor
from fox_train.versions import versions

_LIBRARIES = {
    "torch": "torch",
    "stable_baselines3": "stable-baselines3",
    "sb3_contrib": "sb3-contrib",
}
# What an event can hold.
_MOST_STEPS = 2**63 - 1


class Seeds(NamedTuple):
    training: int
    curve: int
    final: int

    @classmethod
    def of_run(cls, seed: int) -> "Seeds":
        return cls(*np.random.SeedSequence(seed).generate_state(len(cls._fields)).tolist())


def as_figures(given: Any) -> dict[str, float]:
    try:
        return {str(name): float(figure) for name, figure in given.items()}
    except (AttributeError, TypeError, ValueError, RuntimeError):
        raise FoxError(f"figures to log map names to numbers, not {reprlib.repr(given)}") from None


class Recorder:
    """As a context, it keeps the logs open. The caller holds the folder."""

    def __init__(self, folder: Path, task: Task[Any], recipe: Recipe, curve: Curve) -> None:
        self.folder, self._rule_sets, self.recipe = folder, task.rule_sets, recipe
        self._assessor = Assessor(task.held_out())
        self.curve, self._seeds = curve, Seeds.of_run(recipe.seed)

    def __enter__(self) -> Self:
        used = [package for module, package in _LIBRARIES.items() if sys.modules.get(module)]
        # Late, because it imports torch where there is one.
        from fox_train.training.event_log import EventLog

        about = {"rules_hash": self._rule_sets.hash, "seed": self.recipe.seed}
        seeds = self._seeds._asdict()
        run_folder.note(self.folder, **about, derived_seeds=seeds, versions=versions(*used))
        self._logs = EventLog(self.folder / run_folder.TENSORBOARD_FOLDER)
        return self

    def __exit__(self, *_: object) -> None:
        self._logs.close()

    def log(self, steps: int, figures: Mapping[str, float]) -> None:
        self._logs.add(checked_number("steps", steps, 0, _MOST_STEPS), as_figures(figures))

    def find_table(self, report: OnProgress) -> None:
        """Before the first point, which would otherwise wait for a solve in silence."""
        self._assessor.optimum(report)

    def add_point(self, steps: int, cost: Cost, agent: Entrant) -> Point:
        curve, optimum = self.curve, self._assessor.optimum()
        # A run may go on from points that no table judged.
        if not curve.points or (curve.optimum is None and optimum is not None):
            self._play_baselines(optimum)
        (result,) = self._evaluate([agent], optimum)
        point = Point(steps, round(cost.seconds, 2), result.win_rate, result.ci95)
        figures = {"eval/win_rate": result.win_rate}
        if optimum is not None and result.adjusted is not None:
            # Not the result's own interval, which for a list is over rule sets.
            regret = optimum - result.adjusted.win_rate
            high, low = (optimum - end for end in result.adjusted.ci95)
            point = replace(point, regret=regret, regret_ci95=(low, high))
            figures |= {"eval/regret": regret, "eval/regret_low": low, "eval/regret_high": high}
        # The point counts only once all of it is stored, so a failed one can be added again.
        self._store(steps, agent)
        self.log(steps, figures)
        replace(curve, points=[*curve.points, point]).save(self.folder / run_folder.CURVE_FILE)
        curve.points.append(point)
        return point

    def closing_comparison(self, agent: Entrant, progress: bool, stopped_early: bool) -> Evaluation:
        baselines = {name: name for name in baseline_names(self._rule_sets)}
        # A folder may have a baseline's name.
        name = f"./{self.folder}" if str(self.folder) in baselines else str(self.folder)
        agents, games = listed({name: agent, **baselines}), self.recipe.final_games
        evaluation = self._assessor.closing(agents, games, self._seeds.final, progress)
        return replace(evaluation, stopped_early=stopped_early)

    def finish(self, agent: Entrant, cost: Cost, progress: bool, **facts: bool) -> Evaluation:
        evaluation = self.closing_comparison(agent, progress, facts.get("stopped_early", False))
        run = StoredRun.load(self.folder)
        run = replace(run, results=evaluation.results, reference=evaluation.reference)
        draw_curves([run], self.folder / run_folder.PICTURE_FILE)
        spent = {name: round(seconds, 2) for name, seconds in asdict(cost).items()}
        ending: dict[str, Any] = {"steps": self.curve.points[-1].steps, **spent, **facts}
        if run.entered and (task := task_for(self._rule_sets)) is not None:
            ending["exam"] = asdict(examine(task, agent, self.recipe.seed))
        # Written last, because it marks the run as finished.
        run_folder.note(self.folder, **ending, evaluation=evaluation.to_dict())
        return evaluation

    def _play_baselines(self, optimum: float | None) -> None:
        curve, played = self.curve, self._evaluate(baseline_names(self._rule_sets), optimum)
        curve.games = played[0].games
        curve.baselines = {each.agent: each.win_rate for each in played}
        if optimum is not None:
            curve.optimum = optimum
            curve.baseline_regrets = {
                each.agent: optimum - each.adjusted.win_rate for each in played if each.adjusted
            }

    def _evaluate(self, agents: Sequence[Entrant], optimum: float | None) -> list[AgentResult]:
        games, seed = self.recipe.curve_games, self._seeds.curve
        return self._assessor.point(listed(agents), games, seed, optimum is not None).results

    def _store(self, steps: int, agent: Entrant) -> None:
        """An agent that is code cannot be stored, and no earlier one may pass for it."""
        latest = None
        if isinstance(agent, TrainedAgent):
            (self.folder / run_folder.PAST_AGENTS_FOLDER).mkdir(exist_ok=True)
            save_weights(agent, run_folder.past_agent_file(self.folder, steps, agent.suffix))
            save_weights(agent, latest := weights_file(self.folder, agent))
        for path in weights_files(self.folder):
            if path != latest:
                path.unlink()
