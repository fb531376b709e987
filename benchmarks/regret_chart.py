"""Draws each learner's regret against its cost, from learning.json, into docs/regret.png."""

from pathlib import Path
from statistics import fmean

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, StrMethodFormatter

from fox_train.json_files import read_json
from fox_train.reports.report import FORMAT_VERSION, Method, Report, TaskReport

HERE = Path(__file__).parent
PANELS = ("fleeting-foxes-duel", "fleeting-foxes", "fleeting-foxes-long", "outfoxed-expert")
SCRIPTS = ("greedy", "lookahead", "detective", "planner")
# Colours that stay apart in the common kinds of colour blindness.
STYLES = {
    "quick": ("#d55e00", "o"),
    "strong-ppo": ("#0072b2", "D"),
    "maskable-ppo": ("#56b4e9", "^"),
    "stock-maskable-ppo": ("#555555", "v"),
    "dqn": ("#009e73", "P"),
}
LEAST_REGRET = 0.015


def draw_learner(axes: Axes, name: str, budgets: list[Method], best: float) -> None:
    """A line joins one learner's runs of different lengths."""
    colour, marker = STYLES[name]
    costs = [fmean(seed.core_seconds for seed in each.seeds) for each in budgets]
    regrets = [100 * (best - each.best_estimate[0]) for each in budgets]
    axes.plot(costs, regrets, marker=marker, color=colour, label=name)
    for cost, each in zip(costs, budgets, strict=True):
        ends = [max(100 * (best - rate), LEAST_REGRET) for rate in each.best_estimate[1]]
        axes.plot([cost, cost], ends, color=colour, linewidth=1)


def draw_task(axes: Axes, task: TaskReport) -> None:
    assert task.reference is not None
    best = task.reference.value
    for name in STYLES:
        if budgets := [each for each in task.methods if each.name == name]:
            draw_learner(axes, name, budgets, best)
    for script in (each for each in task.baselines if each.agent in SCRIPTS):
        regret = 100 * (best - script.best_estimate[0])
        axes.axhline(regret, color="#888888", linestyle="--", linewidth=1)
        place = {"xycoords": ("axes fraction", "data"), "va": "bottom", "color": "#555555"}
        axes.annotate(script.agent, (0.02, regret), **place)  # type: ignore[arg-type]
    title = task.name if task.reference.exact else f"{task.name}, below a bound"
    axes.set(title=title, xscale="log", yscale="log", ylim=(LEAST_REGRET, 50))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(StrMethodFormatter("{x:g}"))
        axis.set_minor_formatter(NullFormatter())
    axes.spines[["top", "right"]].set_visible(False)


def main() -> None:
    report = read_json(HERE / "learning.json", Report, FORMAT_VERSION)
    tasks = {task.name.split()[0]: task for task in report.tasks}
    figure = Figure(figsize=(9, 7), dpi=110, layout="constrained")
    panels = figure.subplots(2, 2, sharex=True, sharey=True).ravel()
    for axes, preset in zip(panels, PANELS, strict=True):
        draw_task(axes, tasks[preset])
    figure.supxlabel("core-seconds of learning")
    figure.supylabel("regret: points below perfect play")
    legend = panels[0].get_legend_handles_labels()
    figure.legend(*legend, loc="outside upper center", ncols=len(STYLES), frameon=False)
    figure.savefig(HERE.parent / "docs" / "regret.png")


if __name__ == "__main__":
    main()
