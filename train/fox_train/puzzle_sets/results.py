"""Scores on puzzles, from 0 for a random move to 1 for a best one."""

import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
from rich.console import Console
from rich.table import Table

from fox_agents.system.terminal import printable
from fox_agents.value_policy import TIE
from fox_envs.arrays import Floats
from fox_train.evaluation.answer import about_replies
from fox_train.evaluation.explanation import print_position
from fox_train.evaluation.intervals import Interval, of_ratio
from fox_train.evaluation.results import Mistake, Replies
from fox_train.evaluation.tables import as_text, print_paragraph, table
from fox_train.puzzle_sets.files import DIFFICULTIES, Puzzle
from fox_train.versions import versions

FORMAT_VERSION = 1
_GROUPINGS = ("game", "difficulty", "kind")


@dataclass(frozen=True)
class Score:
    name: str
    puzzles: int
    score: float
    ci95: Interval


@dataclass(frozen=True)
class PuzzleResult:
    agent: str
    #: Those of the games that it can play.
    puzzles: int
    score: float
    ci95: Interval
    #: The win chance that it lost in a puzzle, and the share in which it lost none.
    loss: float
    best_moves: float
    by_game: list[Score]
    by_difficulty: list[Score]
    by_kind: list[Score]
    replies: Replies | None = None
    #: The puzzles with no readable reply.
    unanswered: int = 0
    #: The `game` of each is the puzzle's place in the set.
    costliest: list[Mistake] = field(default_factory=list)

    @classmethod
    def of(cls, agent: str, puzzles: Sequence[Puzzle], chances: Sequence[Floats]) -> Self:
        """From its chance of each move in each puzzle."""
        losses = [losses_in(puzzle) for puzzle in puzzles]
        pairs = [*zip(chances, losses, strict=True)]
        lost = np.array([taken @ each for taken, each in pairs])
        # Summed as `lost` is, so that a random move scores exactly 0.
        at_random = np.array([evenly(len(each)) @ each for each in losses])
        worst = np.array([each.max() for each in losses])

        def score(name: str, among: Any) -> Score:
            share, (low, high) = of_ratio(lost[among], at_random[among], worst[among])
            return Score(name, len(lost[among]), 1 - share, (1 - high, 1 - low))

        def grouped(key: str) -> list[Score]:
            labels = np.array([puzzle[key] or "" for puzzle in puzzles], object)
            names = sorted(
                {*labels} - {""}, key=lambda name: ([*DIFFICULTIES, name].index(name), name)
            )
            return [score(name, labels == name) for name in names]

        whole = score(agent, slice(None))
        best_moves = float(np.mean([taken @ (each == 0) for taken, each in pairs]))
        figures = whole.puzzles, whole.score, whole.ci95, float(lost.mean()), best_moves
        return cls(agent, *figures, *map(grouped, _GROUPINGS))  # type: ignore[arg-type]


def losses_in(puzzle: Puzzle) -> Floats:
    values = np.array([move["value"] for move in puzzle["moves"]])
    losses: Floats = values.max() - values
    # Unless that is all there is between its moves, rounding is no loss.
    return np.where(losses > TIE, losses, 0) if losses.max() > TIE else losses


def evenly(moves: int) -> Floats:
    return np.full(moves, 1 / moves)


@dataclass(frozen=True)
class PuzzleScores:
    """What `score_puzzles` found. It prints as tables, and its parts are named as in its JSON."""

    name: str
    #: Of their prompts and moves.
    digest: str
    puzzles: int
    results: list[PuzzleResult]
    #: Where the calls are kept, if anywhere.
    folder: Path | None = field(default=None, compare=False)

    def to_dict(self) -> dict[str, Any]:
        """What `fox eval FILE.jsonl --json` prints."""
        return {
            "version": FORMAT_VERSION,
            "kind": "puzzle scores",
            "name": self.name,
            "digest": self.digest,
            "puzzles": self.puzzles,
            "results": [dataclasses.asdict(result) for result in self.results],
            "versions": versions(),
        }

    def print(self, console: Console) -> None:
        console.print(f"{printable(self.name)}: {self.puzzles:,} puzzles\n")
        headings = ["agent", "score", "95% interval", "points lost", "best moves"]
        console.print(table(headings, map(_row, self.results)))
        print_paragraph(self._remarks(), console)
        for key in _GROUPINGS:
            if (made := self._table_by(key)) is not None:
                console.print()
                console.print(made)
        for result in self.results:
            _print_mistakes(result, console)

    def __repr__(self) -> str:
        return as_text(self.print)

    def _remarks(self) -> Iterator[str]:
        yield "A random move scores 0 and a best one 1. A puzzle weighs as much as is at stake."
        for each in self.results:
            if each.puzzles < self.puzzles:
                games = " and ".join(part.name for part in each.by_game)
                yield f"{each.agent} plays only {games}, so its figures are for those puzzles."
        yield from about_replies((each.agent, each.replies) for each in self.results)
        for each in self.results:
            if each.unanswered:
                blank = f"{each.unanswered:,} of {each.puzzles:,} puzzles got no readable reply"
                yield f"{each.agent}: {blank}, and count as random moves."
        if self.folder is not None and any(each.replies for each in self.results):
            yield f"The calls are in {self.folder}."

    def _table_by(self, key: str) -> Table | None:
        shown = [each for each in self.results if each.agent != "random"] or self.results
        columns = [{part.name: part for part in getattr(each, f"by_{key}")} for each in shown]
        names = [
            *dict.fromkeys(name for column in sorted(columns, key=len)[::-1] for name in column)
        ]
        if len(names) < 2:
            return None
        rows = []
        for name in names:
            parts = [column.get(name) for column in columns]
            count = max(part.puzzles for part in parts if part is not None)
            rows.append(
                [name, f"{count:,}", *(_with_interval(part) if part else "" for part in parts)]
            )
        return table([key, "puzzles", *(each.agent for each in shown)], rows)


def _row(result: PuzzleResult) -> list[str]:
    low, high = result.ci95
    figures = f"{result.score:z.3f}", f"{low:z.3f} to {high:z.3f}", f"{100 * result.loss:.2f}"
    return [result.agent, *figures, f"{result.best_moves:.1%}"]


def _with_interval(part: Score) -> str:
    return f"{part.score:z.2f} ({part.ci95[0]:z.2f} to {part.ci95[1]:z.2f})"


def _print_mistakes(result: PuzzleResult, console: Console) -> None:
    if result.costliest:
        console.print(f"\nThe costliest moves of {printable(result.agent)}")
    for number, each in enumerate(result.costliest, start=1):
        lost = f"lost {100 * each.loss:.2f} points with '{each.chosen}'"
        better = f"'{each.best}' wins {each.best_win_chance:.2%}"
        console.print("", printable(f"{number}. Puzzle {each.game}: {lost}; {better}"), sep="\n")
        print_position(each, console)
