"""Write what ships with the standard benchmark: its scales, the best scripts and our learners.

    python benchmarks/standard.py                         # every part, of version 2's two forms
    python benchmarks/standard.py standard-short dqn      # the other rows stay as they are
    python benchmarks/standard.py standard-v1 scales

Finished runs in runs/benchmark/ are not trained again. The scales take 3 GB.
"""

import functools
import sys
from pathlib import Path
from typing import Any

from fox_agents import exploitability, solve
from fox_agents.registry import load_task, script_names
from fox_agents.solvers.shipped import shipped_solution
from fox_train import evaluate, sweep
from fox_train.evaluation.answer import best_estimate
from fox_train.json_files import write_json
from fox_train.reports.plots import picture
from fox_train.reports.standard.figures import BY_NAME
from fox_train.reports.standard.scoring import (
    FORMAT_VERSION,
    SCRIPTS,
    Method,
    Scale,
    StandardReport,
    ranked,
    read_report,
    shipped_file,
)
from fox_train.runs.exam import examine, mean_mistakes
from fox_train.runs.protocol import PROTOCOLS, Protocol, StandardTask

LEARNERS = ["maskable-ppo", "dqn", "strong-ppo", "quick"]
PARTS = ["scales", SCRIPTS, *LEARNERS]
BEST_SCRIPT = "best script"
#: The games, of seed 0, from which a task's score of 0 is measured.
RANDOM_GAMES = 1_000_000
# The best script is chosen on other games than those that score it.
CHOOSING: dict[str, Any] = {"games": 2000, "seed": 100}
#: One for all protocols, which share the runs of the tasks that they share.
SCRATCH = Path("runs/benchmark/standard")
DOCS = Path(__file__).parents[1] / "docs"
PICTURES = ["abilities", "regrets"]


@functools.cache
def scale_of(task: StandardTask, games: int = RANDOM_GAMES) -> Scale:
    judged, about = load_task(task.rule_sets.held_out()), (task.name, task.rule_sets.hash)
    if task.self_play:
        return Scale(*about, None, None, True, exploitability(judged.rules, "random"))
    if judged.rule_sets.is_list:
        best: Any = evaluate(judged, "random", games=1, solve=True, progress=True).reference
    # A task's bound never changes, even if a tighter one is shipped or proved.
    elif not (best := shipped_solution(judged)) or best.detail != task.detail:
        best = solve(judged.rules, detail=task.detail, progress=True)
    (random,) = evaluate(judged, "random", games=games, regret=False).results
    return Scale(*about, random.win_rate, best.value, best.exact)


@functools.cache
def best_script(task: StandardTask) -> str:
    """Of those that are not told what the task asks a learner to remember."""
    names = script_names(judged := task.rule_sets.held_out())
    if task.self_play:
        return min(names, key=lambda name: exploitability(judged.first, name))
    played = evaluate(judged, names, regret=False, **CHOOSING).results
    return max((each for each in played if not each.perfect_recall), key=best_estimate).agent


def scripts(protocol: Protocol) -> Method:
    """A seed here is one of the games alone."""
    method, seeds = Method(name=BEST_SCRIPT, track=SCRIPTS, win_rates=[]), range(protocol.seeds)
    for task in protocol.tasks:
        name, judged = best_script(task), task.rule_sets.held_out()
        played = (evaluate(judged, name, games=protocol.final_games, seed=at) for at in seeds)
        method.win_rates.append([best_estimate(each.results[0]) for each in played])
        exams = [examine(task, name, seed) for seed in seeds]
        method.recipes[task.name] = {"script": name}
        method.mistakes[task.name] = mean_mistakes(exams)
        if task.self_play:
            method.exploitability.extend(exam.exploitability for exam in exams)
    return method


def trained(protocol: Protocol, learner: str) -> Method:
    ended = sweep(protocol.name, SCRATCH, algorithms=[learner], progress=True)
    if ended.failed or ended.report is None:
        sys.exit("\n".join(f"{run} failed: {why}" for run, why in ended.failed.items()))
    return next(method for method in ended.report.methods if not method.shipped)


def updated(protocol: Protocol, part: str) -> StandardReport:
    path = shipped_file(protocol)
    if part == "scales":
        scales = [*map(scale_of, protocol.tasks)]
        return ranked(protocol, scales, read_report(path).methods if path.exists() else [])
    new = scripts(protocol) if part == SCRIPTS else trained(protocol, part)
    old = read_report(path)
    return ranked(protocol, old.tasks, [new, *(m for m in old.methods if m.name != new.name)])


def draw(report: StandardReport) -> None:
    for name in PICTURES:
        with picture(DOCS / f"standard-{name}.png") as figure:
            BY_NAME[name](report, figure)


def main(*arguments: str) -> None:
    if unknown := {*arguments} - {*PROTOCOLS, *PARTS}:
        sys.exit(f"unknown {min(unknown)!r}; choose from {', '.join([*PROTOCOLS, *PARTS])}")
    names = [each for each in arguments if each in PROTOCOLS] or ["standard", "standard-short"]
    for protocol in [PROTOCOLS[name] for name in names]:
        for part in [each for each in arguments if each in PARTS] or PARTS:
            report = updated(protocol, part)
            write_json(shipped_file(protocol), report.to_dict(), FORMAT_VERSION)
    draw(read_report(shipped_file(PROTOCOLS["standard"])))


if __name__ == "__main__":
    main(*sys.argv[1:])
