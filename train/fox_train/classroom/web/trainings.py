"""The live training runs. Browsers take turns in one worker, so no game ever waits for them.

A turn reads a run's file, learns a little and writes a new one. So a run takes memory only during
its turn, and one that goes wrong loses nothing that was learnt before.
"""

import functools
import itertools
import secrets
import statistics
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Literal, TypeVar

from werkzeug.exceptions import NotFound, TooManyRequests

from fox_agents.solvers.resources import OnProgress
from fox_agents.trained.tensors import read_tensors, write_tensors
from fox_envs import FoxError, Policy
from fox_train.classroom.learning import POINTS, Learning, Point, RunSpec, script_win_rate
from fox_train.classroom.lessons import LESSONS
from fox_train.classroom.web.cache import Cache
from fox_train.classroom.web.checkpoints import CheckpointFile, Checkpoints
from fox_train.classroom.web.roster import LEARNER, Guest
from fox_train.classroom.web.worker import Worker

Result = TypeVar("Result")

#: Of one lesson in one browser. The page has a colour for each.
RUNS_A_CHART = 6
_MOST_RUNS = 1000
# For a class's agents that hold seats. One that makes way is read from its file again.
_SEATED_BYTES = 250e6
_TURNS_TIMED = 20


class LiveRun:
    def __init__(self, browser: str, plan: RunSpec, number: int, once: str | None) -> None:
        self.id = secrets.token_urlsafe(16)
        self.browser, self.plan, self.number, self.once = browser, plan, number, once
        self.status: Literal["training", "paused", "finished"] = "training"
        #: Why the server paused it.
        self.problem = ""
        self.points: list[Point] = []
        self.checkpoint: CheckpointFile | None = None

    def to_dict(self, known: int = 0) -> dict[str, Any]:
        """Without the points that are `known`."""
        return self.plan.settings._asdict() | {
            "id": self.id,
            "lesson": self.plan.lesson,
            "number": self.number,
            "status": self.status,
            "problem": self.problem,
            "points": [point._asdict() for point in self.points[known:]],
        }


class Trainings:
    def __init__(self) -> None:
        self._runs: dict[str, LiveRun] = {}
        # The browsers with something to train. The first is having its turn.
        self._line: deque[str] = deque()
        self._turn_seconds: deque[float] = deque(maxlen=_TURNS_TIMED)
        # It holds one turn at a time, so a seat never waits for more than that.
        self._lock, self._jobs = threading.Lock(), ThreadPoolExecutor(1)
        self._worker, self._checkpoints = Worker(), Checkpoints()
        self._seated, self._scripts = Cache(_SEATED_BYTES), Cache()
        # By this, a page tells that the server has been restarted.
        self._name, self._is_closed = secrets.token_hex(8), False

    def __getitem__(self, run_id: str) -> LiveRun:
        if (run := self._runs.get(run_id)) is None:
            raise NotFound("that run is no longer on the server; start a new one")
        return run

    def seen_from(self, browser: str, known: Callable[[str], int | None]) -> dict[str, Any]:
        """Its runs, each without the points that are `known` for its id, and its place in line."""
        with self._lock:
            runs = [run.to_dict(known(run.id) or 0) for run in self._runs_of(browser)]
            line = None
            if browser in self._line:
                ahead = self._line.index(browser)
                seconds = ahead * statistics.median(self._turn_seconds or [1])
                line = {"browsers": len(self._line), "ahead": ahead, "seconds": seconds}
        return {"server": self._name, "runs": runs, "line": line}

    def prepare(self, lesson: str) -> float:
        """Compile its learner, so that a run starts at once. Returns the script's win rate."""
        job = functools.partial(_prepared, lesson)
        return self._scripts.get(LESSONS[lesson].subject.preset, lambda: self._between_turns(job))

    def start(self, browser: str, plan: RunSpec, once: str | None = None) -> LiveRun:
        """A browser that gives the same `once` again gets the run that it started with it."""
        with self._lock:
            own = self._runs_of(browser)
            if once and (same := next((run for run in own if run.once == once), None)):
                return same
            taken = {run.number for run in own if run.plan.lesson == plan.lesson}
            if len(taken) >= RUNS_A_CHART:
                raise FoxError(f"a chart holds {RUNS_A_CHART} runs; remove one first")
            if len(self._runs) >= _MOST_RUNS:
                raise TooManyRequests(f"the server has {_MOST_RUNS:,} runs; remove one first")
            # Room for this one, for those that have no file yet, and for a turn's new file.
            unwritten = sum(run.checkpoint is None for run in self._runs.values())
            self._checkpoints.check_room(unwritten + 2)
            number = next(each for each in itertools.count(1) if each not in taken)
            run = LiveRun(browser, plan, number, once)
            self._runs[run.id] = run
            self._join_line(browser)
        return run

    def resume(self, run_id: str) -> None:
        with self._lock:
            if (run := self[run_id]).status == "paused":
                run.status, run.problem = "training", ""
                self._join_line(run.browser)

    def pause(self, run_id: str) -> None:
        """A turn that is under way still counts."""
        with self._lock:
            if (run := self[run_id]).status == "training":
                run.status = "paused"

    def remove(self, run_id: str) -> None:
        with self._lock:
            self._runs.pop(run_id, None)

    def as_guest(self, run: LiveRun) -> Guest:
        """Its agent as it stands, which neither later learning nor the run's removal changes."""
        with self._lock:
            checkpoint, plan, points = run.checkpoint, run.plan, len(run.points)
        if checkpoint is None:
            raise FoxError("that run has not had its first turn yet")

        def agent() -> Policy:
            job = functools.partial(_agent, plan, checkpoint.path)
            return self._seated.get(checkpoint.path, lambda: self._between_turns(job))

        steps = run.points[points - 1].steps
        about = f"The agent that you trained, after {steps:,} moves of practice."
        return Guest(LEARNER, about, agent)

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
        self._jobs.shutdown(wait=False, cancel_futures=True)
        self._worker.close()
        self._checkpoints.close()

    def _runs_of(self, browser: str) -> list[LiveRun]:
        return [run for run in self._runs.values() if run.browser == browser]

    def _next_run(self, browser: str) -> LiveRun | None:
        """The one that is furthest behind, so that a chart's curves grow together."""
        training = (run for run in self._runs_of(browser) if run.status == "training")
        return min(training, key=lambda run: len(run.points), default=None)

    def _join_line(self, browser: str) -> None:
        if browser not in self._line:
            self._line.append(browser)
            if len(self._line) == 1 and not self._is_closed:
                self._jobs.submit(self._give_turn)

    def _give_turn(self) -> None:
        """To the first browser in line, however many runs it has. Then it goes to the end."""
        with self._lock:
            run = self._next_run(self._line[0])
        try:
            if run is not None:
                self._train(run)
        finally:
            with self._lock:
                if self._next_run(browser := self._line.popleft()):
                    self._line.append(browser)
                if self._line and not self._is_closed:
                    self._jobs.submit(self._give_turn)

    def _train(self, run: LiveRun) -> None:
        started, old = time.monotonic(), run.checkpoint.path if run.checkpoint else None
        try:
            new = self._checkpoints.new()
            job = functools.partial(_turn, run.plan, len(run.points), old, new.path)
            points = self._worker.run(job)
        except (FoxError, OSError, TooManyRequests) as error:
            with self._lock:
                run.status, run.problem = "paused", getattr(error, "description", str(error))
            return
        with self._lock:
            self._turn_seconds.append(time.monotonic() - started)
            run.checkpoint = new
            run.points += points
            if len(run.points) > POINTS:
                run.status = "finished"

    def _between_turns(self, job: Callable[[OnProgress], Result]) -> Result:
        return self._jobs.submit(self._worker.run, job).result()


def _learning(plan: RunSpec, points: int, file: Path | None) -> Learning:
    try:
        state = None if file is None else read_tensors(file, "checkpoint")[1]
    except FoxError as error:
        raise FoxError(f"the server cannot read what that run learnt ({error})") from None
    return Learning(plan, points, state)


def _turn(plan: RunSpec, points: int, old: Path | None, new: Path, _: object) -> list[Point]:
    learning = _learning(plan, points, old)
    more = learning.take_turn()
    try:
        write_tensors(new, {}, learning.learner.state())
    except OSError as error:
        raise FoxError(f"the server cannot write to its disk ({error.strerror})") from None
    return more


def _agent(plan: RunSpec, file: Path, _: object) -> Policy:
    return _learning(plan, 0, file).learner.agent()


def _prepared(name: str, _: object) -> float:
    lesson = LESSONS[name]
    Learning(RunSpec(name, lesson.experiment[0], seed=0)).take_turn()
    return script_win_rate(lesson.subject.preset)
