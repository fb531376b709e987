import pytest

from fox_agents import load_agent, save_weights
from fox_agents.shipped import shipped_file
from fox_agents.weights import WEIGHTS_FILE
from fox_envs import FoxError, load_rules, preset_names
from fox_train import evaluate
from fox_train.runs.rivals import stored_name
from support.sampling import tolerance

GAMES = 20_000


@pytest.mark.parametrize(
    ("preset", "rate"),
    [
        ("fleeting-foxes-duel", 0.7386),
        ("fleeting-foxes", 0.3659),
        ("outfoxed-expert", 0.7991),
        ("outfoxed-hard", 0.8570),
        ("outfoxed", 0.9547),
    ],
)
@pytest.mark.slow
def test_the_shipped_agents_win_as_often_as_the_manual_says(preset, rate):
    (result,) = evaluate(preset, "pretrained", games=GAMES, regret=False).results
    assert result.agent == "pretrained"
    assert result.win_rate == pytest.approx(rate, abs=tolerance(rate, GAMES, 4e5))


def test_other_rules_have_none():
    assert load_agent("pretrained", load_rules("fleeting-foxes-duel", max_turns=99))
    with pytest.raises(FoxError, match="only for fleeting-foxes, fleeting-foxes-duel"):
        load_agent("pretrained", "fleeting-foxes-long")


def test_every_preset_but_the_memory_game_has_a_champion_under_a_megabyte():
    for preset in sorted({*preset_names()} - {"outfoxed-memory"}):
        assert shipped_file("champion", load_rules(preset)).stat().st_size < 1e6
        assert load_agent("champion", preset).name == "champion"
    with pytest.raises(FoxError, match="no champion agent for these rules, only for"):
        load_agent("champion", "outfoxed-memory")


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


@pytest.mark.parametrize("preset", ["fleeting-foxes-mini", "outfoxed-mini"])
@pytest.mark.slow
def test_a_champion_is_within_a_twentieth_of_a_point_of_perfect_play(preset):
    (result,) = evaluate(preset, "champion", games=2000).results
    assert 0 <= result.regret < 0.0005
