"""Runs a student's file in a process for each question, within limits. This is no sandbox."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from grader import worker
from grader.worker import Reply

# The limit is on processor time, so that a busy machine costs no marks. Code that only waits is
# stopped by the clock, after this many times as long.
PATIENCE = 5
MOST_REPLY_BYTES = 30 * worker.MOST_NUMBERS
# Idle maths threads spin, which would count as the student's time.
ONE_THREAD = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL")}


@dataclass(frozen=True)
class Limits:
    """For each question."""

    seconds: float = 60
    megabytes: float = 1000


class Program:
    """A student's file. Use it in a `with`, which ends its processes."""

    def __init__(self, source: bytes, limits: Limits) -> None:
        self._source, self._limits = source, limits
        self._process: _Process | None = None
        self._unloadable: Reply | None = None
        #: For the teacher, by question: why the file did not load, or its process was stopped.
        self.notes: dict[str, str] = {}

    def __call__(self, name: str, arguments: bytes) -> Reply:
        if self._unloadable:
            return self._unloadable
        if self._process is None or self._process.name != name:
            self.__exit__()
            self._process = _Process(self._source, name, self._limits)
            if "error" in (loaded := self._process.reply()):
                self._unloadable = loaded | {"error": f"Your file did not load. {loaded['error']}"}
                self.notes[name] = self._unloadable["error"]
                return self._unloadable
        reply = self._process.call(arguments)
        if self._process.fault:
            self.notes[name] = f"{name} {self._process.fault}."
        return reply

    def __enter__(self) -> "Program":
        return self

    def __exit__(self, *_: object) -> None:
        if self._process is not None:
            self._process.end()
        self._process = None


class _Process:
    """Calls and replies go by files, since a pipe can fill, or be held open by a child."""

    def __init__(self, source: bytes, name: str, limits: Limits) -> None:
        self.name, self._limits = name, limits
        self._calls, self._waited = 0, 0.0
        self._stopped: Reply | None = None
        self.fault = ""
        self._folder = tempfile.TemporaryDirectory(prefix="homework-", ignore_cleanup_errors=True)
        self._post = Path(self._folder.name)
        (home := self._post / "home").mkdir()
        (home / worker.FILE).write_bytes(source)
        self._child = subprocess.Popen(
            [sys.executable, "-P", worker.__file__, self._post, name, str(os.getpid())],
            cwd=home,
            env=os.environ | ONE_THREAD,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        self._root = psutil.Process(self._child.pid)
        #: The processor time of each process that has been seen.
        self._family = {self._root: 0.0}

    def call(self, arguments: bytes) -> Reply:
        if self._stopped:
            return self._stopped
        self._calls += 1
        # If the student's code has removed the folder, `reply` finds that its process has ended.
        with suppress(OSError):
            (self._post / "next").write_bytes(arguments)
            (self._post / "next").rename(self._post / f"{self._calls}.call")
        return self.reply()

    def reply(self) -> Reply:
        path, last = self._post / f"{self._calls}.reply", time.monotonic()
        while not path.exists():
            time.sleep(0.002)
            if (passed := time.monotonic() - last) > 0.02:
                # A long gap means that this machine slept, which is not the student's doing.
                self._waited, last = self._waited + min(passed, 1), time.monotonic()
                if found := self._fault():
                    self.end()
                    self.fault, advice = found
                    self._stopped = {"error": f"Your code {self.fault}. {advice}".strip()}
                    return self._stopped
        with suppress(OSError, ValueError, TypeError), path.open("rb") as file:
            return dict(json.loads(file.read(MOST_REPLY_BYTES)))
        return {"error": "Your answer could not be read."}

    def _fault(self) -> tuple[str, str] | None:
        """What the code did, and any advice."""
        if self._child.poll() is not None:
            return f"ended Python, with status {self._child.returncode}", ""
        seconds, megabytes = self._limits.seconds, self._limits.megabytes
        if self._measure() > megabytes * 1e6:
            return f"used over {megabytes:g} MB", "Does a list or an array keep growing?"
        if sum(self._family.values()) > seconds or self._waited > PATIENCE * seconds:
            return (
                f"ran out of time: a question has {seconds:g} seconds",
                "Does every loop end, and could NumPy do the innermost?",
            )
        return None

    def _measure(self) -> int:
        """Notes each process's time, and returns the bytes that they hold together."""
        with suppress(psutil.Error):
            self._family = dict.fromkeys(self._root.children(recursive=True), 0.0) | self._family
        held = 0
        for each in self._family:
            with suppress(psutil.Error):
                if each.is_running():
                    self._family[each] = sum(each.cpu_times()[:2])
                    memory = each.memory_info()
                    # Windows counts what it has paged out only as `private`.
                    held += max(memory.rss, getattr(memory, "private", 0))
        return held

    def end(self) -> None:
        if self._stopped:
            return
        self._measure()
        if sys.platform != "win32":
            with suppress(OSError):
                os.killpg(self._child.pid, signal.SIGKILL)
        for each in self._family:
            with suppress(psutil.Error):
                each.kill()
        self._child.wait()
        self._folder.cleanup()
