"""`fox serve` under a class's load, beside an idle server; and how soon its lessons show."""

import contextlib
import functools
import http.client
import itertools
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import psutil

from fox_agents import load_agent
from fox_envs import load_rules
from fox_envs.catalog import load_game
from fox_train.classroom.lessons import LESSONS
from fox_train.classroom.match import Match
from fox_train.classroom.web.tables import MAX_GAMES

GAMES = 30
RECORDS = 200
SECONDS = 30
#: Between an answer and the next move of a game: about the page's pace at Fast.
PAUSE = 0.9
#: How often the page asks about a run.
POLL = 0.4
IDLE_MOVES = 8
TABLES = [("outfoxed", "planner"), ("fleeting-foxes", "lookahead")]
COSTLY = {"game": "outfoxed", "track_length": 1000, "fox_steps": 1}


class RefusedError(Exception):
    pass


class Server:
    def __init__(self, process: psutil.Process, port: int) -> None:
        self._process, self._port = process, port

    def ask(self, path: str, body: dict[str, Any] | None = None) -> Any:
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self._port)) as connection:
            method, text = ("GET", None) if body is None else ("POST", json.dumps(body))
            connection.request(method, f"/api{path}", text, {"Content-Type": "application/json"})
            reply = connection.getresponse()
            answer = json.load(reply)
        if reply.status >= 400:
            raise RefusedError(answer["error"])
        return answer

    def win_rates(self, name: str) -> Iterator[float]:
        """Of a new run with the page's usual settings, as the page would get them."""
        usual = next(each for each in self.ask("/lessons")["lessons"] if each["name"] == name)
        wish = {key: usual[key] for key in ("exploration", "step_size")}
        run, known = self.ask("/runs", wish | {"lesson": name, "seed": 0}), 0
        try:
            while run["status"] == "training":
                time.sleep(POLL)
                run = self.ask(f"/runs/{run['id']}?known={known}")
                known += len(run["points"])
                yield from (point["win_rate"] for point in run["points"])
        finally:
            self.ask(f"/runs/{run['id']}/reset", {})

    def memory(self) -> int:
        """All of the server's resident bytes, and those that each worker shares with nobody."""
        total: int = self._process.memory_info().rss
        for worker in self._process.children():
            with contextlib.suppress(psutil.Error):
                total += worker.memory_full_info().uss
        return total


class Pupil:
    """Plays one seat at random, beside an agent in the others, game after game."""

    def __init__(self, server: Server, number: int) -> None:
        self._server, self._luck = server, random.Random(number)
        self._rules, self._agent = TABLES[number % len(TABLES)]
        self.view: dict[str, Any] = {}
        self._start()

    def move(self) -> float:
        """The seconds that the answer took."""
        if self.view["over"]:
            self._start()
        verb, body = "step", {"revision": self.view["revision"]}
        if self.view["awaits_person"]:
            moves = self.view["moves"]
            patient = [move for move in moves if not move["name"].startswith("accuse")]
            verb, body["action"] = "move", self._luck.choice(patient or moves)["action"]
        started = time.perf_counter()
        self.view = self._server.ask(f"/games/{self.view['id']}/{verb}", body)
        return time.perf_counter() - started

    def _start(self) -> None:
        seats = ["person", *[self._agent] * (load_rules(self._rules).players - 1)]
        wish = {"rules": self._rules, "seats": seats, "seed": self._luck.randrange(10**9)}
        self.view = self._server.ask("/games", wish | {"replaces": self.view.get("id")})


class Hour:
    """Each method that is listed in `loads` runs in a thread of its own until the time is up."""

    def __init__(self, server: Server, pupils: list[Pupil], records: list[str]) -> None:
        self._server, self._pupils, self._records = server, pupils, records
        self._over = threading.Event()
        self._loaded: list[str] = []
        self.times: list[float] = []
        self.counts: Counter[str] = Counter()
        self.peak = 0

    def loads(self) -> list[Callable[[], None]]:
        games = [functools.partial(self._play, number) for number in range(GAMES)]
        records = [self._load_records, self._ask_chances]
        return [*games, *records, self._ask_for_a_solve, self._train, self._weigh]

    def run(self) -> None:
        with ThreadPoolExecutor(len(loads := self.loads())) as pool:
            for running in [pool.submit(load) for load in loads]:
                running.result()

    def _play(self, number: int) -> None:
        self._over.wait(PAUSE * number / GAMES)
        while not self._over.is_set():
            self.times.append(self._pupils[number].move())
            self._over.wait(PAUSE)

    def _load_records(self) -> None:
        """At an even pace, whether or not the earlier ones have been answered."""
        try:
            with ThreadPoolExecutor(GAMES) as pool:
                loading = []
                for number in range(RECORDS):
                    time.sleep(SECONDS / RECORDS)
                    loading.append(pool.submit(self._load, number))
                self._over.set()
                self.counts["records loaded"] = len([each.result() for each in loading])
        finally:
            self._over.set()

    def _load(self, number: int) -> None:
        """They stay until the server is full. Then each takes the place of an earlier one."""
        is_full = GAMES + number >= MAX_GAMES
        replaces = self._loaded[number - MAX_GAMES // 2] if is_full else None
        view = self._server.ask("/games", {"record": self._records[number], "replaces": replaces})
        self._loaded.append(view["id"])

    def _ask_chances(self) -> None:
        """For one record after another, as fast as they come."""
        number = 0
        while not self._over.wait(0.01):
            if number < len(self._loaded):
                try:
                    self._server.ask(f"/games/{self._loaded[number]}/analysis")
                    self.counts["given chances"] += 1
                except RefusedError:
                    self.counts["refused chances"] += 1
                number += 1

    def _ask_for_a_solve(self) -> None:
        self._server.ask(f"/games/{self._pupils[1].view['id']}/analysis")

    def _train(self) -> None:
        """One run after another."""
        while not self._over.is_set():
            for _ in self._server.win_rates(next(iter(LESSONS))):
                self.counts["points of live training"] += 1
                if self._over.is_set():
                    break

    def _weigh(self) -> None:
        while not self._over.wait(0.1):
            self.peak = max(self.peak, self._server.memory())


def records() -> list[str]:
    """Whole games of the baseline, each under rules of its own. The costly one comes fourth."""
    cases = ({"game": "outfoxed", "track_length": length} for length in itertools.count(37))
    races = ({"game": "fleeting-foxes", "max_turns": turns} for turns in itertools.count(501))
    hen = {"hen_start": 9}
    mixed = [next(races) | hen if number % 4 == 3 else next(cases) for number in range(RECORDS - 1)]
    texts = []
    for seed, rules in enumerate(map(load_rules, [*mixed[:3], COSTLY, *mixed[3:]])):
        match, script = Match(rules, seed), load_agent(load_game(rules).baseline, rules)
        while not match.state.is_over:
            match.play(match.choice_of(script))
        texts.append(match.record().to_json())
    return texts


@contextlib.contextmanager
def serving() -> Iterator[Server]:
    """With no solved tables to start from."""
    command = [sys.executable, "-m", "fox_train", "serve", "--port=0"]
    with tempfile.TemporaryDirectory() as cache:
        variables = os.environ | {"FOX_CACHE_DIR": cache}
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=variables) as process:
            try:
                assert process.stdout is not None
                found = re.search(r"127\.0\.0\.1:(\d+)", process.stdout.readline())
                assert found is not None
                yield Server(psutil.Process(process.pid), int(found[1]))
            finally:
                process.terminate()


def seconds_to_pass_the_script(name: str) -> float:
    """On a new server, with Start pressed as soon as the view opens."""
    with serving() as server:
        started = time.perf_counter()
        script = server.ask(f"/lessons/{name}")["script"]["win_rate"]
        next(rate for rate in server.win_rates(name) if rate > script)
        return time.perf_counter() - started


def main() -> None:
    for name in LESSONS:
        print(f"{name} passes the script after {seconds_to_pass_the_script(name):.1f} s")
    with serving() as server:
        texts = records()
        pupils = [Pupil(server, number) for number in range(GAMES)]
        # The first moves load the agents.
        for pupil in pupils[: len(TABLES)] * IDLE_MOVES:
            pupil.move()
        idle = [pupil.move() for pupil in pupils * IDLE_MOVES]
        hour = Hour(server, pupils, texts)
        hour.run()
    for name, times in (("idle", idle), ("loaded", hour.times)):
        median, high = 1000 * np.percentile(times, [50, 95])
        print(f"{name:6} {len(times):5} moves: median {median:.0f} ms, 95% within {high:.0f} ms")
    print(", ".join(f"{count} {what}" for what, count in hour.counts.items()))
    ratio = np.percentile(hour.times, 95) / np.percentile(idle, 95)
    print(f"95th percentile {ratio:.1f}× the idle server's; peak memory {hour.peak / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
