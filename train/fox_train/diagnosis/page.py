"""Diagnoses as one HTML page, which needs no script, no network and no other file."""

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import jinja2

from fox_agents.system.terminal import printable
from fox_train.diagnosis import charts
from fox_train.diagnosis.charts import Look, Point
from fox_train.diagnosis.positions import Position, position_of
from fox_train.diagnosis.side_by_side import SideBySide
from fox_train.diagnosis.tables import about_critic, critic_rows, critics_name
from fox_train.evaluation import answer
from fox_train.evaluation.breakdown import kinds_of
from fox_train.evaluation.explanation import about_breakdown, in_points, largest_first, words_in
from fox_train.evaluation.intervals import Interval
from fox_train.evaluation.results import Breakdown, Mistake, Part
from fox_train.evaluation.summary import caveats_of, heading_of
from fox_train.evaluation.tables import span
from fox_train.versions import versions

if TYPE_CHECKING:
    from fox_train.diagnosis.diagnose import Diagnosis

_ALL = "all its mistakes"


class _Agent(NamedTuple):
    name: str
    look: Look
    found: "Diagnosis"


#: One sort of mistake, and each agent's part in it.
_Row = tuple[str, list[tuple[_Agent, Part]]]


class _Typical(NamedTuple):
    agent: _Agent
    mistake: Mistake
    position: Position


class _History(NamedTuple):
    name: str
    chart: str
    lines: list[tuple[_Agent, list[Point]]]


def page(compared: SideBySide) -> str:
    evaluation = compared.evaluation
    looks = zip(compared.found, charts.LOOKS, strict=False)
    agents = [_Agent(answer.label(found.result), look, found) for found, look in looks]
    kinds = _rows(agents, lambda whole: whole.by_kind)
    kinds.sort(key=lambda row: -sum(part.regret for _, part in row[1]))
    # In a game that names none, all losses are of one kind.
    has_kinds = any(len(agent.found.breakdown.by_kind) > 1 for agent in agents)
    return _template().render(
        heading=heading_of(evaluation),
        evaluation=evaluation,
        game=evaluation.rule_sets.first_game,
        agents=agents,
        answers=[" ".join(_answer(agent, has_kinds)) for agent in agents],
        comparisons=[*compared.comparisons()],
        left_out=compared.left_out,
        caveats=[*caveats_of(evaluation)],
        meanings=kinds_of(evaluation.rule_sets.first),
        has_kinds=has_kinds,
        kinds=kinds,
        stages=_rows(agents, lambda whole: whole.by_stage),
        sizes=_rows(agents, lambda whole: whole.by_size),
        typical=[(name, [*_typical(parts)]) for name, parts in kinds],
        calibrations=[*_calibrations(agents)],
        histories=_histories(agents, has_kinds, [name for name, _ in kinds]),
        version=versions()["fox-envs"],
    )


@functools.cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        # A path may hold control codes, or bytes that are no UTF-8.
        finalize=lambda value: value if hasattr(value, "__html__") else printable(str(value)),
    )
    helpers = in_points, span, about_breakdown, about_critic, critic_rows, critics_name, words_in
    return environment.get_template("page.html", globals={each.__name__: each for each in helpers})


def _answer(agent: _Agent, has_kinds: bool) -> Iterator[str]:
    """What follows the agent's name."""
    found, best = agent.found, agent.found.evaluation.reference
    if best is None or found.regret is None or found.regret_ci95 is None:
        yield f"wins {found.result.win_rate:.2%} of its games, and its regret is not known."
    else:
        regret, interval = in_points(found.regret, found.regret_ci95)
        most = "at most " * (best.kind == "upper_bound")
        yield f"has a regret of {most}{regret} points ({interval})."
    whole = found.breakdown
    if not whole.lost:
        yield "No mistakes were found" + ("." if whole.exact else " by an estimator.")
    elif has_kinds:
        worst = largest_first(whole.by_kind)[0]
        lost = "about " * (not whole.exact) + f"{100 * worst.regret:.2f}"
        lost = "under 0.01" if worst.regret < 1e-4 else lost
        yield (
            f"Its costliest kind of mistake is “{worst.name}”, at {lost} points a game: "
            f"{worst.regret / whole.lost:.0%} of what its mistakes lose."
        )


def _rows(agents: Sequence[_Agent], parts_of: Callable[[Breakdown], list[Part]]) -> list[_Row]:
    """Those in which some agent made a mistake."""
    owned = [(agent, parts_of(agent.found.breakdown)) for agent in agents]
    made = {part.name for _, parts in owned for part in parts if part.mistakes}
    names = dict.fromkeys(part.name for _, parts in owned for part in parts if part.name in made)
    return [(name, [(agent, _part(parts, name)) for agent, parts in owned]) for name in names]


def _part(parts: Sequence[Part], name: str) -> Part:
    """An agent that never forfeited has no such part."""
    return next((part for part in parts if part.name == name), Part(name, 0.0, (0.0, 0.0), 0))


def _typical(parts: Sequence[tuple[_Agent, Part]]) -> Iterator[_Typical]:
    for agent, part in parts:
        if part.typical is not None:
            yield _Typical(agent, part.typical, position_of(agent.found, part.typical))


def _calibrations(agents: Sequence[_Agent]) -> Iterator[tuple[_Agent, str]]:
    """On the same scale."""
    critics = [(agent, agent.found.critic) for agent in agents if agent.found.critic is not None]
    ends = [
        end for _, at in critics for each in at.calibration for end in (each.predicted, each.true)
    ]
    for agent, critic in critics:
        yield agent, charts.calibration_chart(agent.look, critic.calibration, _around(ends))


def _around(figures: Sequence[float]) -> Interval:
    margin = max(0.05 * (max(figures) - min(figures)), 0.01)
    return min(figures) - margin, max(figures) + margin


def _histories(agents: Sequence[_Agent], has_kinds: bool, order: Sequence[str]) -> list[_History]:
    """A chart for all the mistakes, and one for each kind that some checkpoint made."""
    runs = [agent for agent in agents if len(agent.found.checkpoints) > 1]
    wholes = [at.breakdown for agent in runs for at in agent.found.checkpoints]
    if not wholes:
        return []
    made = [part.name for whole in wholes for part in largest_first(whole.by_kind) if has_kinds]
    highest, histories = max(whole.ci95[1] for whole in wholes), []
    for name in dict.fromkeys([_ALL, *(name for name in order if name in made), *made]):
        lines = [(agent, [*_points(agent.found, name)]) for agent in runs]
        chart = charts.losses_chart([(agent.look, points) for agent, points in lines], highest)
        histories.append(_History(name, chart, lines))
    return histories


def _points(found: "Diagnosis", kind: str) -> Iterator[Point]:
    for at in found.checkpoints:
        whole, part = at.breakdown, _part(at.breakdown.by_kind, kind)
        figure = (whole.lost, whole.ci95) if kind == _ALL else (part.regret, part.ci95)
        yield Point(at.steps, *figure)
