"""What `fox sweep` ends with: each task's methods beside the best script, over their seeds."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from rich.console import Console

from fox_agents.system.terminal import printable
from fox_train.evaluation import answer
from fox_train.evaluation.tables import print_paragraph
from fox_train.reports.report import Method, Seed
from fox_train.runs.methods import by_task_and_method
from fox_train.runs.stored import StoredRun


def print_tasks(folders: Sequence[Path], console: Console) -> None:
    """From the runs' closing comparisons, so nothing is played."""
    for methods in by_task_and_method([StoredRun.load(folder) for folder in folders]).values():
        _print_task(methods, console)
        console.print()


def _print_task(methods: Mapping[str, Sequence[StoredRun]], console: Console) -> None:
    runs = [run for repeats in methods.values() for run in repeats]
    own = [run.results[0] for run in runs]
    learnt = [
        Method(name, 0, [Seed.of(run, run.results[0]) for run in repeats])
        for name, repeats in methods.items()
    ]
    learnt.sort(key=lambda method: -method.best_estimate[0])
    # Runs of one seed close on the same games, which count once.
    script = _best_script({run.recipe.seed: run for run in runs}.values())
    known = [run.reference for run in runs if run.reference is not None]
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
        sentences += answer.about_regret(best, own, bool(runs[0].recipe.partner), runs[0].has_pool)
    print_paragraph([*sentences, *answer.about_endings(own)], console)


def _best_script(runs: Iterable[StoredRun]) -> Method:
    """One with perfect recall is no fair match for a learner."""
    seeds: dict[str, list[Seed]] = defaultdict(list)
    for run in runs:
        for result in run.results[1:]:
            if not result.perfect_recall:
                seeds[result.agent].append(Seed.of(run, result))
    scripts = (Method(name, 0, each) for name, each in seeds.items())
    return max(scripts, key=lambda script: script.best_estimate[0])
