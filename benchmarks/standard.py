"""Run the standard benchmark for our learners, and keep the scores that ship with the package.

    python benchmarks/standard.py                 # both forms
    python benchmarks/standard.py standard-short

Finished runs in runs/benchmark/ are not trained again.
"""

import dataclasses
import sys
from pathlib import Path

from fox_train import sweep
from fox_train.json_files import write_json
from fox_train.reports.standard import FORMAT_VERSION, shipped_file
from fox_train.reports.standard_picture import draw_scores
from fox_train.runs.protocol import PROTOCOLS

LEARNERS = ["strong-ppo", "maskable-ppo"]
SCRATCH = Path("runs/benchmark")
PICTURE = Path(__file__).parents[1] / "docs" / "standard.png"


def main(name: str) -> None:
    protocol = PROTOCOLS[name]
    ended = sweep(name, SCRATCH / protocol.name, algorithms=LEARNERS, progress=True)
    if ended.failed or ended.report is None:
        sys.exit("\n".join(f"{run} failed: {why}" for run, why in ended.failed.items()))
    fresh = [method for method in ended.report.methods if not method.shipped]
    report = dataclasses.replace(ended.report, methods=fresh)
    write_json(shipped_file(protocol), report.to_dict(), FORMAT_VERSION)
    if protocol == PROTOCOLS["standard"]:
        draw_scores(report, PICTURE)


if __name__ == "__main__":
    for each in sys.argv[1:] or ["standard", "standard-short"]:
        main(each)
