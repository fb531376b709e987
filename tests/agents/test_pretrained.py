import pytest

from fox_agents import load_agent
from fox_envs import FoxError, load_rules
from fox_train import evaluate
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
