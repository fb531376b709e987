"""Run the standard benchmark for our learners, and keep the scores that ship with the package.

    python benchmarks/standard.py                 # both forms
    python benchmarks/standard.py standard-short
    python benchmarks/standard.py --rescore       # from the shipped win rates, without training

Finished runs in runs/benchmark/ are not trained again.
"""

import dataclasses
import sys
from pathlib import Path

from fox_train import sweep
from fox_train.json_files import read_json, write_json
from fox_train.reports.plots import draw_scores
from fox_train.reports.standard import FORMAT_VERSION, StandardReport, scored, shipped_file
from fox_train.runs.protocol import PROTOCOLS, Protocol

LEARNERS = ["strong-ppo", "maskable-ppo"]
SCRATCH = Path("runs/benchmark")
PICTURE = Path(__file__).parents[1] / "docs" / "standard.png"


def trained(protocol: Protocol) -> StandardReport:
    ended = sweep(protocol.name, SCRATCH / protocol.name, algorithms=LEARNERS, progress=True)
    if ended.failed or ended.report is None:
        sys.exit("\n".join(f"{run} failed: {why}" for run, why in ended.failed.items()))
    fresh = [method for method in ended.report.methods if not method.shipped]
    return dataclasses.replace(ended.report, methods=fresh)


def rescored(protocol: Protocol) -> StandardReport:
    report = read_json(shipped_file(protocol), StandardReport, FORMAT_VERSION)
    methods = [scored(protocol, each.name, each.win_rates, report.tasks) for each in report.methods]
    return dataclasses.replace(report, methods=methods)


def main(*arguments: str) -> None:
    names = [each for each in arguments if each != "--rescore"] or ["standard", "standard-short"]
    for protocol in [PROTOCOLS[name] for name in names]:
        report = rescored(protocol) if "--rescore" in arguments else trained(protocol)
        write_json(shipped_file(protocol), report.to_dict(), FORMAT_VERSION)
        if protocol == PROTOCOLS["standard"]:
            draw_scores(report, PICTURE)


if __name__ == "__main__":
    main(*sys.argv[1:])
