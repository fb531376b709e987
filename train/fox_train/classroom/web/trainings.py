"""The live training runs. They take turns in one worker, so no game ever waits for them."""

import functools
import secrets
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Literal, NoReturn, TypeVar

from werkzeug.exceptions import NotFound, TooManyRequests

from fox_agents.solvers.resources import OnProgress
from fox_agents.trained.tensors import Tensors
from fox_envs import FoxError, Policy
from fox_train.classroom import lessons
from fox_train.classroom.lessons import LESSONS, POINTS, Learning, LessonSettings, Point
from fox_train.classroom.web.cache import Cache
from fox_train.classroom.web.roster import LEARNER, Guest
from fox_train.classroom.web.worker import Worker

Result = TypeVar("Result")

MOST_TRAINING = 4
_MOST_RUNS = 200
# For what runs have learnt while they are not training, and for their agents that hold seats.
_KEPT_BYTES = 100e6
_UNWATCHED_SECONDS = 90

# In the worker's process: the runs that are training.
_loaded: dict[str, Learning] = {}


class LiveRun:
    def __init__(self, plan: LessonSettings) -> None:
        self.id, self.plan = secrets.token_urlsafe(16), plan
        self.status: Literal["training", "paused", "finished", "failed"] = "paused"
        self.problem, self.watched_at = "", time.monotonic()
        self.points: list[Point] = []
        #: Whether it has a place in the queue, and whether the worker holds its learner.
        self.is_queued = self.is_loaded = False

    def to_dict(self, known: int = 0) -> dict[str, Any]:
        """Without the points that are `known`."""
        # Read first, so that a run that is at rest never lacks its last point.
        about = {
            "id": self.id,
            "busy": self.is_queued,
            "status": self.status,
            "problem": self.problem,
        }
        return about | self.plan._asdict() | {"points": [p._asdict() for p in self.points[known:]]}


class Trainings:
    def __init__(self) -> None:
        self._runs: dict[str, LiveRun] = {}
        self._lock, self._queue = threading.Lock(), ThreadPoolExecutor(1)
        self._worker, self._kept, self._scripts = Worker(), Cache(_KEPT_BYTES), Cache()

    def __getitem__(self, run_id: str) -> LiveRun:
        if (run := self._runs.get(run_id)) is None:
            raise NotFound("that run is no longer on the server; start a new one")
        run.watched_at = time.monotonic()
        return run

    def prepare(self, lesson: str) -> float:
        """Compile its learner, so that a run starts at once. Returns the script's win rate."""
        job = functools.partial(_prepared, lesson)
        return self._scripts.get(lesson, lambda: self._queue.submit(self._worker.run, job).result())

    def start(self, plan: LessonSettings) -> LiveRun:
        self.resume(run := LiveRun(plan))
        return run

    def resume(self, run: LiveRun) -> None:
        with self._lock:
            if run.status != "paused":
                return
            if sum(each.status == "training" for each in self._runs.values()) >= MOST_TRAINING:
                raise TooManyRequests(f"{MOST_TRAINING} runs are training here; try again soon")
            run.status, self._runs[run.id] = "training", run
            if len(self._runs) > _MOST_RUNS:
                idle = (each for each in self._runs.values() if each.status != "training")
                del self._runs[min(idle, key=lambda each: each.watched_at).id]
            if not run.is_queued:
                run.is_queued = True
                self._queue.submit(self._take_turn, run)

    def pause(self, run: LiveRun) -> None:
        with self._lock:
            if run.status == "training":
                run.status = "paused"

    def remove(self, run: LiveRun) -> None:
        with self._lock:
            run.status, run.problem = "failed", "that run has been reset"
            self._runs.pop(run.id, None)

    def as_guest(self, run: LiveRun) -> Guest:
        """Its agent as it stands, which later learning does not change."""
        key, steps = self._queue.submit(self._keep_agent, run).result()
        about = f"The agent that you trained, after {steps:,} moves of practice."
        return Guest(LEARNER, about, lambda: self._kept.get(key, _made_way))

    def close(self) -> None:
        self._queue.shutdown(wait=False, cancel_futures=True)
        self._worker.close()

    def _take_turn(self, run: LiveRun) -> None:
        """One point, or else the run is put away. If it is to go on, it joins the queue's end."""
        if time.monotonic() - run.watched_at > _UNWATCHED_SECONDS:
            self.pause(run)
        try:
            if run.status == "training":
                run.points.append(self._worker.run(self._job(_next_point, run)))
                run.is_loaded = True
            elif run.is_loaded:
                state, run.is_loaded = self._worker.run(self._job(_put_away, run)), False
                if run.id in self._runs:
                    self._kept.get((run.id, len(run.points)), lambda: state)
        except FoxError as error:
            run.status, run.problem, run.is_loaded = "failed", str(error), False
        with self._lock:
            if len(run.points) > POINTS and run.status != "failed":
                run.status = "finished"
            run.is_queued = run.status == "training" or run.is_loaded
            if run.is_queued:
                self._queue.submit(self._take_turn, run)

    def _keep_agent(self, run: LiveRun) -> tuple[object, int]:
        if run.status == "failed" or not run.points:
            raise FoxError(run.problem or "that run has not begun")
        key = run.id, len(run.points), LEARNER
        self._kept.get(key, lambda: self._worker.run(self._job(_agent, run)))
        return key, run.points[-1].steps

    def _job(self, work: Callable[..., Result], run: LiveRun) -> Callable[[OnProgress], Result]:
        points = len(run.points)
        state = None if run.is_loaded or not points else self._kept.get((run.id, points), _made_way)
        return functools.partial(work, run.id, run.plan, points, state)


def _made_way() -> NoReturn:
    raise FoxError("what that run learnt has made way for newer runs; train it again")


def _learning(run_id: str, plan: LessonSettings, points: int, state: Tensors | None) -> Learning:
    if run_id in _loaded:
        return _loaded[run_id]
    if points and state is None:
        raise FoxError("the server's background work was cut short; start a new run")
    return Learning(plan, points, state)


def _next_point(
    run_id: str, plan: LessonSettings, points: int, state: Tensors | None, _: object
) -> Point:
    _loaded[run_id] = _learning(run_id, plan, points, state)
    return _loaded[run_id].next_point()


def _put_away(
    run_id: str, plan: LessonSettings, points: int, state: Tensors | None, _: object
) -> Tensors:
    learnt = _learning(run_id, plan, points, state).learner.state()
    del _loaded[run_id]
    return learnt


def _agent(
    run_id: str, plan: LessonSettings, points: int, state: Tensors | None, _: object
) -> Policy:
    return _learning(run_id, plan, points, state).learner.agent()


def _prepared(name: str, _: object) -> float:
    lesson = LESSONS[name]
    learning = Learning(LessonSettings(name, 0.5, lesson.step_sizes[0], seed=0))
    for _point in range(2):
        learning.next_point()
    return lessons.script_win_rate(lesson.preset)
