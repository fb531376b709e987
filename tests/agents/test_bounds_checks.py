import os
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent


@pytest.mark.slow
def test_no_planner_or_solver_reads_or_writes_outside_an_array():
    tests = [
        "test_outfoxed_values.py",
        "test_race_values.py",
        "test_strong_agents.py::test_they_play_any_rules",
        "test_move_features.py",
        "test_guided_search.py",
        "solvers/test_batched_values.py",
        "solvers/test_outfoxed.py::test_bound_optimum_and_planner_are_in_order",
        "solvers/test_race.py::test_exploitability_is_the_most_that_one_seat_gains",
        "solvers/test_race.py::test_the_equilibrium_is_what_it_reports[a neutral fox]",
    ]
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *tests],
        cwd=HERE,
        env=os.environ | {"NUMBA_BOUNDSCHECK": "1"},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stdout
