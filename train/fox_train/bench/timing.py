"""Timing workloads in turns, so that a machine's drift falls on all of them alike."""

import contextlib
import os
import statistics
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple, Self

_TRIALS = 15


class Workload(NamedTuple):
    #: Plays on, and returns the number of decisions made.
    play: Callable[[], int]
    #: Of the observation and the mask.
    bytes_a_step: int = 0
    games: int = 1


class Spread(NamedTuple):
    median: float
    low: float
    high: float

    @classmethod
    def of(cls, samples: Iterable[float]) -> Self:
        ranked = sorted(samples)
        return cls(statistics.median(ranked), ranked[0], ranked[-1])


def rate(workload: Workload, seconds: float) -> float:
    """Decisions a second."""
    # The first call compiles, and refills the processor's caches after another workload.
    workload.play()
    decisions, started = 0, time.perf_counter()
    while True:
        decisions += workload.play()
        if (elapsed := time.perf_counter() - started) >= seconds:
            return decisions / elapsed


def in_turns(
    workloads: Mapping[str, Workload], rounds: int, seconds: float
) -> dict[str, list[float]]:
    """Each workload's rate in each round."""
    timed = [[rate(each, seconds) for each in workloads.values()] for _ in range(rounds)]
    return dict(zip(workloads, map(list, zip(*timed, strict=True)), strict=True))


def fastest(candidates: Iterable[Workload], seconds: float) -> Workload:
    listed = {str(number): each for number, each in enumerate(candidates)}
    # In many short rounds, each judged by itself, or a drift would choose the size.
    rounds = list(zip(*in_turns(listed, _TRIALS, seconds / _TRIALS * 2).values(), strict=True))
    shares = zip(*([each / max(rates) for each in rates] for rates in rounds), strict=True)
    scores = dict(zip(listed, map(statistics.median, shares), strict=True))
    return listed[max(scores, key=scores.__getitem__)]


def ratio(ours: Iterable[float], theirs: Iterable[float]) -> Spread:
    """Round by round."""
    return Spread.of(first / second for first, second in zip(ours, theirs, strict=True))


@contextlib.contextmanager
def one_core() -> Iterator[None]:
    """Keeps this thread, and those that it starts, on one core where the system allows that."""
    if not hasattr(os, "sched_setaffinity"):
        yield
        return
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(allowed)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)
