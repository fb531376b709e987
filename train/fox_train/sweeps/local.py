"""Finishing run folders in processes of their own, so that one's death harms no other."""

import os
import subprocess
import sys
from collections.abc import Generator, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

from fox_train.training.interrupts import before_termination

#: Each run gets one core.
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def finish_all(folders: Mapping[Path, bytes], workers: int) -> Generator[tuple[Path, str | None]]:
    """Each folder comes with its packed learner, and is given as it ends, with any failure."""
    pool = ThreadPoolExecutor(workers)
    started: list[subprocess.Popen[bytes]] = []

    def end_workers() -> None:
        pool.shutdown(wait=False, cancel_futures=True)
        for process in started:
            process.terminate()

    try:
        with before_termination(end_workers):
            futures = {pool.submit(_finish, *run, started): run[0] for run in folders.items()}
            for future in as_completed(futures):
                yield futures[future], future.result()
    finally:
        # Ctrl-C reaches the running processes too, and they save.
        pool.shutdown(cancel_futures=True)


def _finish(folder: Path, learner: bytes, started: list[subprocess.Popen[bytes]]) -> str | None:
    process = subprocess.Popen(
        # -P keeps the current folder's files from shadowing a package.
        [sys.executable, "-P", "-m", "fox_train.sweeps.worker", str(folder)],
        env=os.environ | ONE_THREAD | {"PYTHONIOENCODING": "utf-8"},
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
    )
    started.append(process)
    complaints = process.communicate(learner)[1].decode(errors="replace")
    if process.returncode < 0:
        return f"killed by signal {-process.returncode}"
    last_words = ["it failed", *complaints.splitlines()][-1]
    return last_words if process.returncode else None
