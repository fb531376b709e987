"""Tidying up when the user presses Ctrl-C or ends the process."""

import contextlib
import os
import signal
import threading
from collections.abc import Callable, Iterator

_tidying: list[Callable[[], None]] = []


@contextlib.contextmanager
def deferred_interrupt() -> Iterator[threading.Event]:
    """The first Ctrl-C only sets the event. A second one interrupts as usual."""
    asked = threading.Event()
    if not _may_handle(signal.SIGINT, signal.default_int_handler):
        yield asked
        return

    def note(*_: object) -> None:
        asked.set()
        signal.signal(signal.SIGINT, signal.default_int_handler)

    signal.signal(signal.SIGINT, note)
    try:
        yield asked
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)


@contextlib.contextmanager
def before_termination(tidy: Callable[[], None]) -> Iterator[None]:
    """A SIGTERM calls `tidy`, and then ends the process as usual. These may nest."""
    if not _may_handle(signal.SIGTERM, _terminate if _tidying else signal.SIG_DFL):
        yield
        return
    _tidying.append(tidy)
    signal.signal(signal.SIGTERM, _terminate)
    try:
        yield
    finally:
        _tidying.remove(tidy)
        if not _tidying:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)


def ending_as_first_process() -> contextlib.AbstractContextManager[None]:
    """A container's first process gets only the signals that it handles.

    Any other is better off without a handler, which has to wait for compiled code to return.
    """
    return before_termination(lambda: None) if os.getpid() == 1 else contextlib.nullcontext()


def _terminate(*_: object) -> None:
    for tidy in reversed(_tidying):
        tidy()
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    signal.raise_signal(signal.SIGTERM)
    # A first process outlives that, so it leaves with the status that a shell would report.
    os._exit(128 + signal.SIGTERM)


def _may_handle(kind: signal.Signals, default: object) -> bool:
    """A handler that the host program set stays, and only the main thread can set one."""
    in_main_thread = threading.current_thread() is threading.main_thread()
    return in_main_thread and signal.getsignal(kind) is default
