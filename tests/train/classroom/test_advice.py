import io

import numpy as np
import pytest

from fox_agents import load_agent
from fox_envs import load_rules
from fox_train.classroom.advice import Advisor, move_values
from fox_train.classroom.match import Match
from fox_train.classroom.web.replies import analysis


@pytest.fixture
def solved_case():
    """A game in which the thief can be named, with so many lives left that no move can lose."""
    rules = load_rules("outfoxed-mini", track_length=600, accuse_unseen=True)
    detective, match = load_agent("detective", rules), Match(rules, 1)
    while not match.state.action_name(action := match.choice_of(detective)).startswith("accuse"):
        match.play(action)
    assert np.bitwise_count(match.state.record["possible"]) == 1
    return match, action


def test_a_hint_lists_a_sure_accusation_first(solved_case, fox, monkeypatch, tmp_path):
    match, accusation = solved_case
    match.save(tmp_path / "game.json")
    monkeypatch.setattr("sys.stdin", io.StringIO("hint\n"))
    hint = fox("play", "game.json")[1].partition("Win chances")[2].splitlines()
    assert hint[1].endswith(f"100.0%  {match.state.action_name(accusation)}")
    assert "100.0%" in hint[2]
    assert any(line.startswith("They hold if the mover goes on as") for line in hint)


def test_advice_calls_a_sure_accusation_best(solved_case):
    match, accusation = solved_case
    assert move_values(match, load_agent("optimal", match.rules))[1] == accusation


def test_the_page_marks_a_sure_accusation_alone_as_best(solved_case):
    match, accusation = solved_case
    advisor = Advisor(match.rules)
    moves = analysis(match, advisor, advisor.values, [])["moves"]
    assert [move["action"] for move in moves if move["best"]] == [accusation]
