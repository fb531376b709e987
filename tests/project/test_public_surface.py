import pytest

import fox_train
from fox_agents import load_agent, save_weights
from fox_envs import FoxError, Rules


def test_help_finds_the_names_that_load_late():
    assert set(fox_train.__all__) <= set(dir(fox_train))


def test_the_types_of_settings_point_to_their_loaders():
    with pytest.raises(FoxError, match="load_rules"):
        Rules(game="outfoxed")
    with pytest.raises(FoxError, match="load_recipe"):
        fox_train.Recipe(algorithm="dqn")


def test_a_script_has_no_weights_to_save(tmp_path):
    with pytest.raises(FoxError, match="only a trained agent"):
        save_weights(load_agent("greedy", "fleeting-foxes"), tmp_path / "greedy.safetensors")
