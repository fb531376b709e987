"""The notebook's exercises are marked by the homework's checks, which tests/homework tests."""

import inspect
import runpy
import sys
from pathlib import Path

import nbformat
import numpy as np
import pytest

ROOT = Path(__file__).parents[2]
NOTEBOOK = ROOT / "examples" / "2-value-iteration-and-q-learning.ipynb"
SOLUTIONS = runpy.run_path(str(ROOT / "solutions" / "homework_answers.py"))
pytestmark = pytest.mark.parametrize("name", ["evaluate_policy", "value_iteration", "q_learning"])


@pytest.fixture(scope="module")
def notebook():
    """Its names, once the exercises' cells have run."""
    cells, names = nbformat.read(NOTEBOOK, as_version=4).cells, {}
    first = next(at for at, cell in enumerate(cells) if cell.source.startswith("## Exercises"))
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(NOTEBOOK.parent)
        patch.setattr(sys, "path", sys.path.copy())
        for cell in cells[first:]:
            if cell.cell_type == "code":
                exec(cell.source, names)
        yield names


def test_it_is_shipped_unanswered(notebook, name):
    assert notebook["check"](notebook[name]) == f"{name}: 0 of 5. Not answered yet."


def test_the_homeworks_solution_solves_it(notebook, name):
    stub, solution = (inspect.signature(each[name]).parameters for each in (notebook, SOLUTIONS))
    assert list(stub) == list(solution)
    assert notebook["check"](SOLUTIONS[name]).startswith(f"{name}: 5 of 5")


def test_a_constant_and_the_exact_table_earn_nothing(notebook, name):
    race = notebook["race"]
    values = race.exact(race.perfect)[0]
    exact = values if name == "evaluate_policy" else np.nan_to_num(race.worth(values, 1))
    for table in (exact, np.full_like(exact, race.start @ values)):

        def answer(*_, table=table):
            return table

        answer.__name__ = name
        assert notebook["check"](answer).startswith(f"{name}: 0 of 5\n")
