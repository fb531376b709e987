"""Which runs count for the standard benchmark, and the methods that they make up."""

import dataclasses
import warnings
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from fox_agents import load_weights
from fox_agents.system.terminal import reporting
from fox_agents.weights import weights_files
from fox_envs import FoxError
from fox_train.learners.algorithm import TRACKS
from fox_train.reports.standard.scoring import Method, StandardReport, beside_ours, track_by_name
from fox_train.runs.exam import Exam, examine, mean_mistakes
from fox_train.runs.methods import by_task_and_method
from fox_train.runs.protocol import Protocol, StandardTask
from fox_train.runs.stored import StoredRun

# A loop of one's own may end a little past its budget.
_SLACK = 1.02
# The protocol sets these, or they change nothing that is learnt.
_UNRECORDED = {"version", "algorithm", "seed", "device", "opponent", "steps"}
_UNRECORDED |= {"evaluations", "curve_games", "final_games"}
_OF_SELF_PLAY = {"self_play", "snapshots", "pool_size", "pool_baselines", "latest_share"}


def standard_report(
    protocol: Protocol, runs: Sequence[StoredRun], progress: bool = False
) -> StandardReport:
    """Beside the shipped results. It warns of the runs that do not count."""
    return beside_ours(protocol, methods_of(protocol, runs, progress))


def methods_of(protocol: Protocol, runs: Sequence[StoredRun], progress: bool) -> list[Method]:
    by_name: dict[str, list[StoredRun]] = defaultdict(list)
    for task, methods in by_task_and_method(keeping_to(protocol, runs, progress)).items():
        # An algorithm's settings may differ between tasks, but not within one.
        names = [repeats[0].recipe.algorithm for repeats in methods.values()]
        if twice := next((name for name in names if names.count(name) > 1), None):
            raise FoxError(f"{twice} has runs of several settings on {task}; keep those of one")
        for name, repeats in zip(names, methods.values(), strict=True):
            by_name[name] += repeats
    return [_method(protocol, name, its_runs) for name, its_runs in by_name.items()]


def keeping_to(
    protocol: Protocol, runs: Sequence[StoredRun], progress: bool = False
) -> list[StoredRun]:
    """Those that count, with their exams. It warns of the others, once for each reason."""
    by_breach: dict[str | None, list[StoredRun]] = defaultdict(list)
    with reporting(progress) as report:
        for done, run in enumerate(runs):
            if (task := protocol.task_of(run.rule_sets)) is None:
                breach = "its rules are no task's (a family's need observe_rules, and others not)"
                by_breach[breach].append(run)
            elif reason := _breach(protocol, task, run):
                by_breach[reason].append(run)
            else:
                report("Examining the agents", done / len(runs))
                examined = dataclasses.replace(run, exam=run.exam or _late_exam(task, run))
                by_breach[_unscored(task, examined.exam)].append(examined)
    kept = by_breach.pop(None, [])
    left_out = [
        f"{first.folder}{f' and {len(more)} more' * bool(more)}: {breach}"
        for breach, (first, *more) in by_breach.items()
    ]
    if not kept:
        raise FoxError(f"no run keeps to {protocol.name}; {left_out[0]}")
    for each in left_out:
        warnings.warn(f"{protocol.name} leaves out {each}", stacklevel=2)
    return kept


def _breach(protocol: Protocol, task: StandardTask, run: StoredRun) -> str | None:
    if not run.results:
        return "it has not finished"
    recipe = run.recipe
    breaches = {
        "it has another opponent or partners": (
            recipe.partner or recipe.opponent not in ("", run.rule_sets.first_game.baseline)
        ),
        f"it took over {protocol.steps:,} steps": run.steps > _SLACK * protocol.steps,
        f"its seed is over {protocol.seeds - 1}": recipe.seed >= protocol.seeds,
        f"it was scored on under {protocol.final_games:,} games (final_games)": (
            run.results[0].games < protocol.final_games
        ),
        "it had a warm start": recipe.warm_start,
        "it trained against a script, where this task takes self_play beside random alone": (
            task.self_play
            and not run.is_tracked
            and not (recipe.self_play and {*recipe.pool_baselines} <= {"random"})
        ),
    }
    return next((breach for breach, holds in breaches.items() if holds), None)


def _late_exam(task: StandardTask, run: StoredRun) -> Exam:
    """For a run that was not entered for the benchmark."""
    if not (run.folder.is_dir() and weights_files(run.folder)):
        return Exam(refusal="it has no stored agent; give its Tracker a track")
    return examine(task, load_weights(run.folder), run.recipe.seed)


def _unscored(task: StandardTask, exam: Exam | None) -> str | None:
    if task.self_play and exam is not None and exam.exploitability is None:
        return f"its exploitability is unknown: {exam.refusal}"
    return None


def _method(protocol: Protocol, name: str, runs: list[StoredRun]) -> Method:
    """Its track is the widest that any run declares."""
    tracks, seeds = {run.track or track_by_name(name) for run in runs}, range(protocol.seeds)
    method = Method(
        name=name,
        track=max(tracks, key=[*TRACKS].index),
        win_rates=[[None for _ in seeds] for _ in protocol.tasks],
        exploitability=[None for task in protocol.tasks if task.self_play for _ in seeds],
    )
    for task, rates in zip(protocol.tasks, method.win_rates, strict=True):
        repeats = [run for run in runs if protocol.task_of(run.rule_sets) is task]
        for run in repeats:
            rates[run.recipe.seed] = run.best_win_rate
            if task.self_play and run.exam is not None:
                method.exploitability[run.recipe.seed] = run.exam.exploitability
        if repeats:
            method.recipes[task.name] = _recorded(repeats[0])
        if exams := [run.exam for run in repeats if run.exam and not run.exam.refusal]:
            method.mistakes[task.name] = mean_mistakes(exams)
    return method


def _recorded(run: StoredRun) -> dict[str, Any]:
    keys = run.recipe.to_dict()
    if run.is_tracked:
        return {key: value for key, value in keys.get("settings", {}).items() if key != "seed"}
    unrecorded = _UNRECORDED | (set() if run.recipe.self_play else _OF_SELF_PLAY)
    return {key: value for key, value in keys.items() if key not in unrecorded}
