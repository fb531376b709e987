"""One task's panel of learning curves: in regret where a table judged them, or in win rates."""

import itertools
import math
import textwrap
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple, TypeAlias

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.ticker import EngFormatter, NullFormatter, PercentFormatter

from fox_agents import Solution
from fox_agents.game_agents import solver_for
from fox_agents.registry import agent_names, load_task, names_in
from fox_agents.system.terminal import printable, reporting
from fox_envs.arrays import Floats
from fox_train.evaluation.intervals import over_seeds
from fox_train.evaluation.results import Reference
from fox_train.evaluation.tables import rounded_up
from fox_train.runs.curve import Point, judged_games
from fox_train.runs.stored import StoredRun

Methods: TypeAlias = Mapping[str, Sequence[StoredRun]]

MARKERS = "osD^vP*X"
_BASELINE_STYLES = ("--", "-.", ":", (0, (6, 2, 1, 2, 1, 2)))
_LABEL_WIDTH = 36
# In points. The last is above any regret, and the first below what a curve's games can tell.
_TICKS = [digit * 10.0**power for power in range(-3, 3) for digit in (1, 2, 5)][:-1]
_MOST_TICKS = 10


class Style(NamedTuple):
    colour: str
    marker: str


class _Line(NamedTuple):
    """The mean of some runs, and the 95% interval that a report would give."""

    runs: int
    steps: Floats
    means: Floats
    lows: Floats
    highs: Floats
    #: At each step, the share of the runs whose figure rests on a win rate.
    unjudged: Floats


def styles_for(panels: Collection[Collection[str]]) -> dict[str, Style]:
    """One for each method. With more methods than colours, those that never meet share one."""
    colours = [to_hex(matplotlib.colormaps["tab10"](at)) for at in range(10)]
    styles: dict[str, Style] = {}
    for name, marker in zip(sorted(set[str]().union(*panels)), itertools.cycle(MARKERS)):
        met = {other for panel in panels if name in panel for other in panel}
        beside = Counter(style.colour for other, style in styles.items() if other in met)
        anywhere = Counter(style.colour for style in styles.values())
        _, _, at = min((beside[each], anywhere[each], at) for at, each in enumerate(colours))
        styles[name] = Style(colours[at], marker)
    return styles


def draw_panel(axes: Axes, methods: Methods, styles: Mapping[str, Style], win_rates: bool) -> None:
    runs = [run for repeats in methods.values() for run in repeats]
    judged = [run for run in runs if any(at.regret is not None for at in run.curve.points)]
    optimum = judged[0].curve.optimum if judged else None
    if win_rates or optimum is None:
        _draw_win_rates(axes, methods, styles, runs)
    else:
        _draw_regrets(axes, methods, styles, runs, optimum)
    axes.set_xlabel("training steps")
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.spines[["top", "right"]].set_visible(False)


def _draw_win_rates(
    axes: Axes, methods: Methods, styles: Mapping[str, Style], runs: Sequence[StoredRun]
) -> None:
    for method, repeats in methods.items():
        line = _line(repeats, None)
        _draw_line(axes, line, styles[method], _label(method, line, f"{line.means[-1]:.1%}"))
    if (best := _best(runs)) is not None:
        bounded = best.kind == "upper_bound"
        figure = f"at most {rounded_up(best.value)}" if bounded else f"{best.value:.1%}"
        axes.axhline(best.value, color="black", lw=1.2, label=f"perfect play, {figure}")
    # Only luck takes a sample above perfect play.
    most = 1.0 if best is None else best.value
    rates = {name: min(rate, most) for name, rate in _baseline_rates(runs).items()}
    ranked = sorted(rates.items(), key=lambda baseline: -baseline[1])
    _draw_baselines(axes, [(f"{name}, {rate:.1%}", rate) for name, rate in ranked])
    axes.set_ylabel("win rate")
    axes.yaxis.set_major_formatter(PercentFormatter(1.0))


def _draw_regrets(
    axes: Axes,
    methods: Methods,
    styles: Mapping[str, Style],
    runs: Sequence[StoredRun],
    optimum: float,
) -> None:
    """A log axis has no zero, so what is at or below its foot is drawn there."""
    lines = {method: _line(repeats, optimum) for method, repeats in methods.items()}
    baselines = {name: 100 * (optimum - rate) for name, rate in _baseline_rates(runs).items()}
    drawn = np.concatenate([[*baselines.values()], *(100 * each.means for each in lines.values())])
    # One tick more leaves the smallest regret apart from those that are none.
    least = drawn[drawn > 0].min(initial=1.0 if (drawn <= 0).any() else math.inf)
    foot = _TICKS[max(int(np.searchsorted(_TICKS, least / 1.2)) - 1 - int((drawn <= 0).any()), 0)]
    for method, line in lines.items():
        means, lows, highs = (np.maximum(100 * at, foot) for at in line[2:5])
        label = _label(method, line, f"{100 * line.means[-1]:z.2f}")
        _draw_line(axes, line._replace(means=means, lows=lows, highs=highs), styles[method], label)
        if (hollow := line.unjudged > 0).any():
            colour, marker = styles[method]
            at = line.steps[hollow], means[hollow]
            axes.plot(*at, ls="", marker=marker, ms=5, mec=colour, mfc="white", clip_on=False)
    ranked = sorted(baselines.items(), key=lambda baseline: baseline[1])
    _draw_baselines(axes, [(f"{name}, {at:z.2f}", max(at, foot)) for name, at in ranked])
    if any(line.unjudged.any() for line in lines.values()):
        axes.plot([], [], "o", ms=5, mec="black", mfc="white", label="from a win rate, with luck")
    top = min(1.3 * max(axes.dataLim.y1, 4 * foot), 110)
    axes.set(yscale="log", ylim=(foot, top))
    axes.set_ylabel(f"regret, in points below\nperfect play, {optimum:.1%}")
    ticks = [tick for tick in _TICKS if foot < tick <= top]
    if len(ticks) >= _MOST_TICKS:
        ticks = [tick for tick in _TICKS[::3] if tick in ticks]
    lowest = "≤ " * bool((drawn < foot).any()) + f"{foot:g}"
    axes.set_yticks([foot, *ticks], [lowest, *(f"{tick:g}" for tick in ticks)])
    axes.yaxis.set_minor_formatter(NullFormatter())


def _line(runs: Sequence[StoredRun], optimum: float | None) -> _Line:
    """In regret below the `optimum`, or without one in win rates."""
    # A run that has not got as far as the others would cut their line short.
    furthest = max(run.steps for run in runs)
    runs = [run for run in runs if run.win_rate is not None or run.steps == furthest]
    curves = [np.array([_row(at, optimum) for at in run.curve.points]).T for run in runs]
    # Runs may have their points at different steps, and may have been stopped early.
    steps = min(curves, key=lambda curve: curve[0, -1])[0]
    # By [step, run, the rest of a row].
    figures = np.array([[np.interp(steps, own, row) for row in rows] for own, *rows in curves])
    figures = figures.transpose(2, 0, 1)
    band = np.transpose([over_seeds(at[:, 0].tolist(), at[:, 1:3].tolist()) for at in figures])
    means = figures.mean(axis=1)
    return _Line(len(runs), steps, means[:, 0], band[0], band[1], means[:, 3])


def _row(point: Point, optimum: float | None) -> tuple[float, ...]:
    """The steps, the figure, its two ends, and whether it rests on a win rate."""
    if optimum is None:
        return point.steps, point.win_rate, *point.ci95, True
    if point.regret is not None and point.regret_ci95 is not None:
        return point.steps, point.regret, *point.regret_ci95, False
    low, high = point.ci95
    return point.steps, optimum - point.win_rate, optimum - high, optimum - low, True


def _label(method: str, line: _Line, last: str) -> str:
    count = f" (mean of {line.runs})" * (line.runs > 1)
    label = textwrap.fill(f"{printable(method)}{count}, {last}", _LABEL_WIDTH)
    # Matplotlib would leave a label that starts with an underscore out of the legend.
    return " " * label.startswith("_") + label


def _draw_line(axes: Axes, line: _Line, style: Style, label: str) -> None:
    colour, marker = style
    axes.plot(
        line.steps, line.means, color=colour, marker=marker, ms=3.5, label=label, clip_on=False
    )
    axes.fill_between(line.steps, line.lows, line.highs, color=colour, alpha=0.22, linewidth=0)


def _draw_baselines(axes: Axes, heights: Sequence[tuple[str, float]]) -> None:
    for (label, height), style in zip(heights, itertools.cycle(_BASELINE_STYLES)):
        axes.axhline(height, linestyle=style, color="#666666", lw=1, label=printable(label))


def _baseline_rates(runs: Sequence[StoredRun]) -> dict[str, float]:
    """From all the games that these runs played, or from the judged ones if there are any."""
    # By name, and then by which games they were: runs of one seed play the same ones.
    plain: dict[str, dict[object, tuple[int, float]]] = {}
    judged: dict[str, dict[object, tuple[int, float]]] = {}

    def add(found: dict[object, tuple[int, float]], key: object, games: int, rate: float) -> None:
        found[key] = max(found.get(key, (0, 0.0)), (games, rate))

    for run in runs:
        curve, seed = run.curve, run.recipe.seed
        for name, rate in curve.baselines.items():
            add(plain.setdefault(name, {}), ("curve", seed), curve.games, rate)
        for name, regret in (curve.baseline_regrets or {}).items():
            if curve.optimum is not None:
                sample = judged_games(curve.games), curve.optimum - regret
                add(judged.setdefault(name, {}), ("curve", seed), *sample)
        for each in run.results[1:]:
            add(plain.setdefault(each.agent, {}), ("final", seed), each.games, each.win_rate)
            if (own := each.adjusted) is not None:
                add(judged.setdefault(each.agent, {}), ("final", seed), own.games, own.win_rate)
    samples = {name: np.array([*found.values()]).T for name, found in (plain | judged).items()}
    return {name: float(rates @ games / games.sum()) for name, (games, rates) in samples.items()}


def _best(runs: Sequence[StoredRun]) -> Solution | Reference | None:
    """A run's bound may since have been tightened."""
    closed = [run.reference for run in runs if run.reference is not None]
    stored = min(closed, key=lambda reference: reference.value, default=None)
    return stored if stored is not None and stored.exact else _known_best(runs[0]) or stored


def _known_best(run: StoredRun) -> Solution | None:
    """Only for built-in opponents: loading another could run code, or start a long solve."""
    opponent = run.recipe.opponent or None
    built_in = {*agent_names(run.rule_sets)} - {"optimal", "equilibrium"}
    if run.rule_sets.is_list or run.recipe.partner:
        return None
    if opponent is not None and not built_in.issuperset(names_in(opponent)):
        return None
    with reporting(True) as report:
        return solver_for(load_task(run.rule_sets, opponent)).figures(report)
