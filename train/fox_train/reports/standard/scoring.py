"""Scores on the standard benchmark, from 0 for random play to 1 for perfect play."""

import dataclasses
import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from fox_envs.settings.files import CONFIGS
from fox_train.evaluation.intervals import Interval, wilson
from fox_train.json_files import read_json
from fox_train.learners import ALGORITHMS
from fox_train.learners.algorithm import TRACKS, UNDECLARED_TRACK
from fox_train.reports.standard import aggregates
from fox_train.runs.protocol import Protocol, standard_protocol
from fox_train.versions import versions

FORMAT_VERSION = 1
#: In place of a track, for the row of the best scripts.
SCRIPTS = "scripts"


@dataclass(frozen=True)
class Scale:
    task: str
    rules_hash: str
    #: The win rates that score 0 and 1. In self-play there are none.
    random: float | None
    perfect: float | None
    #: Otherwise `perfect` is a bound, and each score a lower limit.
    exact: bool
    #: Of random play, in self-play alone.
    exploitability: float | None = None

    @property
    def span(self) -> float:
        """The regret that scores 0."""
        found = self.regret(self.random, self.exploitability)
        assert found is not None
        return found

    def regret(self, win_rate: float | None, exploitability: float | None) -> float | None:
        if self.perfect is None:
            return exploitability
        return None if win_rate is None else self.perfect - win_rate


@dataclass(frozen=True, kw_only=True)
class Method:
    """What its runs came to. All else in a report follows from this."""

    name: str
    #: Empty in a file of release 0.1.0.
    track: str = ""
    #: Whether these are the results that come with the package.
    shipped: bool = False
    #: By [task][seed]. A run that is missing has none.
    win_rates: list[list[float | None]]
    #: By seed, in the self-play task.
    exploitability: list[float | None] = field(default_factory=list)
    #: By the name of each task that it has runs on: the keys that it trained with,
    recipes: dict[str, dict[str, Any]] = field(default_factory=dict)
    #: and the win chance that each kind of mistake lost in a game.
    mistakes: dict[str, dict[str, float]] = field(default_factory=dict)

    @property
    def label(self) -> str:
        return self.name + " (baseline)" * (self.shipped and self.track != SCRIPTS)


@dataclass(frozen=True, kw_only=True)
class Scored(Method):
    #: By [task][seed]. A run that is missing has no regret, and scores 0.
    regrets: list[list[float | None]]
    scores: list[list[float]]
    mean: float
    mean_ci95: Interval
    iqm: float
    #: Of the `iqm`.
    ci95: Interval
    worst_task: str
    worst: float

    @property
    def missing_runs(self) -> int:
        return sum(seeds.count(None) for seeds in self.regrets)


@dataclass(frozen=True)
class Improvement:
    """The chance that a run of one method outscores a run of another, by their labels."""

    method: str
    over: str
    probability: float
    ci95: Interval


@dataclass(frozen=True)
class StandardReport:
    protocol: str
    steps: int
    versions: dict[str, str]
    tasks: list[Scale]
    #: Track by track, and the best of each first.
    methods: list[Scored]
    improvements: list[Improvement]

    @property
    def tracks(self) -> dict[str, list[Scored]]:
        grouped = itertools.groupby(self.methods, lambda method: method.track)
        return {track: [*methods] for track, methods in grouped}

    def to_dict(self) -> dict[str, Any]:
        return {"version": FORMAT_VERSION, **dataclasses.asdict(self)}


@dataclass(frozen=True)
class _Stored:
    protocol: str
    versions: dict[str, str]
    tasks: list[Scale]
    methods: list[Method]


def shipped_file(protocol: Protocol) -> Path:
    return CONFIGS / "standard" / f"{protocol.name}.json"


def read_report(path: Path) -> StandardReport:
    """Its scores are worked out again, so a file need hold only what was measured."""
    stored = read_json(path, _Stored, FORMAT_VERSION)
    report = ranked(standard_protocol(stored.protocol), stored.tasks, stored.methods)
    return dataclasses.replace(report, versions=stored.versions)


def beside_ours(protocol: Protocol, methods: Sequence[Method]) -> StandardReport:
    ours = read_json(shipped_file(protocol), _Stored, FORMAT_VERSION)
    shipped = [dataclasses.replace(method, shipped=True) for method in ours.methods]
    return ranked(protocol, ours.tasks, [*methods, *shipped])


def ranked(protocol: Protocol, scales: list[Scale], methods: Sequence[Method]) -> StandardReport:
    def place(method: Scored) -> tuple[int, float]:
        return [*TRACKS, SCRIPTS].index(method.track), -getattr(method, protocol.headline)

    in_order = sorted((scored(protocol, scales, method) for method in methods), key=place)
    improvements = [
        Improvement(
            one.label,
            other.label,
            *aggregates.chance_of_improvement(np.array(one.scores), np.array(other.scores)),
        )
        for one, other in itertools.combinations(in_order, 2)
        if one.track == other.track
    ]
    return StandardReport(protocol.name, protocol.steps, versions(), scales, in_order, improvements)


def scored(protocol: Protocol, scales: list[Scale], method: Method) -> Scored:
    def floored(interval: Interval) -> Interval:
        return max(interval[0], protocol.lowest_score), interval[1]

    gains = method.exploitability or [None] * protocol.seeds
    regrets = [
        [*map(at.regret, rates, gains)] for at, rates in zip(scales, method.win_rates, strict=True)
    ]
    spans = np.array([[at.span] for at in scales])
    scores = np.maximum(np.nan_to_num(1 - np.array(regrets, float) / spans), protocol.lowest_score)
    # Seeds that agree exactly, as when none won a game, still leave this much of a win rate unseen.
    _, unseen = wilson(0, protocol.seeds * protocol.final_games)
    least_margin, by_task = unseen / float(spans.min()), scores.mean(axis=1)
    measured = {each.name: getattr(method, each.name) for each in dataclasses.fields(Method)}
    measured["track"] = method.track or track_by_name(method.name)
    return Scored(
        **measured,
        regrets=regrets,
        scores=scores.tolist(),
        mean=float(scores.mean()),
        mean_ci95=floored(aggregates.mean_interval(scores, least_margin)),
        iqm=float(aggregates.interquartile_mean(scores.ravel())),
        ci95=floored(aggregates.iqm_interval(scores, least_margin)),
        worst_task=scales[by_task.argmin()].task,
        worst=float(by_task.min()),
    )


def track_by_name(algorithm: str) -> str:
    """For runs and files that name no track."""
    return ALGORITHMS[algorithm].track if algorithm in ALGORITHMS else UNDECLARED_TRACK
