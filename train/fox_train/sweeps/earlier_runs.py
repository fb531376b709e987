"""The runs that a sweep began under other defaults, whose folders therefore have other names."""

import contextlib
from pathlib import Path

from fox_envs import FoxError
from fox_envs.settings.files import read_mapping
from fox_envs.settings.validation import lower_case
from fox_train.runs.agent_names import with_full_paths
from fox_train.runs.migrations import UNNAMED_ALGORITHM
from fox_train.runs.recipe_files import stored_recipe
from fox_train.runs.run_folder import RECIPE_FILE
from fox_train.runs.stored import read_facts
from fox_train.sweeps.plan import Job


def placed(jobs: list[Job], out: Path) -> dict[Path, Job]:
    """Each job by its folder. One that was begun keeps the recipe that it had."""
    strays = sorted(
        {file.parent for file in out.glob(f"*/{RECIPE_FILE}")} - {out / job.name for job in jobs}
    )
    found = (job if (out / job.name).exists() else _begun(job, strays) for job in jobs)
    return {out / job.name: job for job in found}


def _begun(job: Job, folders: list[Path]) -> Job:
    """A run is the job's if it has the keys that the sweep gives, and the rest were defaults."""
    if job.recipe.learner is not None:
        return job
    asked = {"algorithm": UNNAMED_ALGORITHM, **job.asked}
    asked["algorithm"] = lower_case(asked["algorithm"])
    start = f"{job.rule_sets.folder_label}-{asked['algorithm']}-"
    for folder in folders:
        if not (folder.name.startswith(start) and folder.name.endswith(f"-{job.recipe.seed}")):
            continue
        with contextlib.suppress(FoxError, OSError):
            stored = stored_recipe(read_mapping(folder / RECIPE_FILE))
            then = Job(
                job.rule_sets, with_full_paths(stored.model_copy(update=asked), job.rule_sets)
            )
            changed = read_facts(folder).changes(job.rule_sets, stored)
            if then.name == folder.name and {*changed} <= {*asked, "device"}:
                return then
    return job
