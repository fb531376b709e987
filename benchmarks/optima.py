"""Have the solvers write the figures that the package ships: python benchmarks/optima.py [PRESET…]

All ten presets take about 35 core-minutes and 6 GB, unless their tables are cached.
"""

import argparse
import json
from typing import Any

from fox_agents.kits import kit_for
from fox_agents.registry import load_opponent
from fox_agents.solvers.shipped import FOLDER, record_of
from fox_agents.system.files import write_atomically
from fox_agents.system.terminal import reporting
from fox_envs import load_rules
from fox_envs.catalog import preset_names

# One more would take about three times the memory.
DETAIL = 7


def solved(preset: str) -> dict[str, Any]:
    """The optimum or, where the solver can only prove a bound, that."""
    rules = load_rules(preset)
    solver, others = kit_for(rules).solver, load_opponent(None, rules)
    with reporting(True) as report:
        if others is None and not solver.is_within_reach(rules):
            found = solver.bound(rules, DETAIL, report)
        else:
            found = solver.optimum(rules, others, report)
    return record_of(found, others, solver.version_of(found))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("presets", nargs="*", metavar="PRESET", help="all by default")
    presets = parser.parse_args().presets or preset_names()
    if unknown := sorted({*presets} - {*preset_names()}):
        parser.error(f"no preset named {', '.join(unknown)}")
    for preset in presets:
        record = solved(preset)
        write_atomically(FOLDER / f"{preset}.json", f"{json.dumps(record, indent=2)}\n".encode())
        print(preset, record["kind"], record["by_seat"], flush=True)


if __name__ == "__main__":
    main()
