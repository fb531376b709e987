"""Train the runs behind the results page, and keep them in runs.json.

    python benchmarks/learning.py             # only the sweeps that have runs missing
    python benchmarks/learning.py dqn memory  # these sweeps or learners too, from the start

A sweep that is stopped goes on from runs/benchmark/ when the command is given again.
"""

import json
import shutil
import sys
from pathlib import Path
from typing import Any

from fox_agents.system.files import write_atomically
from fox_envs.errors import suggest
from fox_train import sweep
from fox_train.runs.defaults import changes_from_today
from fox_train.runs.run_folder import FORMAT_VERSION, RUN_FILE
from fox_train.runs.stored import StoredRun
from fox_train.sweeps.plan import plan

HERE = Path(__file__).parent
#: By sweep, since a file may not name code.
OTHER_LEARNERS = {"stock-maskable-ppo": ["stock_ppo:StockMaskablePPO"]}


def main(*again: str, folder: Path = HERE, scratch: Path = Path("runs/benchmark")) -> None:
    sweeps = {path.stem: path for path in sorted(folder.glob("sweeps/*.yaml"))}
    jobs = {name: plan(path, OTHER_LEARNERS.get(name, [])) for name, path in sweeps.items()}
    called = {name: {name, *(job.recipe.algorithm for job in jobs[name])} for name in sweeps}
    if unknown := set(again) - (known := set[str]().union(*called.values())):
        sys.exit(
            f"no sweep or learner named {min(unknown)!r}; {suggest(min(unknown), sorted(known))}"
        )
    archive = folder / "runs.json"
    stored = json.loads(archive.read_bytes())["runs"] if archive.exists() else []
    planned = {job.name: job for each in jobs.values() for job in each}
    runs = {run["name"]: run for run in stored if run["name"] in planned}
    # The page names a learner by how it differs from today's default.
    for name, run in runs.items():
        job = planned[name]
        run["facts"]["changed_keys"] = changes_from_today(job.rule_sets, job.recipe)
    save(runs, archive)
    for name, path in sweeps.items():
        if called[name] & {*again} or any(job.name not in runs for job in jobs[name]):
            others = OTHER_LEARNERS.get(name, [])
            ended = sweep(path, scratch / name, algorithms=others, progress=True)
            if ended.failed:
                sys.exit("\n".join(f"{run} failed: {why}" for run, why in ended.failed.items()))
            runs |= {run.name: archived(run) for run in ended.finished}
            save(runs, archive)
            shutil.rmtree(scratch / name)


def archived(folder: Path) -> dict[str, Any]:
    """A run as an entry of an archive: all but its weights, its logs and the baselines' games."""
    run, facts = StoredRun.load(folder), json.loads((folder / RUN_FILE).read_bytes())
    facts["evaluation"] = {"results": facts["evaluation"]["results"][:1]}
    facts["evaluation"]["results"][0]["agent"] = folder.name
    settings = {"rules": run.rule_sets.to_dict(), "recipe": run.recipe.to_dict()}
    return {"name": folder.name, **settings, "curve": run.curve.to_dict(), "facts": facts}


def save(runs: dict[str, object], archive: Path) -> None:
    """A line for each run, so that a diff shows which were trained again."""
    lines = ",\n".join(json.dumps(runs[name], separators=(",", ":")) for name in sorted(runs))
    write_atomically(archive, f'{{"version": {FORMAT_VERSION}, "runs": [\n{lines}\n]}}\n'.encode())


if __name__ == "__main__":
    main(*sys.argv[1:])
