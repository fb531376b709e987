"""Every game's result, as CSV."""

import csv
import io
import itertools
import math
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TypeAlias

from fox_agents.pool import drawn_by
from fox_agents.system.files import atomic_file, check_writable, link_target
from fox_agents.system.terminal import printable
from fox_envs import Dealer, FoxError
from fox_envs.arrays import Floats, Ints
from fox_envs.engine.records import Ending
from fox_train.evaluation.contest import Terms

Row: TypeAlias = tuple[object, ...]

# A new column goes at the end, and like a new JSON key it leaves the version as it is.
FORMAT_VERSION = 1
_COLUMNS = ("version", "agent", "opponent", "game", "seat", "outcome", "won", "regret")
_WIN, _TRUNCATION = Ending.WIN.value, Ending.TRUNCATION.value
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DIGITS = r"[-+\d.,:/%et ]*"
_NUMBER = rf"\(?[$€£]?\.?\d{_DIGITS}(\)|[ap]m?|{_MONTH}{_DIGITS})?"
_NOT_TEXT = re.compile(rf"[-=+@].*|{_NUMBER}|{_MONTH}[-./ ]*\d{_DIGITS}|true|false", re.IGNORECASE)


class GameLog:
    """Keeps a byte a game until it is known which agents finished."""

    def __init__(self, terms: Terms, others: str, has_draws: bool = False) -> None:
        self._terms, is_team = terms, terms.task.has_partners
        self._opponent = "" if is_team else as_cell(others)
        self._partner = [as_cell(others)] if is_team else []
        self._is_list = terms.task.rule_sets.is_list
        self.columns = (*_COLUMNS, *["rule_set"] * self._is_list, *["partner"] * is_team)
        self.columns += ("drawn",) * has_draws
        self._has_draws = has_draws
        self._batches: list[tuple[int, Ints]] = []

    def add(self, first_game: int, outcomes: Ints) -> None:
        self._batches.append((first_game, outcomes))

    def rows(self, agents: Mapping[int, str], regrets: Mapping[int, Floats]) -> Iterator[Row]:
        """For the agents with these numbers. `regrets` has what they lost in the first games."""
        names, seats = self._terms.ending_names, self._terms.task.seats
        for first, outcomes in self._batches:
            rule_set, start = divmod(first, self._terms.share)
            extras = [rule_set] * self._is_list + self._partner
            drawn = [self._drawn(first + game) for game in range(outcomes.shape[1])]
            for agent, name in agents.items():
                about = FORMAT_VERSION, as_cell(name), self._opponent
                codes = outcomes[agent].tolist()
                lost = regrets[agent][rule_set, start:][: len(codes)].tolist() if regrets else []
                games = zip(codes, itertools.chain(lost, itertools.repeat(math.nan)), strict=False)
                for number, (code, loss) in enumerate(games, first):
                    # The solvers ignore max_turns, so they cannot judge a game that it cut short.
                    regret = None if code == _TRUNCATION or math.isnan(loss) else loss
                    result = names[code], int(code == _WIN), regret
                    yield *about, number, number % seats, *result, *extras, *drawn[number - first]

    def _drawn(self, game: int) -> Row:
        if not self._has_draws:
            return ()
        dealer = Dealer.of_evaluation(self._terms.seed, game)
        return (as_cell(drawn_by(dealer, self._terms.task.others).name or ""),)


def check_csv(path: str | os.PathLike[str]) -> None:
    target = link_target(Path(path))
    if target.suffix.lower() != ".csv" and target.is_file() and target.stat().st_size:
        raise FoxError(f"{target} exists, and only a .csv file is replaced; choose a new file")
    check_writable(Path(path))


def write_csv(path: str | os.PathLike[str], columns: Row, rows: Iterable[Row]) -> None:
    """The file appears only once it is whole."""
    check_csv(path)
    with atomic_file(Path(path)) as file:
        # Without the BOM, Excel misreads accents.
        text = io.TextIOWrapper(file, encoding="utf-8-sig", newline="")
        writer = csv.writer(text)
        writer.writerow(columns)
        writer.writerows(rows)
        text.detach()


def as_cell(name: str) -> str:
    """A spreadsheet would run a formula, and rewrite a number or a date."""
    name = printable(name)
    return f"'{name}" if _NOT_TEXT.fullmatch(name.strip()) else name
