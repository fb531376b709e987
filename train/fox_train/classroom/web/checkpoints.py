"""What live runs have learnt, in a private temporary folder of a bounded size."""

import contextlib
import itertools
import tempfile
import threading
import weakref
from pathlib import Path

from werkzeug.exceptions import TooManyRequests

from fox_agents.system.files import draft_of

_MOST_BYTES = 4e9
# No lesson's file is larger.
_FILE_BYTES = 15e6


class CheckpointFile:
    """A file that is written once, and goes when neither a run nor a game holds this any more."""

    def __init__(self, path: Path) -> None:
        self.path = path
        weakref.finalize(self, _remove, path)


class Checkpoints:
    def __init__(self) -> None:
        self._folder: Path | None = None
        self._numbers, self._lock = itertools.count(), threading.Lock()
        self._held, self._is_closed = contextlib.ExitStack(), False

    def new(self) -> CheckpointFile:
        """Its file is yet to be written."""
        self.check_room(1)
        with self._lock:
            if self._is_closed:
                raise TooManyRequests("the server is stopping")
            if self._folder is None:
                # As a draft, so that the next server removes the folder of one that was killed.
                folder = self._held.enter_context(draft_of(Path(tempfile.gettempdir(), "fox-runs")))
                folder.mkdir(mode=0o700)
                self._folder = folder
            return CheckpointFile(self._folder / f"{next(self._numbers)}.safetensors")

    def check_room(self, files: int) -> None:
        """For so many more. Nothing ever makes way."""
        used = 0
        for file in self._folder.glob("*.safetensors") if self._folder else ():
            with contextlib.suppress(FileNotFoundError):
                used += file.stat().st_size
        if used + files * _FILE_BYTES > _MOST_BYTES:
            raise TooManyRequests(
                f"runs have filled the server's {_MOST_BYTES / 1e9:g} GB; remove one to make room"
            )

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            self._held.close()


def _remove(path: Path) -> None:
    with contextlib.suppress(OSError):
        path.unlink()
