"""Every game's result, as CSV."""

import contextlib
import csv
import io
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from fox_agents.system.files import atomic_file, link_target
from fox_agents.system.terminal import printable
from fox_envs import FoxError
from fox_envs.arrays import Ints
from fox_envs.engine.game import Game
from fox_envs.engine.records import Ending

FORMAT_VERSION = 1
_COLUMNS = ("version", "agent", "opponent", "game", "seat", "outcome", "won")
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DIGITS = r"[-+\d.,:/%et ]*"
_NUMBER = rf"\(?[$€£]?\.?\d{_DIGITS}(\)|[ap]m?|{_MONTH}{_DIGITS})?"
_NOT_TEXT = re.compile(rf"[-=+@].*|{_NUMBER}|{_MONTH}[-./ ]*\d{_DIGITS}|true|false", re.IGNORECASE)


class GameLog:
    def __init__(self, writer: Any, game: Game[Any], agents: Sequence[str], opponent: str) -> None:
        self._writer, self._game = writer, game
        self._agents, self._opponent = list(map(_as_text, agents)), _as_text(opponent)

    def add(self, first_game: int, outcomes: Ints) -> None:
        game = self._game
        seats = 1 if game.cooperative else game.rules.players
        for agent, codes in zip(self._agents, outcomes.tolist(), strict=True):
            about = FORMAT_VERSION, agent, self._opponent
            self._writer.writerows(
                (*about, number, number % seats, game.ending_names[code], int(code == Ending.WIN))
                for number, code in enumerate(codes, start=first_game)
            )


@contextlib.contextmanager
def csv_writer(path: str | os.PathLike[str] | None) -> Iterator[Any]:
    """None without a path. The file appears only once it is whole."""
    if path is None:
        yield None
        return
    path = Path(path)
    target = link_target(path)
    if target.suffix.lower() != ".csv" and target.is_file() and target.stat().st_size:
        raise FoxError(f"{target} exists, and only a .csv file is replaced; choose a new file")
    with atomic_file(path) as file:
        # Without the BOM, Excel misreads accents.
        text = io.TextIOWrapper(file, encoding="utf-8-sig", newline="")
        writer = csv.writer(text)
        writer.writerow(_COLUMNS)
        yield writer
        text.detach()


def _as_text(name: str) -> str:
    """A spreadsheet would run a formula, and rewrite a number or a date."""
    name = printable(name)
    return f"'{name}" if _NOT_TEXT.fullmatch(name.strip()) else name
