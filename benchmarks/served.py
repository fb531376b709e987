"""A new `fox serve` for classroom.py to load, and what a browser asks of it."""

import contextlib
import http.client
import itertools
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import psutil

from fox_train.classroom.lessons import RunSettings

#: How often the page asks about its runs: at their turn, and far back in the line.
POLL, SLOW_POLL = 0.4, 3


class RefusedError(Exception):
    pass


class Server:
    def __init__(self, process: psutil.Process, port: int, folder: Path) -> None:
        self._process, self._port, self._folder = process, port, folder

    def ask(self, path: str, body: dict[str, Any] | None = None) -> Any:
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self._port)) as connection:
            method, text = ("GET", None) if body is None else ("POST", json.dumps(body))
            connection.request(method, f"/api{path}", text, {"Content-Type": "application/json"})
            reply = connection.getresponse()
            answer = json.load(reply)
        if reply.status >= 400:
            raise RefusedError(answer["error"])
        return answer

    def memory(self) -> int:
        """All of the server's resident bytes, and those that each worker shares with nobody."""
        total: int = self._process.memory_info().rss
        for worker in self._process.children():
            with contextlib.suppress(psutil.Error):
                total += worker.memory_full_info().uss
        return total

    def disk(self) -> int:
        """The bytes of its runs' files."""
        total = 0
        for file in self._folder.glob(".fox-runs*/draft/*.safetensors"):
            with contextlib.suppress(FileNotFoundError):
                total += file.stat().st_size
        return total


class Trainer:
    """One browser's runs, as the page would follow them."""

    def __init__(self, server: Server, number: int) -> None:
        self._server, self._number = server, number
        self.win_rates: dict[str, list[float]] = {}

    def start(self, lesson: str, settings: RunSettings) -> str:
        wish = {"browser": str(self._number), "lesson": lesson, "seed": self._number}
        run: str = self._server.ask("/runs", wish | settings._asdict())["id"]
        self.win_rates[run] = []
        return run

    def follow(self) -> Iterator[float]:
        """Each new point's win rate, for as long as anything trains."""
        line = {"seconds": 0}
        while line:
            time.sleep(min(max(line["seconds"] / 2, POLL), SLOW_POLL))
            known = {run: len(rates) for run, rates in self.win_rates.items()}
            reply = self._server.ask(f"/runs?{urlencode({'browser': self._number} | known)}")
            line = reply["line"]
            new = {run["id"]: [each["win_rate"] for each in run["points"]] for run in reply["runs"]}
            for run, rates in new.items():
                self.win_rates[run] += rates
            yield from itertools.chain(*new.values())

    def control(self, verb: str) -> None:
        for run in self.win_rates:
            self._server.ask(f"/runs/{run}/{verb}", {})


@contextlib.contextmanager
def serving() -> Iterator[Server]:
    """With no solved tables to start from."""
    command = [sys.executable, "-m", "fox_train", "serve", "--port=0"]
    with tempfile.TemporaryDirectory() as folder:
        variables = os.environ | {"FOX_CACHE_DIR": folder, "TMPDIR": folder}
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=variables) as process:
            try:
                assert process.stdout is not None
                found = re.search(r"127\.0\.0\.1:(\d+)", process.stdout.readline())
                assert found is not None
                yield Server(psutil.Process(process.pid), int(found[1]), Path(folder))
            finally:
                process.terminate()
