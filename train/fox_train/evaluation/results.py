"""What an evaluation found."""

import dataclasses
import io
from dataclasses import dataclass
from typing import Any

from rich.console import Console

from fox_envs import Rules
from fox_train.evaluation.intervals import Interval
from fox_train.extras import versions

FORMAT_VERSION = 1


@dataclass(frozen=True)
class AgentResult:
    agent: str
    games: int
    wins: int
    win_rate: float
    ci95: Interval
    by_seat: list[float]  # in turn order; one entry for a team
    outcomes: dict[str, float]  # the share of games with each ending
    perfect_recall: bool  # it read the state in a game that tests memory


@dataclass(frozen=True)
class Difference:
    """One agent's win rate less another's, on the same games."""

    agent: str
    versus: str
    difference: float
    ci95: Interval


@dataclass(frozen=True)
class Evaluation:
    rules: Rules
    opponent: str | None
    seed: int
    results: list[AgentResult]
    differences: list[Difference]

    def to_dict(self) -> dict[str, Any]:
        """What `fox eval --json` prints."""
        return {
            "version": FORMAT_VERSION,
            "game": self.rules.game,
            "rules_hash": self.rules.hash,
            "opponent": self.opponent,
            "seed": self.seed,
            "results": [dataclasses.asdict(result) for result in self.results],
            "differences": [dataclasses.asdict(difference) for difference in self.differences],
            "versions": versions(),
        }

    def __str__(self) -> str:
        from fox_train.evaluation.tables import print_evaluation

        text = io.StringIO()
        print_evaluation(self, Console(file=text, width=200, markup=False, emoji=False))
        return text.getvalue().rstrip()
