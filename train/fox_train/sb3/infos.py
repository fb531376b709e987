"""What a step of a `FoxVecEnv` reports: as arrays, and as the dict for each game that SB3 reads."""

import functools
import itertools
from collections import UserList
from typing import Any, Self

from stable_baselines3.common.base_class import BaseAlgorithm

from fox_envs.arrays import Ints
from fox_envs.playing.batch import Batch

_UNEVENTFUL = {"TimeLimit.truncated": False, "illegal_action": False}


class Report:
    """Copies, which later steps leave alone. Those about endings follow `rows`."""

    def __init__(self, batch: Batch, rows: Ints, lengths: Ints) -> None:
        self._size, self._names = batch.size, batch.game.ending_names
        self.illegal_rows = batch.results["illegal"].nonzero()[0]
        #: The games that ended.
        self.rows, self._lengths = rows, lengths
        self._results = batch.results.take(rows)
        self.truncated = self._results["truncated"]
        self.final_observations = batch.final_observations.take(rows, axis=0)
        self._rule_sets = None
        if batch.row_rules.is_list:
            self._rule_sets = batch.row_rules.positions(of_last_games=True)[rows]

    def episodes(self) -> list[dict[str, Any]]:
        both = zip(self._results["reward"].tolist(), self._lengths.tolist(), strict=True)
        return [{"r": reward, "l": length} for reward, length in both]

    def successes(self) -> list[bool]:
        won: list[bool] = (self._results["outcome"] == self._names.index("win")).tolist()
        return won

    def dicts(self) -> list[dict[str, Any]]:
        infos: list[dict[str, Any]] = list(
            map(dict.copy, itertools.repeat(_UNEVENTFUL, self._size))
        )
        for row in self.illegal_rows.tolist():
            infos[row]["illegal_action"] = True
        fields = "illegal", "truncated", "outcome", "skipped_games", "skipped_wins"
        for row, last, won, episode, illegal, truncated, outcome, skipped, skipped_wins in zip(
            self.rows.tolist(),
            self.final_observations,
            self.successes(),
            self.episodes(),
            *(self._results[field].tolist() for field in fields),
            strict=True,
        ):
            infos[row] = {
                "TimeLimit.truncated": truncated,
                "illegal_action": illegal,
                "terminal_observation": last,
                "outcome": self._names[outcome],
                "is_success": won,
                "skipped_games": skipped,
                "skipped_wins": skipped_wins,
                "episode": episode,
            }
        if self._rule_sets is not None:
            for row, position in zip(self.rows.tolist(), self._rule_sets.tolist(), strict=True):
                infos[row]["rule_set"] = position
        return infos


class LazyInfos(UserList[dict[str, Any]]):
    """A step's infos, whose dicts are made only if a wrapper or a callback reads them."""

    def __init__(self, source: Any) -> None:
        if isinstance(source, Report):
            self.report = source
        else:
            super().__init__(source)

    @functools.cached_property
    def data(self) -> list[dict[str, Any]]:  # type: ignore[override]
        return self.report.dicts()

    def __iter__(self) -> Any:
        return iter(self.data)

    def __copy__(self) -> Self:
        return self.copy()


def unread_report(infos: Any) -> Report | None:
    """None once there are dicts, because whoever read them may have changed them."""
    return infos.report if isinstance(infos, LazyInfos) and "data" not in vars(infos) else None


class ReadsLazyInfos(BaseAlgorithm):
    """Keeps the statistics that SB3 logs, without asking for the dicts."""

    def _update_info_buffer(self, infos: Any, dones: Any = None) -> None:
        if (report := unread_report(infos)) is None:
            super()._update_info_buffer(infos, dones)
        elif len(report.rows):
            assert self.ep_info_buffer is not None
            assert self.ep_success_buffer is not None
            self.ep_info_buffer.extend(report.episodes())
            self.ep_success_buffer.extend(report.successes())
