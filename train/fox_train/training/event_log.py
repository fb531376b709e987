"""A run's figures, in TensorBoard's format."""

import contextlib
import os
import struct
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

# Importing this imports torch where there is one.
from tensorboardX.proto.event_pb2 import Event
from tensorboardX.record_writer import masked_crc32c
from tensorboardX.summary import scalar

from fox_agents.system.files import naming


class EventLog:
    """Writes at once. TensorBoard's own writers wait for ever on a thread that a full disk ends."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        # TensorBoard reads the files in the order of their names.
        self._path = folder / f"events.out.tfevents.{time.time():.6f}"
        self._file = self._path.open("ab", buffering=0)
        try:
            self._append(Event(wall_time=time.time(), file_version="brain.Event:2"))
        except OSError:
            self.close()
            raise

    def add(self, steps: int, figures: Mapping[str, float]) -> None:
        if figures:
            values = [scalar(name, figure).value[0] for name, figure in figures.items()]
            self._append(Event(wall_time=time.time(), step=steps, summary={"value": values}))

    def close(self) -> None:
        with naming(self._path):
            self._file.close()

    def _append(self, event: Any) -> None:
        content = event.SerializeToString()
        rest = _with_checksum(struct.pack("<Q", len(content))) + _with_checksum(content)
        with naming(self._path):
            end = self._file.seek(0, os.SEEK_END)
            try:
                while rest:
                    rest = rest[self._file.write(rest) :]
            except BaseException:
                # Half a record would hide all that follow it.
                with contextlib.suppress(OSError):
                    self._file.truncate(end)
                raise


def _with_checksum(content: bytes) -> bytes:
    return content + struct.pack("<I", masked_crc32c(content))
