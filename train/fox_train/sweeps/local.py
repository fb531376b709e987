"""Finishing run folders in processes of their own, so that one's death harms no other."""

import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

from fox_train.training.interrupts import before_termination

#: Each run gets one core.
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def finish_all(folders: Sequence[Path], workers: int) -> Iterator[tuple[Path, str | None]]:
    """Each folder as it ends, with the reason if it failed."""
    pool = ThreadPoolExecutor(workers)
    started: list[subprocess.Popen[str]] = []

    def end_workers() -> None:
        pool.shutdown(wait=False, cancel_futures=True)
        for process in started:
            process.terminate()

    try:
        with before_termination(end_workers):
            futures = {pool.submit(_finish, folder, started): folder for folder in folders}
            for future in as_completed(futures):
                yield futures[future], future.result()
    finally:
        # Ctrl-C reaches the running processes too, and they save.
        pool.shutdown(cancel_futures=True)


def _finish(folder: Path, started: list[subprocess.Popen[str]]) -> str | None:
    process = subprocess.Popen(
        # -P keeps the current folder's files from shadowing a package.
        [sys.executable, "-P", "-m", "fox_train", "train", f"--resume={folder}"],
        env=os.environ | ONE_THREAD,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        errors="replace",
    )
    started.append(process)
    _, complaints = process.communicate()
    if process.returncode < 0:
        return f"killed by signal {-process.returncode}"
    last_words = ["it failed", *complaints.splitlines()][-1].removeprefix("fox: ")
    return last_words if process.returncode else None
