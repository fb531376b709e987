"""A run's learning curve, as data and as a picture."""

import dataclasses
from dataclasses import dataclass, field
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter

from fox_agents.files import atomic_file
from fox_envs.drawing.scene import SEAT_COLOURS
from fox_train.evaluation.intervals import Interval
from fox_train.training.run_folder import write_json

_BASELINE_STYLES = ("--", "-.", ":")


@dataclass(frozen=True)
class Point:
    steps: int
    seconds: float
    win_rate: float
    ci95: Interval


@dataclass
class Curve:
    """Win rates on one fixed set of evaluation games."""

    games: int
    baselines: dict[str, float]
    points: list[Point] = field(default_factory=list)

    def save(self, path: Path) -> None:
        write_json(path, dataclasses.asdict(self))

    def draw(self, path: Path, title: str) -> None:
        figure = Figure(figsize=(7, 4.2), dpi=130, layout="constrained")
        axes = figure.subplots()
        steps = [point.steps for point in self.points]
        colour = SEAT_COLOURS[0]
        low, high = zip(*(point.ci95 for point in self.points), strict=True)
        axes.fill_between(steps, low, high, color=colour, alpha=0.25, linewidth=0)
        rates = [point.win_rate for point in self.points]
        axes.plot(steps, rates, "o-", color=colour, markersize=3, label=f"agent, {rates[-1]:.1%}")
        ranked = sorted(self.baselines.items(), key=lambda baseline: -baseline[1])
        for number, (name, rate) in enumerate(ranked):
            style = _BASELINE_STYLES[number % len(_BASELINE_STYLES)]
            axes.axhline(rate, linestyle=style, color="#444444", lw=1, label=f"{name}, {rate:.1%}")
        axes.set_title(title, parse_math=False)
        axes.set(xlabel="training steps", ylabel=f"win rate over {self.games:,} games (95% band)")
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.yaxis.set_major_formatter(PercentFormatter(1.0))
        axes.spines[["top", "right"]].set_visible(False)
        figure.legend(loc="outside lower center", ncols=len(ranked) + 1, frameon=False)
        with atomic_file(path) as file:
            figure.savefig(file, format="png")
