"""Adding episodes to a Minari dataset, on a disk that may fill."""

import io
import itertools
import os
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any


def add_episodes(storage: Any, episodes: Iterable[Any]) -> None:
    """HDF5 crashes the process after a write that fails, so it never hears of one."""
    path = storage._file_path

    def add() -> None:
        with _Unfailing(path, "r+") as file:
            # Minari hands this to h5py, which also takes an open file.
            storage._file_path = file
            try:
                storage.update_episodes(itertools.takewhile(lambda _: not file.failure, episodes))
            finally:
                storage._file_path = path
            if file.failure:
                raise file.failure
            os.fsync(file.fileno())

    # In the main thread, Ctrl-C would be raised inside a write.
    with ThreadPoolExecutor(1) as thread:
        thread.submit(add).result()


class _Unfailing(io.FileIO):
    """From its first failure on, it keeps what is written in memory, until HDF5 has closed it."""

    def __init__(self, path: os.PathLike[str], mode: str) -> None:
        super().__init__(path, mode)
        self.failure: OSError | None = None
        self._unwritten: list[tuple[int, bytes]] = []

    def write(self, content: Any) -> int:
        start, whole = self.tell(), bytes(content)
        rest = whole
        try:
            while rest and not self.failure:
                rest = rest[super().write(rest) :]
        except OSError as error:
            self.failure = error
        if self.failure:
            self._unwritten.append((start, whole))
        return len(whole)

    def readinto(self, buffer: Any) -> int:
        start, view = self.tell(), memoryview(buffer).cast("B")
        count = super().readinto(view)
        view[count:] = bytes(len(view) - count)
        for place, content in self._unwritten:
            first, last = max(start, place), min(start + len(view), place + len(content))
            if first < last:
                view[first - start : last - start] = content[first - place : last - place]
        return len(view)

    def truncate(self, size: int | None = None) -> int:
        try:
            return super().truncate(size)
        except OSError as error:
            self.failure = self.failure or error
            return size or 0
