"""Whether the server, or one of its workers, is compiling code for this machine."""

import time
from collections.abc import Callable

from numba.core import event

# Kernels come in a row, with a little Python between them.
_LULL_SECONDS = 2

_compilers: set[object] = set()
_ended_at = -float("inf")


class _Listener(event.Listener):  # type: ignore[misc]
    """Numba compiles under one lock, and sends no event for what it finds in its cache."""

    def __init__(self, tell: Callable[[bool], None]) -> None:
        self._tell, self._depth = tell, 0

    def on_start(self, _started: object) -> None:
        self._depth += 1
        if self._depth == 1:
            self._tell(True)

    def on_end(self, _ended: object) -> None:
        self._depth -= 1
        if self._depth == 0:
            self._tell(False)


def listen(tell: Callable[[bool], None]) -> None:
    """Tell when this process starts to compile, and when it stops."""
    event.register("numba:compile", _Listener(tell))


def note(compiler: object, is_at_work: bool) -> None:
    global _ended_at
    if is_at_work:
        _compilers.add(compiler)
    elif compiler in _compilers:
        _ended_at = time.monotonic()
        _compilers.discard(compiler)


def is_compiling() -> bool:
    return bool(_compilers) or time.monotonic() - _ended_at < _LULL_SECONDS


listen(lambda is_at_work: note(__name__, is_at_work))
