import os

# Test workers share the cores, and spinning maths threads would starve each other.
os.environ.setdefault("OMP_NUM_THREADS", "1")

import pytest


@pytest.fixture
def fox(capsys, tmp_path, monkeypatch):
    """Runs the `fox` command in an empty folder, and returns (status, stdout, stderr)."""
    from fox_train.cli import main

    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return run
