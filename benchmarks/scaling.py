"""How time and memory grow with the number of games.

Each figure comes from a fresh process.
"""

import json
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

import results
from fox_envs import load_rules
from fox_envs.catalog import load_game
from fox_train import evaluate
from fox_train.bench.timing import rate
from fox_train.bench.workloads import batched

PRESETS = ("fleeting-foxes", "outfoxed")
BATCHES = (4096, 40_000, 400_000)
EVALUATIONS = (1_000_000, 10_000_000)


def peak_megabytes() -> float:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


def batch(preset: str, games: int) -> dict[str, float]:
    workload = batched(load_rules(preset), games)
    seconds = statistics.median(1 / rate(workload, 0.3) for _ in range(9))
    return {"nanoseconds_a_step": round(1e9 * seconds), "megabytes": round(peak_megabytes())}


def evaluation(preset: str, games: int) -> dict[str, float]:
    started = time.perf_counter()
    evaluate(preset, load_game(preset).baseline, games=games, regret=False)
    return {
        "seconds": round(time.perf_counter() - started, 1),
        "megabytes": round(peak_megabytes()),
    }


Measure = Callable[[str, int], dict[str, float]]


def afresh(measure: Measure, preset: str, games: int) -> dict[str, Any]:
    command = [sys.executable, __file__, measure.__name__, preset, str(games)]
    printed = subprocess.check_output(command)
    row = {"preset": preset, "games": games, **json.loads(printed)}
    print(measure.__name__, row, flush=True)
    return row


def main() -> None:
    # So that none below has to compile. Here it would raise the peak that each child inherits.
    for preset in PRESETS:
        afresh(batch, preset, 1)
        afresh(evaluation, preset, 1)
    figures = {
        "batches": [afresh(batch, preset, games) for preset in PRESETS for games in BATCHES],
        "evaluations": [
            afresh(evaluation, preset, games) for preset in PRESETS for games in EVALUATIONS
        ],
    }
    results.save("scaling", figures, ("numba", "numpy"))


if __name__ == "__main__":
    if len(sys.argv) == 1:
        main()
    else:
        measures = {each.__name__: each for each in (batch, evaluation)}
        print(json.dumps(measures[sys.argv[1]](sys.argv[2], int(sys.argv[3]))))
