"""Finishing run folders on a Ray cluster. Files travel there and back, so no disk is shared."""

import atexit
import collections
import contextlib
import functools
import os
import shutil
import site
import tempfile
from collections.abc import Collection, Generator, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeAlias

import platformdirs

from fox_agents.system.files import LOCK_FILE, locked, write_atomically
from fox_envs import FoxError
from fox_envs.threads import cores
from fox_train.runs.run_folder import RUN_FILE
from fox_train.runs.stored import is_finished
from fox_train.sweeps import remote
from fox_train.sweeps.local import ONE_THREAD

Files: TypeAlias = dict[str, bytes]

# A run whose worker dies starts again this often. One that raises an error does not.
_RETRIES = 2
# Seconds between looks at whether the cluster still has a GPU.
_PATIENCE = 30
_NO_GPU = "its device is cuda, and the Ray cluster has no GPU; add one, or set device: cpu"


def finish_all(
    folders: Mapping[Path, bytes],
    address: str | None,
    workers: int | None,
    on_gpu: Collection[Path],
) -> Generator[tuple[Path, str | None]]:
    """On the cluster that this process has joined, or the one at `address`, or a local one."""
    with cluster(address, workers) as ray:

        def start(folder: Path) -> Any:
            return _start(ray, folder, folders[folder], folder in on_gpu)

        pending = {start(folder): folder for folder in folders}
        deaths = collections.Counter[Path]()
        while pending:
            # Ray would let such a run wait for ever.
            if on_gpu and not ray.cluster_resources().get("GPU"):
                for task in [task for task, folder in pending.items() if folder in on_gpu]:
                    ray.cancel(task)
                    yield pending.pop(task), _NO_GPU
            for ready in ray.wait(list(pending), timeout=_PATIENCE)[0] if pending else []:
                folder = pending.pop(ready)
                try:
                    with locked(folder):
                        # Another command may have got there first.
                        if not is_finished(folder):
                            _write_files(folder, ray.get(ready))
                except (ray.exceptions.RayTaskError, OSError, FoxError) as error:
                    yield folder, _reason(error)
                except ray.exceptions.RayError as death:
                    deaths[folder] += 1
                    if deaths[folder] > _RETRIES:
                        yield folder, _reason(death)
                    else:
                        pending[start(folder)] = folder
                else:
                    yield folder, None


def _start(ray: Any, folder: Path, learner: bytes, on_gpu: bool) -> Any:
    # If Ray may retry at all, it retries without end a task that it killed for its memory.
    task = ray.remote(num_cpus=1, num_gpus=int(on_gpu), max_retries=0)(_finish)
    # A task sees only the GPU that it was given, so a number such as cuda:1 would miss.
    return task.remote(_files_in(folder), learner, "cuda" if on_gpu else None)


def _reason(error: BaseException) -> str:
    cause = getattr(error, "cause", None) or error
    return str(cause).strip().partition("\n")[0] or type(cause).__name__


@contextlib.contextmanager
def cluster(address: str | None, workers: int | None) -> Iterator[Any]:
    """The `ray` module, joined to a cluster."""
    with _environment(_keeping_local() if address is None else {}):
        import ray

        if joins := not ray.is_initialized():
            local = {"num_cpus": workers or cores(), "include_dashboard": False}
            try:
                ray.init(address or "local", log_to_driver=False, **({} if address else local))
            except (OSError, ValueError, RuntimeError) as error:
                # A mismatch of versions names them on its later lines.
                words = " ".join(str(error).split()) or type(error).__name__
                raise FoxError(f"cannot join Ray: {words}") from None
    try:
        yield ray
    finally:
        if joins:
            ray.shutdown()


@functools.cache
def _private_home() -> Path:
    """One for the process: Ray writes its token there once, and every later cluster needs it."""
    home = Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, home, ignore_errors=True)
    # Without this file in its home folder, Ray asks the clouds' metadata services where it runs.
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    return home


def _keeping_local() -> dict[str, str]:
    """Settings under which a local cluster listens on loopback, and calls no other host."""
    return {
        "HOME": str(_private_home()),
        "USERPROFILE": str(_private_home()),  # the home folder on Windows
        "PYTHONUSERBASE": site.getuserbase(),
        "XDG_CACHE_HOME": platformdirs.user_cache_dir(),
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # despite its name, it works on Linux too
    }


@contextlib.contextmanager
def _environment(settings: dict[str, str]) -> Iterator[None]:
    before = {name: os.environ[name] for name in settings if name in os.environ}
    os.environ.update(settings)
    try:
        yield
    finally:
        for name in settings:
            del os.environ[name]
        os.environ.update(before)


def _finish(files: Files, learner: bytes, device: str | None) -> Files:
    os.environ.update(ONE_THREAD)
    with tempfile.TemporaryDirectory() as folder:
        _write_files(Path(folder), files)
        remote.finish(Path(folder), learner, device)
        return _files_in(Path(folder))


def _files_in(folder: Path) -> Files:
    paths = (path for path in folder.rglob("*") if path.is_file() and path.name != LOCK_FILE)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def _write_files(folder: Path, files: Files) -> None:
    # The run file marks a run as finished, so it goes last.
    for name in sorted(files, key=lambda name: name == RUN_FILE):
        if not (path := folder / name).resolve().is_relative_to(folder.resolve()):
            raise OSError(f"a worker returned a file outside its folder: {name}")
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, files[name])
