"""The core-seconds that judging its curve adds to a default run.

Each preset is trained once. That run's agents then play the curve's games again, with the table
and without it, in turns. The table itself is left out: the closing comparison needs it anyway.
"""

import tempfile
import time
from pathlib import Path
from typing import Any

import torch

import results
from fox_agents.registry import baseline_names, load_task
from fox_train import CurvePoint, train
from fox_train.bench.timing import Spread, one_core
from fox_train.evaluation.entrants import Entrant, listed
from fox_train.training.assessor import Assessor

PRESETS = ("fleeting-foxes-duel", "fleeting-foxes-mini", "outfoxed-mini")
ROUNDS = 3


def curve_seconds(assessor: Assessor, agents: list[Entrant], games: int) -> tuple[float, float]:
    """Without the table, and with it."""
    spent = [0.0, 0.0]
    for agent in agents:
        for judged in (False, True):
            started = time.process_time()
            assessor.point(listed(agent), games, 0, judged)
            spent[judged] += time.process_time() - started
    return spent[0], spent[1]


def measure(preset: str, folder: Path, rounds: int = ROUNDS, **recipe: Any) -> dict[str, Any]:
    # Imports, compiling and the solve would flatter the share.
    brief: dict[str, Any] = recipe | {"steps": 1, "final_games": 5000}
    train(preset, out=folder / "first", **brief)
    points: list[CurvePoint] = []
    started = time.process_time()
    run = train(preset, out=folder / "run", callback=points.append, **recipe)
    whole = time.process_time() - started

    assessor = Assessor(load_task(preset))
    assessor.optimum()
    agents: list[Entrant] = [*baseline_names(preset), *(point.agent for point in points)]
    timed = [curve_seconds(assessor, agents, run.recipe.curve_games) for _ in range(rounds)]
    added = Spread.of(judged - plain for plain, judged in timed)
    unjudged, last = whole - added.median, points[-1]
    assert last.regret_ci95 is not None
    return {
        "preset": preset,
        "algorithm": run.recipe.algorithm,
        "unjudged_run": round(unjudged, 2),
        "added": results.rounded(added),
        "share": round(added.median / unjudged, 4),
        # Half the widths of the last point's intervals.
        "win_rate_margin": round((last.ci95[1] - last.ci95[0]) / 2, 5),
        "regret_margin": round((last.regret_ci95[1] - last.regret_ci95[0]) / 2, 5),
    }


def main() -> None:
    rows = []
    with one_core(), tempfile.TemporaryDirectory() as scratch:
        torch.set_num_threads(1)
        for preset in PRESETS:
            rows.append(measure(preset, Path(scratch, preset)))
            print(rows[-1], flush=True)
    results.save("judged_curves", {"rows": rows}, ("numpy", "numba", "torch"))


if __name__ == "__main__":
    main()
