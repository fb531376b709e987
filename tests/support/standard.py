"""A benchmark of mini games, and the shipped reports."""

import functools
import runpy
from pathlib import Path

from fox_train import standard_protocol
from fox_train.reports.standard.scoring import read_report, shipped_file
from fox_train.runs.protocol import Protocol, StandardTask

RACE, CASE, SELF_PLAY = SMALL_TASKS = (
    StandardTask("race", "fleeting-foxes-mini"),
    StandardTask("case", "outfoxed-mini", detail=1),
    StandardTask("self-play", "fleeting-foxes-mini", {"max_turns": 499}, self_play=True),
)
SMALL = Protocol("small-v1", SMALL_TASKS, 300_000, 2, 2000)


@functools.cache
def shipped(name):
    return read_report(shipped_file(standard_protocol(name)))


@functools.cache
def script():
    return runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "standard.py"))
