"""Running a sweep."""

import contextlib
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from fox_agents.system.files import check_writable, naming
from fox_agents.system.terminal import reporting
from fox_envs import FoxError
from fox_envs.extras import require_extra
from fox_envs.settings.validation import checked_flag, checked_number, checked_path
from fox_envs.threads import MAX_THREADS, cores
from fox_train.learners import algorithm_of
from fox_train.learners.recipe import Recipe
from fox_train.reports.standard.entries import standard_report
from fox_train.reports.standard.files import write_report
from fox_train.reports.standard.scoring import StandardReport
from fox_train.runs import run_folder
from fox_train.runs.algorithms import AlgorithmLike
from fox_train.runs.migrations import to_go_on_with
from fox_train.runs.protocol import protocol_named
from fox_train.runs.stored import StoredRun, is_finished, read_facts
from fox_train.sweeps import local, on_ray
from fox_train.sweeps.earlier_runs import placed
from fox_train.sweeps.plan import SweepLike, plan
from fox_train.sweeps.remote import packed
from fox_train.training.needs import require_libraries


@dataclass(frozen=True)
class Sweep:
    #: The folders of the runs that have finished, now or before.
    finished: list[Path]
    #: The others, with the reason.
    failed: dict[Path, str]
    #: The scores, if it was the standard benchmark and some run has finished.
    report: StandardReport | None = None
    #: How many of the finished runs were there before, and so were not trained again.
    earlier: int = 0


def sweep(
    settings: SweepLike,
    out: str | os.PathLike[str],
    *,
    algorithms: Sequence[AlgorithmLike] = (),
    workers: int | None = None,
    ray: bool | str = False,
    progress: bool = False,
) -> Sweep:
    """Train every run that a sweep file or mapping asks for and `out` does not hold yet.

    `algorithms` are trained besides those that it names: names, `Learner` classes or
    `module:Class`. `ray` is True for a local Ray cluster, or a cluster's address.

    "standard" and "standard-short" are the standard benchmark, whose report is written in `out`.
    """
    workers = None if workers is None else checked_number("workers", workers, 1, MAX_THREADS)
    out, progress = checked_path("out", out), checked_flag("progress", progress)
    ray = ray if isinstance(ray, str) else checked_flag("ray", ray)
    jobs = placed(plan(settings, algorithms), out)
    learners = {kind: packed(kind) for kind in {job.recipe.learner for job in jobs.values()}}
    if ray:
        require_extra("ray", "a sweep on Ray", ["ray"])
    else:
        for job in jobs.values():
            require_libraries(job.rule_sets, to_go_on_with(job.recipe))
    protocol, waiting, failed = protocol_named(settings), {}, {}
    for folder, job in jobs.items():
        try:
            if not is_finished(folder):
                # The folder's name fixes all its settings but the device, which may have changed.
                run_folder.describe_run(folder, job.rule_sets, job.recipe)
                waiting[folder] = learners[job.recipe.learner]
            if protocol is not None:
                _enter(folder, algorithm_of(job.recipe).track)
        except FoxError as error:
            failed[folder] = str(error)
    if ray and waiting:
        on_gpu = {folder for folder in waiting if _wants_gpu(to_go_on_with(jobs[folder].recipe))}
        ending = on_ray.finish_all(waiting, ray if isinstance(ray, str) else None, workers, on_gpu)
    else:
        ending = local.finish_all(waiting, workers or cores())

    with reporting(progress) as report, contextlib.closing(ending):
        report("Training", 1 - len(waiting) / len(jobs))
        for ended, (folder, reason) in enumerate(ending, start=1):
            report("Training", 1 - (len(waiting) - ended) / len(jobs))
            if reason is not None:
                failed[folder] = reason
                # On a full disk, every other run would start only to fail.
                with naming(Path(out)):
                    check_writable(Path(out) / run_folder.RUN_FILE)
    finished = [folder for folder in jobs if folder not in failed]
    earlier = sum(folder not in waiting for folder in finished)
    if protocol is None or not finished:
        return Sweep(finished, failed, earlier=earlier)
    scored = standard_report(protocol, [*map(StoredRun.load, finished)], progress)
    write_report(scored, out)
    return Sweep(finished, failed, scored, earlier)


def _enter(folder: Path, track: str) -> None:
    """A finished run too, since a learner may declare its track afterwards."""
    if not (facts := read_facts(folder)).entered or facts.track != track:
        run_folder.note(folder, entered=True, track=track)


def _wants_gpu(recipe: Recipe) -> bool:
    return algorithm_of(recipe).can_use_gpu and recipe.device.startswith("cuda")
