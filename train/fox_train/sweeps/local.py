"""Finishing run folders in processes of their own, so that one's death harms no other."""

import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

#: Each run gets one core.
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def finish_all(folders: Sequence[Path], workers: int) -> Iterator[tuple[Path, str | None]]:
    """Each folder as it ends, with the reason if it failed."""
    pool = ThreadPoolExecutor(workers)
    try:
        futures = {pool.submit(_finish, folder): folder for folder in folders}
        for future in as_completed(futures):
            yield futures[future], future.result()
    finally:
        # Ctrl-C reaches the running processes too, and they save.
        pool.shutdown(cancel_futures=True)


def _finish(folder: Path) -> str | None:
    done = subprocess.run(
        # -P keeps the current folder's files from shadowing a package.
        [sys.executable, "-P", "-m", "fox_train", "train", f"--resume={folder}"],
        env=os.environ | ONE_THREAD,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )
    if done.returncode < 0:
        return f"killed by signal {-done.returncode}"
    last_words = ["it failed", *done.stderr.splitlines()][-1].removeprefix("fox: ")
    return last_words if done.returncode else None
