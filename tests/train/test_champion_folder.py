"""A user's own `champion`, from before that name was built in."""

from fox_agents import load_agent, save_weights
from fox_agents.weights import WEIGHTS_FILE
from fox_envs import load_rules
from fox_train.runs.rivals import stored_name


def test_a_folder_called_champion_comes_first_and_keeps_its_name(tmp_path, monkeypatch):
    rules = load_rules("fleeting-foxes-mini")
    monkeypatch.chdir(tmp_path)
    own = load_agent("champion", rules)
    assert stored_name(own, "champion", rules) == "champion"

    own.depth = 0
    (folder := tmp_path / "champion").mkdir()
    save_weights(own, folder / WEIGHTS_FILE)
    loaded = load_agent("champion", rules)
    assert (loaded.name, loaded.depth) == ("champion", 0)
    assert stored_name(loaded, "champion", rules) == str(folder.resolve())
