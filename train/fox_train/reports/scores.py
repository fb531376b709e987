"""Final win rates, in the shape that rliable takes."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fox_envs import FoxError
from fox_envs.arrays import Floats
from fox_train.runs.methods import by_task_and_method
from fox_train.runs.stored import Paths, finished_runs


@dataclass(frozen=True)
class Scores:
    tasks: list[str]
    #: For each method, final win rates by [run, task]: the dictionary that rliable takes.
    by_method: dict[str, Floats]

    def to_dict(self) -> dict[str, Any]:
        listed = {method: rates.tolist() for method, rates in self.by_method.items()}
        return {"tasks": self.tasks, "scores": listed}


def scores(paths: Paths) -> Scores:
    """The final win rates of the finished runs in these folders."""
    groups = by_task_and_method(finished_runs(paths))
    by_method: dict[str, Floats] = {}
    for method in sorted({method for methods in groups.values() for method in methods}):
        rates = [[run.win_rate for run in methods.get(method, [])] for methods in groups.values()]
        if len(set(map(len, rates))) > 1:
            counts = (f"{len(each)} on {task}" for task, each in zip(groups, rates, strict=True))
            raise FoxError(
                f"{method} needs equally many runs of each task, not {', '.join(counts)}"
            )
        by_method[method] = np.array(rates, float).T
    return Scores(list(groups), by_method)
