"""Each notebook runs in a real kernel, and reaches what its text promises."""

import shutil
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

EXAMPLES = Path(__file__).parents[2] / "examples"
WITHOUT_TORCH = "import sys; assert 'torch' not in sys.modules"
CHECKS = {
    # Four standard errors, and a little for the games that end before the agent's turn.
    "1-environments": f"assert abs(win_rate - 0.1073) < 0.015, win_rate; {WITHOUT_TORCH}",
    "2-value-iteration-and-q-learning": (
        "assert abs(win_chance(mdp, values) - optimum) < 1e-6; "
        "assert abs(planned[len(sweeps)] - optimum) < 1e-6; "
        "assert learnt[256] + 0.2 < optimum < learnt[max(learnt)] + 0.015, learnt; "
        "assert check(q_learning) == 'q_learning: 0 of 5. Not answered yet.'; "
        f"{WITHOUT_TORCH}"
    ),
    "3-ppo-and-honest-evaluation": (
        "assert all(0.42 < rate < optimum for rate in by_seed), by_seed; "
        "assert abs(evaluation.results[0].win_rate - exact) < 0.015"
    ),
    # Whole returns have no bias, which ties the true values to the games: 0.003 is far above luck.
    "4-estimators-against-the-truth": (
        "assert truth.exact and abs(steering_bias[-1]) < 0.003 < squared_bias[-1], steering_bias; "
        "assert (variance > squared_bias).all() and 3 < variance[-1] / variance[0] < 6, variance; "
        "assert best <= 0.3 and variance[0] > 5 * advantages.var(), best; "
        "assert overestimate[0] > 20 and abs(overestimate[-1]) < min(5, rmse[-1]), overestimate"
    ),
}


def executed(notebook, folder):
    return NotebookClient(notebook, timeout=600, resources={"metadata": {"path": folder}}).execute()


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.ipynb")), ids=lambda path: path.stem)
def test_a_notebook(path, tmp_path):
    notebook = nbformat.read(path, as_version=4)
    assert "`pip install " in notebook.cells[0].source
    shutil.copytree(EXAMPLES / "homework", tmp_path / "homework")
    notebook.cells.append(nbformat.v4.new_code_cell(f"{CHECKS[path.stem]}; print('checked')"))
    assert executed(notebook, tmp_path).cells[-1].outputs[0].text == "checked\n"


def test_human_mode_keeps_one_picture_up_to_date(tmp_path):
    code = """
import gymnasium as gym, fox_envs
env = gym.make("fox/FleetingFoxes-v0", render_mode="human", seat=0)
env.reset(seed=0)
env.step(0);
"""
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)])
    outputs = executed(notebook, tmp_path).cells[0].outputs
    (picture,) = (each.data["image/svg+xml"] for each in outputs if "data" in each)
    assert ">moved<" in picture
