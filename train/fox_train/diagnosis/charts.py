"""The page's charts, as addresses that hold their SVG. Names stand beside them, in the HTML."""

import base64
import io
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, FuncFormatter, MaxNLocator, PercentFormatter

from fox_train.diagnosis.critic import Calibration
from fox_train.evaluation.intervals import Interval

# Below this many points, where a logarithm would never reach 0, the scale is linear.
_LINEAR_BELOW = 0.01
_FAINT = "#e2ded5"


class Look(NamedTuple):
    """An agent's. The marks tell them apart in black and white."""

    colour: str
    marker: str
    mark: str


# None is a seat's colour in the pictures, or an agent would be taken for that player.
LOOKS = (
    Look("#5e3c99", "o", "●"),
    Look("#b8860b", "s", "■"),
    Look("#17969e", "^", "▲"),
    Look("#707070", "D", "◆"),
)


class Point(NamedTuple):
    steps: int
    lost: float
    ci95: Interval


def losses_chart(lines: Sequence[tuple[Look, Sequence[Point]]], highest: float) -> str:
    """Charts with the same `highest` loss share their scale."""
    axes = _axes(3.4, 2.3, left=0.19, bottom=0.2)
    for look, points in lines:
        steps, lost, low, high = np.transpose([(at.steps, at.lost, *at.ci95) for at in points])
        axes.plot(steps, 100 * lost, clip_on=False, **_style(look))
        axes.fill_between(steps, 100 * low, 100 * high, color=look.colour, alpha=0.18, lw=0)
    axes.set_yscale("symlog", linthresh=_LINEAR_BELOW, linscale=0.5)
    axes.set(xlabel="training steps", ylabel="points lost")
    axes.set_ylim(0, max(150 * highest, _LINEAR_BELOW))
    axes.xaxis.set(major_formatter=EngFormatter(sep=""), major_locator=MaxNLocator(4))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda points, _: f"{points:g}"))
    return _address(axes)


def calibration_chart(look: Look, groups: Sequence[Calibration], span: Interval) -> str:
    axes = _axes(3.4, 3.2, left=0.2, bottom=0.15)
    given, true, low, high = np.transpose([(at.predicted, at.true, *at.ci95) for at in groups])
    axes.plot(span, span, color="black", ls="--", lw=1)
    axes.errorbar(given, true, [true - low, high - true], **_style(look))
    axes.set(xlabel="what it expects: (return + 1) / 2", ylabel="what it gets")
    axes.set(xlim=span, ylim=span)
    for axis in axes.xaxis, axes.yaxis:
        axis.set(major_formatter=PercentFormatter(1.0), major_locator=MaxNLocator(5))
    return _address(axes)


def _style(look: Look) -> dict[str, Any]:
    return {"color": look.colour, "marker": look.marker, "markersize": 4}


def _axes(width: float, height: float, left: float, bottom: float) -> Axes:
    """With fixed margins, so that charts in a row line up."""
    axes = Figure((width, height)).add_axes((left, bottom, 0.94 - left, 0.96 - bottom))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color=_FAINT, lw=0.6)
    axes.tick_params(labelsize=9)
    return axes


def _address(axes: Axes) -> str:
    figure = axes.figure
    assert isinstance(figure, Figure)
    figure.savefig(svg := io.BytesIO(), format="svg", metadata={"Date": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}"
