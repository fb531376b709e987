"""Regret and core-seconds of today's learners, beside the core-seconds of an earlier release's.

    mkdir /tmp/release && git archive 84ed44d | tar -x -C /tmp/release
    python benchmarks/against_release.py /tmp/release [LEARNER or PRESET ...]

For each seed the two sides take turns on one core. Ours are runs of the sweeps, and stay in
runs/benchmark/, where `make results TRAIN=LEARNER` finds them finished. The release takes a tenth
of its default steps, which is scaled up.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import fmean
from typing import Any

import results
from fox_envs import load_rules
from fox_train import evaluate, train
from fox_train.runs import run_folder
from fox_train.runs.stored import StoredRun
from fox_train.sweeps import local
from fox_train.sweeps.plan import Job, plan
from fox_train.sweeps.remote import packed
from fox_train.versions import processor

SWEEPS = Path(__file__).with_name("sweeps")
#: The learner, the preset and our sweep.
ROWS = [
    ("strong-ppo", "fleeting-foxes-duel", "strong-ppo"),
    ("strong-ppo", "fleeting-foxes", "strong-ppo-other-presets"),
    ("strong-ppo", "fleeting-foxes-long", "strong-ppo-other-presets"),
    ("strong-ppo", "outfoxed-expert", "strong-ppo"),
    ("quick", "fleeting-foxes-duel", "quick-shorter"),
]
#: For each run that no exact table judges.
GAMES = 300_000

# The first run loads the kernels. Neither plays its closing comparison.
_IN_THE_RELEASE = """
import contextlib, os, sys, tempfile
import fox_train
from fox_train.runs.checkpoint import Checkpoint

learner, preset, seed = sys.argv[1:]
assert fox_train.__file__.startswith(os.getcwd()), fox_train.__file__
default, found = fox_train.load_recipe(preset, algorithm=learner), []

def note(point):
    if point.steps:
        cost = Checkpoint.load(point.folder / "checkpoint.safetensors").cost
        found.append(cost.core_seconds * default.rollouts * default.rollout / point.steps)
        raise StopIteration

for steps in (1, default.steps // 10):
    keys = {"steps": steps, "seed": int(seed), "evaluations": 1, "curve_games": 12}
    with tempfile.TemporaryDirectory() as out, contextlib.suppress(StopIteration):
        fox_train.train(preset, algorithm=learner, out=out, callback=note, **keys)
print(found[-1])
"""


def release_seconds(release: Path, learner: str, preset: str, seed: int) -> float:
    packages = os.pathsep.join(str(release / each) for each in ("", "agents", "train"))
    printed = subprocess.check_output(
        [sys.executable, "-c", _IN_THE_RELEASE, learner, preset, str(seed)],
        cwd=release,
        env=os.environ | local.ONE_THREAD | {"PYTHONPATH": packages},
    )
    return float(printed)


def compile_for(job: Job) -> None:
    with tempfile.TemporaryDirectory() as out:
        train(job.rule_sets, job.recipe, steps=1, curve_games=12, final_games=12, out=out)


def seconds_and_regret(job: Job, folder: Path) -> tuple[float, float]:
    shutil.rmtree(folder, ignore_errors=True)
    run_folder.describe_run(folder, job.rule_sets, job.recipe)
    for _, failure in local.finish_all({folder: packed(None)}, workers=1):
        if failure is not None:
            sys.exit(f"{folder} failed: {failure}")
    result = (run := StoredRun.load(folder)).results[0]
    if result.adjusted is None:
        (result,) = evaluate(job.rule_sets, folder, games=GAMES, seed=job.recipe.seed).results
    assert run.reference is not None
    return run.core_seconds, run.reference.value - result.best_estimate[0]


def measure(release: Path, learner: str, preset: str, sweep: str, scratch: Path) -> dict[str, Any]:
    rules = load_rules(preset)
    jobs = [job for job in plan(SWEEPS / f"{sweep}.yaml") if job.rule_sets.first == rules]
    compile_for(jobs[0])
    theirs, ours, regrets = [], [], []
    for job in jobs:
        theirs.append(round(release_seconds(release, learner, preset, job.recipe.seed), 2))
        seconds, regret = seconds_and_regret(job, scratch / sweep / job.name)
        ours.append(seconds)
        regrets.append(round(regret, 6))
    costs = f"{fmean(ours):.1f} core-seconds, and the release {fmean(theirs):.1f}"
    print(f"{learner} on {preset}: regret {100 * fmean(regrets):.2f} in {costs}", flush=True)
    figures = {"regrets": regrets, "core_seconds": ours, "release_core_seconds": theirs}
    about = {"learner": learner, "preset": preset, "steps": jobs[0].recipe.steps}
    # Rows may be measured at different times.
    return {**about, "processor": processor(), **figures}


def main(release: str = "", *named: str, scratch: Path = Path("runs/benchmark")) -> None:
    if not (Path(release) / "train" / "fox_train").is_dir() or not release:
        sys.exit(__doc__)
    if unknown := set(named) - (known := {name for row in ROWS for name in row[:2]}):
        sys.exit(
            f"no learner or preset named {min(unknown)!r}; choose from {', '.join(sorted(known))}"
        )
    stored = results.load().get("release", {}).get("rows", [])
    rows = {(row["learner"], row["preset"]): row for row in stored}
    for learner, preset, sweep in ROWS:
        if {learner, preset} & {*(named or known)}:
            rows[learner, preset] = measure(
                Path(release).resolve(), learner, preset, sweep, scratch
            )
            results.save("release", {"rows": [*rows.values()]}, ["numpy", "numba"])


if __name__ == "__main__":
    main(*sys.argv[1:])
