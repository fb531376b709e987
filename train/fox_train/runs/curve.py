"""A run's learning curve."""

import dataclasses
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from fox_train.evaluation.contest import BATCH_SIZE
from fox_train.evaluation.intervals import Interval
from fox_train.json_files import read_json, write_json
from fox_train.runs.run_folder import FORMAT_VERSION


def judged_games(games: int) -> int:
    """How many of a point's games a table judges. Judged games are less noisy, and dearer."""
    return min(games, max(BATCH_SIZE, 2 * games // 5))


@dataclass(frozen=True)
class Point:
    steps: int
    seconds: float
    win_rate: float
    ci95: Interval
    #: The win chance that its decisions lose in a game, if an exact table judged them.
    regret: float | None = field(default=None, kw_only=True)
    regret_ci95: Interval | None = field(default=None, kw_only=True)

    def __str__(self) -> str:
        played = f"Step {self.steps:,}: wins {self.win_rate:.1%}"
        if self.regret is None or self.regret_ci95 is None:
            return played
        margin = self.regret_ci95[1] - self.regret
        return f"{played}, regret {100 * self.regret:z.2f} ± {100 * margin:.2f}"


@dataclass
class Curve:
    """Win rates on one fixed set of evaluation games, and regrets where a table judged those."""

    games: int
    baselines: dict[str, float]
    points: list[Point] = field(default_factory=list)
    #: What perfect play wins. Both are None until a table has judged the baselines.
    optimum: float | None = None
    baseline_regrets: dict[str, float] | None = None

    @classmethod
    def load(cls, path: Path) -> Self:
        return read_json(path, cls, FORMAT_VERSION)

    def to_dict(self) -> dict[str, Any]:
        """Without the keys of what was not judged."""
        return dataclasses.asdict(
            self, dict_factory=lambda pairs: {key: at for key, at in pairs if at is not None}
        )

    def save(self, path: Path) -> None:
        write_json(path, self.to_dict(), FORMAT_VERSION)
