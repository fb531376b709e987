"""Compiled code checks no bounds, so the property tests run once more with the checks on."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

TESTS = Path(__file__).parents[2]


@pytest.mark.parametrize(
    "tests",
    [
        "envs/games/test_properties.py",
        "envs/test_states.py",
        "project/test_fuzzing.py",
        "envs/adapters/test_rule_sets.py::test_tables_that_have_to_grow_play_alike",
    ],
)
@pytest.mark.slow
def test_no_property_test_reads_or_writes_outside_an_array(tests):
    result = subprocess.run(
        [sys.executable, "-m", "pytest", "-qx", "-p", "no:cacheprovider", str(TESTS / tests)],
        env=os.environ | {"NUMBA_BOUNDSCHECK": "1", "PYTEST_ADDOPTS": ""},
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.returncode == 0, result.stdout + result.stderr
