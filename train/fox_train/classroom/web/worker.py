"""Long work in a process of its own, where it holds neither the server's GIL nor its memory."""

import contextlib
import math
import mmap
import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from typing import IO, Any, NamedTuple, TypeVar

import cloudpickle
import psutil
from werkzeug.exceptions import TooManyRequests

from fox_agents.solvers.resources import OnProgress, TooLargeError, silent
from fox_agents.system.sizes import size_of
from fox_envs import FoxError, State
from fox_envs.catalog import game_names
from fox_train.classroom import compiling

Result = TypeVar("Result")

# Each job that waits holds one of the server's connections.
_MOST_JOBS = 64
_IDLE_SECONDS = 10
_WATCH_SECONDS = 0.02
_LOW_PRIORITY = getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 19)
# Larger arrays get pages of their own, which go back to the system when they are dropped.
_LARGE_ARRAY = 64 * 1024
_OVER_LIMITS = 3
# What earlier jobs left in the process counts in its size, so a new process has to tell.
_MAY_BE_OVER_LIMITS = 4
_TOO_LARGE = (
    "these rules need more memory or time than a classroom server gives to chances and strong "
    "agents. People and the other agents can play on; to lift the limit, start fox serve with them"
)


class Limits(NamedTuple):
    """What one job may take."""

    working_bytes: float = math.inf
    core_seconds: float = math.inf
    result_bytes: float = math.inf


class Worker:
    """Does one job at a time. Its process starts on demand, and ends when it has been idle."""

    def __init__(self, limits: Limits | None = None) -> None:
        self._limits = limits or Limits()
        self._places, self._turn = threading.Semaphore(_MOST_JOBS), threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._idle: threading.Timer | None = None
        self._is_closed = False

    def run(self, job: Callable[[OnProgress], Result], report: OnProgress = silent) -> Result:
        """The job and its result are pickled. If `report` raises, the job is stopped."""
        if not self._places.acquire(blocking=False):
            raise TooManyRequests("the server is preparing many other games; try again later")
        try:
            with self._turn:
                report("", 0.0)
                outcome: Result | FoxError = self._outcome(job, report)
        finally:
            self._places.release()
        if isinstance(outcome, FoxError):
            raise outcome
        return outcome

    def close(self) -> None:
        self._is_closed = True
        if process := self._process:
            process.kill()
        with self._turn:
            self._end()

    def _outcome(self, job: Callable[[OnProgress], Any], report: OnProgress) -> Any:
        if self._idle is not None:
            self._idle.cancel()
        if self._process is None or self._process.poll() is not None:
            self._end()
            self._process = None if self._is_closed else _start()
        if self._is_closed or (process := self._process) is None:
            return FoxError("the server is stopping")
        assert process.stdin is not None
        assert process.stdout is not None
        try:
            _send(process.stdin, (job, self._limits))
            while isinstance(message := _receive(process.stdout), _Progress | _Compiling):
                if isinstance(message, _Compiling):
                    compiling.note(self, message.is_at_work)
                else:
                    report(*message)
        except (EOFError, OSError, pickle.UnpicklingError):
            process.kill()
            status = process.wait()
            self._end()
            if status == _MAY_BE_OVER_LIMITS:
                return self._outcome(job, report)
            if status == _OVER_LIMITS:
                return TooLargeError(_TOO_LARGE)
            return FoxError("the server's background work was cut short; try again")
        except BaseException:
            self._end()
            raise
        self._idle = threading.Timer(_IDLE_SECONDS, self._end_if_idle)
        self._idle.daemon = True
        self._idle.start()
        return message

    def _end_if_idle(self) -> None:
        with self._turn:
            if self._idle is threading.current_thread():
                self._end()

    def _end(self) -> None:
        compiling.note(self, False)
        if (process := self._process) is not None:
            self._process = None
            with contextlib.suppress(OSError), process:
                process.kill()


class _Progress(NamedTuple):
    activity: str
    share: float


class _Compiling(NamedTuple):
    is_at_work: bool


def _start() -> subprocess.Popen[bytes]:
    process = subprocess.Popen(
        [sys.executable, "-P", "-c", f"import {__name__} as worker; worker._work()"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        # Ctrl-C is for the server, which then ends its workers.
        process_group=0,
    )
    # From here, so that its imports already give way to the games.
    with contextlib.suppress(psutil.Error):
        psutil.Process(process.pid).nice(_LOW_PRIORITY)
    return process


def _pickled(thing: object) -> tuple[bytes, list[memoryview]]:
    arrays: list[memoryview] = []

    def is_inline(buffer: pickle.PickleBuffer) -> bool:
        if is_large := buffer.raw().nbytes >= _LARGE_ARRAY:
            arrays.append(buffer.raw())
        return not is_large

    return cloudpickle.dumps(thing, protocol=5, buffer_callback=is_inline), arrays


def _send(pipe: IO[bytes], message: object) -> None:
    head, arrays = _pickled(message)
    pickle.dump((head, [each.nbytes for each in arrays]), pipe)
    pipe.writelines(arrays)
    pipe.flush()


def _receive(pipe: Any) -> Any:
    head, sizes = pickle.load(pipe)
    arrays = [mmap.mmap(-1, size) for size in sizes]
    if any(pipe.readinto(each) < len(each) for each in arrays):
        raise EOFError
    return pickle.loads(head, buffers=arrays)


def _work() -> None:
    """The worker's process. It ends when the server does, however that comes about."""
    replies, sending = os.fdopen(os.dup(1), "wb"), threading.Lock()
    os.dup2(2, 1)
    me = psutil.Process()
    server = me.parent()

    def reply(message: object) -> None:
        with sending:
            _send(replies, message)

    compiling.listen(lambda is_at_work: reply(_Compiling(is_at_work)))
    # Numba's own memory is no job's doing.
    State(game_names()[0])
    at_rest, ceiling, over_memory = me.memory_info().rss, Limits(), _OVER_LIMITS

    def watch() -> None:
        while server is not None and server.is_running():
            if me.memory_info().rss - at_rest > ceiling.working_bytes:
                os._exit(over_memory)
            if time.process_time() > ceiling.core_seconds:
                break
            time.sleep(_WATCH_SECONDS)
        os._exit(_OVER_LIMITS)

    threading.Thread(target=watch, daemon=True).start()
    with contextlib.suppress(EOFError, BrokenPipeError):
        while True:
            job, limits = _receive(sys.stdin.buffer)
            ceiling = limits._replace(core_seconds=time.process_time() + limits.core_seconds)
            reply(_result(job, limits, lambda activity, share: reply(_Progress(activity, share))))
            ceiling, over_memory = Limits(), _MAY_BE_OVER_LIMITS


def _result(job: Callable[[OnProgress], object], limits: Limits, report: OnProgress) -> object:
    try:
        result = job(report)
    except FoxError as error:
        return FoxError(str(error))
    return TooLargeError(_TOO_LARGE) if size_of(result) > limits.result_bytes else result
