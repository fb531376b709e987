from collections import defaultdict

import gymnasium
import numpy as np
import pytest

from fox_envs import Dealer, Decisions, Policy, State, load_rules
from fox_envs.playing.memory import blank_memory
from fox_train import evaluate
from fox_train.classroom.match import Match
from fox_train.evaluation import contest
from support.matches import play_on

RACE = load_rules("fleeting-foxes-mini", players=3, neutral_fox=True)
FORMS = {
    "an empty list": ([], lambda memory: memory),
    "a dict": ({"chat": []}, lambda memory: memory["chat"]),
    "a list of dicts": ([{"chat": []}], lambda memory: memory[0]["chat"]),
    "a ragged list": ([[], [1]], lambda memory: memory[0]),
    "an array of objects": (np.array([{"chat": []}, None]), lambda memory: memory[0]["chat"]),
}


class Chatty(Policy):
    """Checks that each memory holds all of its own game and seat, and nothing else."""

    def __init__(self, form="a dict"):
        self.blank, self.chat_of = FORMS[form]
        self.said = defaultdict(list)

    def initial_memory(self, rules):
        return self.blank

    def act(self, decisions):
        for row, key in enumerate(zip(decisions.games, decisions.seats, strict=True)):
            chat = self.chat_of(decisions.memory[row])
            assert chat == self.said[key]
            chat.append(decisions.random[row])
            self.said[key].append(decisions.random[row])
        return decisions.masks.argmax(axis=1)

    def has_talked(self):
        return max(map(len, self.said.values())) > 1 and self.chat_of(self.blank) == []


@pytest.mark.parametrize("form", FORMS)
def test_each_game_and_seat_of_an_evaluation_has_its_own(form, monkeypatch):
    monkeypatch.setattr(contest, "BATCH_SIZE", 5)
    evaluate(RACE, agent := Chatty(form), opponent=(rival := Chatty(form)), games=18)
    assert agent.has_talked()
    assert rival.has_talked()


def test_each_game_of_an_environment_has_its_own_number_and_memory():
    envs = gymnasium.make_vec("fox/FleetingFoxes-v0", 4, rules=RACE, opponent=(rival := Chatty()))
    envs.reset(seed=0)
    for _ in range(60):
        envs.step(envs.action_masks().argmax(axis=1))
    assert rival.has_talked()
    assert {game for game, _ in rival.said} >= set(range(8))


@pytest.mark.parametrize("form", FORMS)
def test_a_match_asks_once_a_move_and_keeps_seats_apart(form):
    match, agent = Match(RACE, seed=1, game=4), Chatty(form)
    play_on(match, [agent] * 3)
    assert agent.has_talked()
    assert sum(map(len, agent.said.values())) == len(match.moves)
    assert {game for game, _ in agent.said} == {4}


def test_looking_at_a_matchs_decisions_changes_no_memory():
    match, agent = Match(RACE, seed=1), Chatty()
    match.decisions_for(agent).memory[0]["chat"].append("a peek")
    assert match.decisions_for(agent).memory[0] == {"chat": []}


@pytest.mark.parametrize("blank", [0, [0.0, 1.0], [[1, 2]], np.zeros(0), np.array(["a", "b"])])
def test_numbers_and_arrays_keep_their_shape(blank):
    agent = Chatty()
    agent.blank = blank
    row = blank_memory(agent, RACE)
    assert (row.shape, row.dtype) == ((1, *np.shape(blank)), np.array(blank).dtype)


def test_a_position_of_ones_own_has_no_game():
    Dealer(0).advance(state := State(RACE))
    assert Decisions.of([state, state]).games.tolist() == [-1, -1]
