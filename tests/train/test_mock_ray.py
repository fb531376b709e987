"""Sweeps on a mock of Ray. No cluster starts."""

import ntpath
import os
import sys
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import SimpleNamespace

import pytest

import fox_train
from fox_envs import FoxError
from fox_train.sweeps import on_ray


class RayError(Exception):
    pass


class RayTaskError(RayError):
    def __init__(self, cause):
        self.cause = cause


class OutOfMemoryError(RayError):
    pass


class MockTask:
    def __init__(self, options, function, arguments):
        self.options, self.function, self.arguments = options, function, arguments


class MockRay:
    __spec__ = ModuleSpec("ray", None)
    exceptions = SimpleNamespace(RayError=RayError, RayTaskError=RayTaskError)

    def __init__(self):
        #: What the next tasks raise.
        self.errors = []
        self.gpus, self.tasks, self.devices, self.waits = 0, [], [], 0

    def is_initialized(self):
        return False

    def init(self, address, **options):
        self.options, self.windows_home = options, ntpath.expanduser("~")

    def shutdown(self):
        pass

    def cluster_resources(self):
        return {"CPU": 2.0} | ({"GPU": self.gpus} if self.gpus else {})

    def remote(self, **options):
        def start(function, arguments):
            self.tasks.append(MockTask(options, function, arguments))
            return self.tasks[-1]

        return lambda function: SimpleNamespace(remote=lambda *given: start(function, given))

    def cancel(self, task):
        self.tasks.remove(task)

    def wait(self, tasks, timeout=None):
        self.waits += 1
        ready = [task for task in tasks if task.options.get("num_gpus", 0) <= self.gpus][:1]
        assert ready or (timeout and self.waits < 10), "this would wait for ever"
        return ready, [task for task in tasks if task not in ready]

    def get(self, task):
        if self.errors:
            is_memory = isinstance(self.errors[0], OutOfMemoryError)
            assert not (is_memory and task.options["max_retries"]), "Ray would retry for ever"
            raise self.errors.pop(0)
        return task.function(*task.arguments)


@pytest.fixture
def ray(monkeypatch):
    mock = MockRay()
    monkeypatch.setitem(sys.modules, "ray", mock)
    monkeypatch.setattr(os, "environ", dict(os.environ))
    monkeypatch.setattr(fox_train, "resume", lambda _, device, **__: mock.devices.append(device))
    return mock


@pytest.fixture
def sweep(ray, tmp_path):
    def run(**settings):
        found = fox_train.sweep({"rules": "outfoxed-mini"} | settings, tmp_path, ray=True)
        return len(found.finished), list(found.failed.values())

    return run


def test_a_local_cluster_has_a_private_home_on_windows_too(ray, sweep):
    os.environ["USERPROFILE"] = "C:\\Users\\me"
    sweep()
    assert Path(ray.windows_home, "ray_bootstrap_config.yaml").is_file()
    assert os.environ["USERPROFILE"] == "C:\\Users\\me"


def test_a_local_cluster_keeps_to_the_quota(ray, sweep, monkeypatch):
    monkeypatch.setattr(on_ray, "cores", lambda: 3, raising=False)
    sweep()
    assert ray.options["num_cpus"] == 3


@pytest.mark.parametrize(
    ("error", "reason"), [(MemoryError(), "MemoryError"), (ValueError("\nwhy\nmore"), "why")]
)
def test_a_workers_error_fails_its_run_alone_and_once(ray, sweep, error, reason):
    ray.errors = [RayTaskError(error)]
    assert sweep(seeds=2) == (1, [reason])
    assert len(ray.tasks) == 2


@pytest.mark.parametrize(("kills", "ending"), [(2, (1, [])), (99, (0, ["low on memory"]))])
def test_a_run_that_is_killed_for_its_memory_starts_again_twice(ray, sweep, kills, ending):
    ray.errors = [OutOfMemoryError("low on memory")] * kills
    assert sweep() == ending
    assert len(ray.tasks) == 3


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        (RuntimeError("Version mismatch:\n    Ray: 2.40.0\n"), "Version mismatch: Ray: 2.40.0"),
        (ConnectionError(), "ConnectionError"),
    ],
)
def test_a_cluster_that_cannot_be_joined_is_one_line(ray, sweep, error, cause):
    def refuse(*_, **__):
        raise error

    ray.init = refuse
    with pytest.raises(FoxError, match=f"^cannot join Ray: {cause}$"):
        sweep()


@pytest.mark.parametrize(
    ("recipe", "gpus", "device"),
    [
        ({"device": "cuda"}, 1, "cuda"),
        ({"device": "CUDA:1"}, 1, "cuda"),
        ({"device": "cpu"}, 0, None),
        ({"device": "cuda", "algorithm": "q-learning"}, 0, None),
        ({"device": "cuda", "algorithm": "quick"}, 0, None),
        ({"device": "cuda", "algorithm": "strong-ppo"}, 0, None),
    ],
)
def test_a_run_on_cuda_asks_for_a_gpu(ray, sweep, recipe, gpus, device):
    ray.gpus = 2
    assert sweep(recipe=recipe) == (1, [])
    assert (ray.tasks[0].options.get("num_gpus", 0), ray.devices) == (gpus, [device])


@pytest.mark.parametrize("waits_with_a_gpu", [0, 2])
def test_without_a_gpu_only_the_runs_that_need_one_fail(ray, sweep, waits_with_a_gpu):
    ray.cluster_resources = lambda: {"GPU": 1.0} if ray.waits < waits_with_a_gpu else {}
    finished, (reason,) = sweep(
        recipe={"device": "cuda"}, grid={"algorithm": ["dqn", "q-learning"]}
    )
    assert (finished, len(ray.tasks)) == (1, 1)
    assert "has no GPU" in reason
