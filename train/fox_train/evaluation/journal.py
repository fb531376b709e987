"""One agent's finished games on disk: a line for each batch, added as it ends.

A line is the CRC-32 of some JSON in eight hex digits, a space, and that JSON.
"""

import base64
import dataclasses
import io
import json
import os
import time
import warnings
import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fox_agents.system.files import naming
from fox_envs.arrays import Floats, Ints
from fox_envs.playing.play_out import Log
from fox_train.evaluation.breakdown import MistakeLog
from fox_train.evaluation.columns import Columns
from fox_train.evaluation.results import Mistake

# The system has every line at once, so a kill loses none. The disk gets them this often.
_SECONDS_BETWEEN_SYNCS = 1.0
_OUTCOME, _LOSS = np.dtype("i1"), np.dtype("<f8")


class Played(NamedTuple):
    """A batch of consecutive games."""

    first: int
    outcomes: Ints
    #: The win chance lost in each; empty if they were not judged.
    lost: Floats
    costliest: list[Mistake]
    #: As `Log.replies`.
    replies: Ints
    #: If they were explained.
    mistakes: MistakeLog | None = None


class GrowingFile:
    def __init__(self, path: Path) -> None:
        self._path, self._synced = path, -_SECONDS_BETWEEN_SYNCS

    def append(self, content: bytes) -> int:
        """Returns where it starts."""
        with naming(self._path), self._path.open("ab") as file:
            start = file.tell()
            file.write(content)
            file.flush()
            if time.monotonic() - self._synced >= _SECONDS_BETWEEN_SYNCS:
                os.fsync(file.fileno())
                self._synced = time.monotonic()
        return start

    def cut(self, size: int) -> None:
        os.truncate(self._path, size)


class Journal:
    """Read it until `read` gives None, and then append."""

    def __init__(self, path: Path) -> None:
        self._path, self._bytes_read = path, 0
        self._games_read: int | None = 0  # None once all are
        self._file = GrowingFile(path)
        path.open("ab").close()

    def read(self) -> Played | None:
        """The next batch. A line that is not whole is cut off, with all that follows it."""
        if self._games_read is None:
            return None
        with self._path.open("rb") as file:
            file.seek(self._bytes_read)
            played = _parsed(line := file.readline())
        if played is not None and played.first == self._games_read:
            self._games_read += len(played.outcomes)
            self._bytes_read += len(line)
            return played
        if line.endswith(b"\n"):
            warnings.warn(
                f"{self._path} is damaged, so its games from {self._games_read:,} on "
                "are played again",
                stacklevel=1,
            )
        self._file.cut(self._bytes_read)
        self._games_read = None
        return None

    def append(self, played: Played) -> None:
        values = {
            "first": played.first,
            "outcomes": base64.b64encode(played.outcomes.astype(_OUTCOME).tobytes()).decode(),
            "lost": base64.b64encode(played.lost.astype(_LOSS).tobytes()).decode(),
            "costliest": [dataclasses.asdict(mistake) for mistake in played.costliest],
        }
        if played.replies.any():
            values["replies"] = played.replies.tolist()
        if (log := played.mistakes) is not None:
            values["mistakes"] = [*log[:2], _packed(log.mistakes), _packed(log.examples)]
        self._file.append(_line(json.dumps(values).encode()))


def _packed(columns: Columns) -> str:
    fields = [(name, values.dtype) for name, values in columns.items()]
    np.save(file := io.BytesIO(), np.rec.fromarrays([*columns.values()], dtype=fields))
    return base64.b64encode(zlib.compress(file.getvalue())).decode()


def _unpacked(text: str) -> Columns:
    rows = np.load(io.BytesIO(zlib.decompress(base64.b64decode(text))))
    return {name: rows[name] for name in rows.dtype.names}


def _line(content: bytes) -> bytes:
    return b"%08x %s\n" % (zlib.crc32(content), content)


def _parsed(line: bytes) -> Played | None:
    content = line.partition(b" ")[2].removesuffix(b"\n")
    if line != _line(content):
        return None
    try:
        values = json.loads(content)
        log = values.get("mistakes")
        return Played(
            values["first"],
            np.frombuffer(base64.b64decode(values["outcomes"]), _OUTCOME),
            np.frombuffer(base64.b64decode(values["lost"]), _LOSS),
            [Mistake(**mistake) for mistake in values["costliest"]],
            np.array(values.get("replies", Log().replies), np.int64).reshape(Log().replies.shape),
            log and MistakeLog(log[0], log[1], *map(_unpacked, log[2:])),
        )
    except (ValueError, TypeError, LookupError, EOFError, zlib.error):
        return None
