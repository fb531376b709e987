"""What `fox sweep` ends with: each task's methods beside the best script, over their seeds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from rich.console import Console

from fox_agents.system.terminal import printable
from fox_train.evaluation import answer
from fox_train.evaluation.results import AgentResult, Reference
from fox_train.evaluation.tables import print_paragraph
from fox_train.json_files import read_json
from fox_train.reports.report import Method, Seed
from fox_train.runs.methods import by_task_and_method
from fox_train.runs.run_folder import FORMAT_VERSION, RUN_FILE
from fox_train.runs.stored import StoredRun


@dataclass
class _Closing:
    #: The agent's, and then the baselines'.
    results: list[AgentResult]
    reference: Reference | None = None


@dataclass
class _Finished:
    evaluation: _Closing


def print_tasks(folders: Sequence[Path], console: Console) -> None:
    """From the runs' closing comparisons, so nothing is played."""
    for methods in by_task_and_method([StoredRun.load(folder) for folder in folders]).values():
        _print_task(methods, console)
        console.print()


def _print_task(methods: Mapping[str, Sequence[StoredRun]], console: Console) -> None:
    runs = [run for repeats in methods.values() for run in repeats]
    closing = {
        run.folder: read_json(run.folder / RUN_FILE, _Finished, FORMAT_VERSION).evaluation
        for run in runs
    }
    own = {folder: each.results[0] for folder, each in closing.items()}
    learnt = [_method(name, [own[run.folder] for run in each]) for name, each in methods.items()]
    learnt.sort(key=lambda method: -method.best_estimate[0])
    # Runs of one seed close on the same games, which count once.
    by_seed = {run.recipe.seed: closing[run.folder] for run in runs}
    script = _best_script([result for each in by_seed.values() for result in each.results[1:]])
    known = [each.reference for each in closing.values() if each.reference is not None]
    best = min(known, key=lambda reference: reference.value, default=None)

    counts = sorted({len(repeats) for repeats in methods.values()})
    seeds = " or ".join(map(str, counts)) + " seed" + "s" * (counts != [1])
    console.print(f"{printable(runs[0].title)}: {seeds}\n")
    rows = (
        answer.Row(each.name, each.win_rate, each.ci95, each.regret(best) if best else None)
        for each in [*learnt, script]
    )
    console.print(answer.answer_table("method", rows, best))
    lead = answer.lead_over(learnt[0].best_estimate, script.best_estimate)
    is_adjusted = any(each.best_estimate[0] != each.win_rate for each in (learnt[0], script))
    how = answer.LUCK_ASIDE * is_adjusted
    sentences = [answer.in_words(learnt[0].name, script.name, lead, ", the best script here", how)]
    if best is not None:
        sentences += answer.about_regret(
            best, [*own.values()], bool(runs[0].recipe.partner), runs[0].has_pool
        )
    print_paragraph([*sentences, *answer.about_endings(own.values())], console)


def _best_script(results: Sequence[AgentResult]) -> Method:
    """One with perfect recall is no fair match for a learner."""
    fair = [result for result in results if not result.perfect_recall]
    names = dict.fromkeys(result.agent for result in fair)
    scripts = (_method(name, [each for each in fair if each.agent == name]) for name in names)
    return max(scripts, key=lambda script: script.best_estimate[0])


def _method(name: str, results: Sequence[AgentResult]) -> Method:
    seeds = [
        Seed(
            seed=number,
            games=result.games,
            win_rate=result.win_rate,
            core_seconds=0,
            less_luck=result.adjusted,
            regrets=[each.regret for each in result.by_rule_set if each.regret is not None],
            truncated=bool(result.outcomes["truncation"]),
        )
        for number, result in enumerate(results)
    ]
    return Method(name, 0, seeds)
