"""`fox serve` with a class that plays, with one that trains, and how soon its lessons show."""

import argparse
import functools
import itertools
import random
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

import numpy as np

from fox_agents import load_agent
from fox_envs import load_rules
from fox_envs.catalog import load_game
from fox_train.classroom.learning import POINTS
from fox_train.classroom.lessons import LESSONS
from fox_train.classroom.match import Match
from fox_train.classroom.web.tables import MAX_GAMES
from served import RefusedError, Server, Trainer, serving

GAMES = 30
RECORDS = 200
SECONDS = 30
#: Between an answer and the next move of a game: about the page's pace at Fast.
PAUSE = 0.9
IDLE_MOVES = 8
TABLES = [("outfoxed", "planner"), ("fleeting-foxes", "lookahead")]
COSTLY = {"game": "outfoxed", "track_length": 1000, "fox_steps": 1}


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
        trainer = Trainer(self._server, 0)
        while not self._over.is_set():
            trainer.start("decay", LESSONS["decay"].experiment[0])
            for _ in trainer.follow():
                self.counts["points of live training"] += 1
                if self._over.is_set():
                    break
            trainer.control("remove")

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


def study(server: Server, number: int) -> Counter[str]:
    """A student runs the first lesson's experiment, pausing twice, and plays its agents."""
    trainer, counts = Trainer(server, number), Counter[str]()
    name, lesson = next(iter(LESSONS.items()))

    def sit(run: str, replaces: str | None = None) -> Any:
        counts["seats taken"] += 1
        view = server.ask("/games", {"run": run, "seats": ["learner"] * 2, "replaces": replaces})
        return step(view)

    def step(view: Any) -> Any:
        return server.ask(f"/games/{view['id']}/step", {"revision": view["revision"]})

    server.ask(f"/lessons/{name}")
    runs, game = [trainer.start(name, settings) for settings in lesson.experiment], {"id": None}
    for points in (1, POINTS // 2):
        for _ in trainer.follow():
            if min(map(len, trainer.win_rates.values())) >= points:
                break
        trainer.control("pause")
        counts["pauses"] += len(runs)
        game = sit(runs[0], game["id"])
        trainer.control("resume")
    for _ in trainer.follow():
        pass
    # That game has waited through the rest of everybody's training.
    while not game["over"]:
        game = step(game)
    counts["games finished with a paused run's agent"] += 1
    for run in runs:
        game = sit(run, game["id"])
        counts["runs finished and seated"] += len(trainer.win_rates[run]) == POINTS + 1
    return counts


def training() -> None:
    """Any refusal ends it with an error."""
    memory = disk = 0
    with serving() as server, ThreadPoolExecutor(GAMES) as pool:
        students = [pool.submit(study, server, number) for number in range(GAMES)]
        while wait(students, timeout=0.25).not_done:
            memory, disk = max(memory, server.memory()), max(disk, server.disk())
        counts = sum((each.result() for each in students), Counter[str]())
    started = GAMES * len(next(iter(LESSONS.values())).experiment)
    lost = started - counts["runs finished and seated"]
    print(f"{GAMES} students: " + ", ".join(f"{count} {what}" for what, count in counts.items()))
    print(f"{lost} runs lost; peak memory {memory / 1e6:.0f} MB; peak disk {disk / 1e6:.0f} MB")
    if lost or memory > 1e9:
        sys.exit("it should lose no run, and stay under 1 GB")


def lessons() -> None:
    """On a new server, with Start pressed as soon as the view opens."""
    for name, lesson in LESSONS.items():
        with serving() as server:
            started, trainer = time.perf_counter(), Trainer(server, 0)
            script = server.ask(f"/lessons/{name}")["script"]["win_rate"]
            trainer.start(name, lesson.experiment[0])
            next(rate for rate in trainer.follow() if rate > script)
            print(f"{name} passes the script after {time.perf_counter() - started:.1f} s")


def playing() -> None:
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


def main() -> None:
    scenarios = {each.__name__: each for each in (lessons, playing, training)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenario", nargs="?", choices=scenarios, help="by default, all")
    chosen = parser.parse_args().scenario
    for name in [chosen] if chosen else scenarios:
        scenarios[name]()


if __name__ == "__main__":
    main()
