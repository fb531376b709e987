import numpy as np
import pytest

from fox_agents import load_agent, save_weights
from fox_agents.shipped import champion_file
from fox_agents.weights import WEIGHTS_FILE
from fox_envs import Decisions, FoxError, load_rules, preset_names
from fox_train import evaluate
from support.positions import visited
from support.sampling import tolerance
from support.trained import network

GAMES = 4000


@pytest.mark.parametrize(
    ("preset", "rate"),
    [
        ("fleeting-foxes-duel", 0.7410),
        ("fleeting-foxes", 0.3688),
        ("fleeting-foxes-long", 0.4279),
        ("outfoxed-expert", 0.7996),
        ("outfoxed-hard", 0.8572),
        ("outfoxed-known-deck", 0.9868),
        ("outfoxed-memory", 0.9481),
        ("outfoxed", 0.9550),
    ],
)
@pytest.mark.slow
def test_a_champion_wins_as_often_as_the_manual_says(preset, rate):
    (result,) = evaluate(preset, "champion", games=GAMES, regret=False).results
    assert result.win_rate == pytest.approx(rate, abs=tolerance(rate, GAMES))


@pytest.mark.parametrize("preset", ["fleeting-foxes-mini", "outfoxed-mini"])
@pytest.mark.slow
def test_a_champion_is_within_a_twentieth_of_a_point_of_perfect_play(preset):
    (result,) = evaluate(preset, "champion", games=2000).results
    assert 0 <= result.regret < 0.0005


@pytest.mark.parametrize("preset", preset_names())
def test_every_preset_has_a_champion_under_a_megabyte(preset):
    assert champion_file(load_rules(preset)).stat().st_size < 1e6
    assert load_agent("champion", preset).name == "champion"


def test_other_rules_have_none():
    assert load_agent("champion", load_rules("fleeting-foxes-duel", max_turns=99))
    with pytest.raises(FoxError, match="only for fleeting-foxes, fleeting-foxes-duel"):
        load_agent("champion", load_rules("fleeting-foxes", players=3))


def test_from_memory_it_decides_by_what_it_was_shown():
    rules = load_rules("outfoxed-memory")
    champion = load_agent("champion", rules)
    states = visited(rules, load_agent("detective", rules), games=3)
    whole, blind = Decisions.of(states), Decisions.of(states)
    blind.observations, blind.masks, blind.records = whole.observations, whole.masks, states
    np.testing.assert_array_equal(champion.preferences(blind), champion.preferences(whole))

    results = [
        evaluate(each, "champion", games=200, regret=False).results[0]
        for each in (rules, load_rules(rules, observe_rules=True), [rules, rules])
    ]
    assert not any(result.perfect_recall for result in results)
    # `forgetful` wins 85%, and guessing under 30%.
    assert min(result.win_rate for result in results) > 0.88


@pytest.mark.parametrize("name", ["champion", "Champion", "greedy", "Lookahead"])
def test_a_built_in_name_comes_before_a_run_of_that_name(name, tmp_path, monkeypatch):
    rules = load_rules("fleeting-foxes-mini")
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).mkdir()
    save_weights(own := network(rules), tmp_path / name / WEIGHTS_FILE)
    with pytest.warns(UserWarning, match=f"for the run, write ./{name}"):
        assert type(load_agent(name, rules)) is not type(own)
    assert load_agent(f"./{name}", rules).identity == own.identity


def test_asking_for_pretrained_names_champion_and_takes_no_file(fox, tmp_path):
    rules = "fleeting-foxes-duel"
    save_weights(network(rules), tmp_path / "pretrained")
    status, _, error = fox("eval", rules, "--agent=Pretrained")
    assert status != 0
    assert "'champion' has replaced it" in error
