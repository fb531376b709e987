"""A run's learning curve."""

import dataclasses
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from fox_train.evaluation.intervals import Interval
from fox_train.json_files import read_json, write_json
from fox_train.runs.run_folder import FORMAT_VERSION


@dataclass(frozen=True)
class Point:
    steps: int
    seconds: float
    win_rate: float
    ci95: Interval

    def __str__(self) -> str:
        return f"Step {self.steps:,}: wins {self.win_rate:.1%}"


@dataclass
class Curve:
    """Win rates on one fixed set of evaluation games."""

    games: int
    baselines: dict[str, float]
    points: list[Point] = field(default_factory=list)

    @classmethod
    def load(cls, path: Path) -> Self:
        return read_json(path, cls, FORMAT_VERSION)

    def save(self, path: Path) -> None:
        write_json(path, dataclasses.asdict(self), FORMAT_VERSION)
