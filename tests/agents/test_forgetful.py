import pytest

from fox_agents import load_agent
from fox_envs import Decisions
from fox_train import evaluate
from support.positions import visited

RULES = "outfoxed-memory"


def test_it_makes_no_use_of_what_the_table_no_longer_shows():
    forgetful = load_agent("forgetful", RULES)
    decisions = Decisions.of(visited(RULES, load_agent("cautious", RULES), 20))
    actions = forgetful.act(decisions)
    decisions.records["possible"], decisions.records["worn"] = 1, 0
    assert (forgetful.act(decisions) == actions).all()


def test_it_never_errs_but_is_slower_than_detective():
    forgetful, detective = evaluate(RULES, ["forgetful", "detective"]).results
    assert forgetful.outcomes["win"] + forgetful.outcomes["escape"] == pytest.approx(1)
    assert 0.5 < forgetful.win_rate < detective.win_rate - 0.05
    assert (forgetful.perfect_recall, detective.perfect_recall) == (False, True)
