"""Draws the latest rates into docs/speed.png."""

from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

import results

PATH = Path(__file__).parents[1] / "docs" / "speed.png"
OURS, PEERS = "#d9661f", "#8a929b"


def main() -> None:
    rates = [each for each in results.load()["peers"]["rates"] if "filling" not in each["name"]]
    rates.sort(key=lambda each: each["steps_a_second"]["median"])
    figure = Figure(figsize=(7.5, 5.2), dpi=120, layout="constrained")
    axes, label = figure.subplots(), EngFormatter(sep="")
    for row, each in enumerate(rates):
        median, low, high = each["steps_a_second"].values()
        colour, marker = (OURS, "o") if each["is_ours"] else (PEERS, "s")
        axes.plot([low, high], [row, row], color=colour)
        axes.plot(median, row, marker, color=colour)
        axes.annotate(label(median), (high, row), (6, 0), textcoords="offset points", va="center")
    axes.set_yticks(range(len(rates)), [each["name"] for each in rates])
    axes.set(xscale="log", xlabel="decisions a second on one core: median and range")
    axes.margins(x=0.14)
    axes.xaxis.set_major_formatter(label)
    axes.grid(axis="y", color="#eeeeee")
    axes.spines[["top", "right"]].set_visible(False)
    axes.plot([], [], "o", color=OURS, label="fox-envs")
    axes.plot([], [], "s", color=PEERS, label="other suites")
    axes.legend(loc="lower right", frameon=False)
    figure.savefig(PATH)


if __name__ == "__main__":
    main()
