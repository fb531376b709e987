import runpy
from pathlib import Path

import pytest

from fox_agents import load_weights
from fox_train import evaluate

SCRIPTS = Path(__file__).parents[2] / "train"


def test_the_training_script_saves_an_agent_that_the_evaluation_script_plays(tmp_path, capsys):
    weights = str(tmp_path / "ppo.safetensors")
    runpy.run_path(str(SCRIPTS / "train_ppo.py"))["main"]("fleeting-foxes-mini", "1", weights)
    trained = capsys.readouterr().out
    runpy.run_path(str(SCRIPTS / "evaluate.py"))["main"]("fleeting-foxes-mini", weights)
    evaluated = capsys.readouterr().out

    rate = f"{evaluate('fleeting-foxes-mini', load_weights(weights)).results[0].win_rate:.2%}"
    assert rate in trained
    assert rate in evaluated
    assert "first_legal" in evaluated


@pytest.mark.slow
def test_the_policy_of_ones_own_improves_on_greedy(capsys):
    example = runpy.run_path(str(SCRIPTS.with_name("examples") / "own_policy.py"))
    example["main"](games=10)
    assert "Finisher" in capsys.readouterr().out
    compared = evaluate("fleeting-foxes-duel", [example["Finisher"](), "greedy"], games=500)
    assert compared.differences[0].ci95[0] > 0
