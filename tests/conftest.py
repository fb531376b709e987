import os

# Test workers share the cores, and spinning maths threads would starve each other.
os.environ.setdefault("OMP_NUM_THREADS", "1")
# Otherwise the `human` render mode would open windows.
os.environ.pop("DISPLAY", None)

import pytest

pytest.register_assert_rewrite("support")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Solved tables never come from, or go to, the user's own cache. Workers share theirs."""
    folder = tmp_path_factory.getbasetemp()
    folder = folder.parent if "PYTEST_XDIST_WORKER" in os.environ else folder
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FOX_CACHE_DIR", str(folder / "solved"))
        yield


@pytest.fixture(scope="session", autouse=True)
def stopped_clock():
    """Otherwise a slow machine would add lines of progress to what a command writes."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("fox_agents.system.terminal.clock", lambda: 0.0)
        yield


@pytest.fixture
def fox(capsys, tmp_path, monkeypatch):
    """Runs the `fox` command in an empty folder, and returns (status, stdout, stderr)."""
    from fox_train.cli import main

    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return run


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    """A cache folder that no other test sees."""
    monkeypatch.setenv("FOX_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"
