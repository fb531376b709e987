"""Have the solvers write the figures that the package ships: python benchmarks/optima.py [PRESET…]

All of them take about 35 core-minutes and 6 GB, unless their tables are cached.
"""

import argparse
import json
from typing import Any

from fox_agents.game_agents import solver_for
from fox_agents.registry import load_task
from fox_agents.solvers.shipped import FOLDER, record_of
from fox_agents.system.files import write_atomically
from fox_agents.system.terminal import reporting
from fox_envs.catalog import RulesLike, preset_names
from fox_train import standard_protocol

# One more would take about three times the memory.
DETAIL = 7
(_MEMORY,) = (task for task in standard_protocol().tasks if task.needs_memory)
#: The benchmark's memory task too, so that `fox eval` measures from the bound that scores it.
RULES: dict[str, RulesLike] = {name: name for name in preset_names()}
RULES["standard-v2-memory"] = _MEMORY.rule_sets.first


def solved(preset: str) -> dict[str, Any]:
    """The optimum or, where the solver can only prove a bound, that."""
    solver = solver_for(task := load_task(RULES[preset]))
    with reporting(True) as report:
        if not task.others and not solver.is_within_reach():
            found = solver.bound(DETAIL, report)
        else:
            found = solver.optimum(report)
    return record_of(found, task, solver.version_of(found))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("presets", nargs="*", metavar="PRESET", help="all by default")
    presets = parser.parse_args().presets or [*RULES]
    if unknown := sorted({*presets} - {*RULES}):
        parser.error(f"no preset named {', '.join(unknown)}")
    for preset in presets:
        record = solved(preset)
        write_atomically(FOLDER / f"{preset}.json", f"{json.dumps(record, indent=2)}\n".encode())
        print(preset, record["kind"], record["by_seat"], flush=True)


if __name__ == "__main__":
    main()
