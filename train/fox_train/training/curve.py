"""A run's learning curve."""

import dataclasses
from dataclasses import dataclass, field
from pathlib import Path

from fox_train.evaluation.intervals import Interval
from fox_train.training.run_folder import write_json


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
