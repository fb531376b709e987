import math

import numba
import pytest

from fox_agents import load_agent
from fox_envs import load_rules
from fox_train.classroom import compiling, forecast
from fox_train.classroom.match import Match
from fox_train.classroom.web.worker import Worker


@pytest.fixture
def notes(monkeypatch):
    """What the server would say after each note, if it never waited for more."""
    said, note = [], compiling.note

    def listen(*arguments):
        note(*arguments)
        said.append(compiling.is_compiling())

    monkeypatch.setattr(compiling, "note", listen)
    monkeypatch.setattr(compiling, "_compilers", set())
    monkeypatch.setattr(compiling, "_LULL_SECONDS", -math.inf)
    return said


def test_the_server_says_while_it_compiles(client, notes):
    kernel = numba.njit(lambda: 1)
    assert [kernel(), kernel()] == [1, 1]
    assert notes == [True, False]
    for is_at_work in (True, False):
        compiling.note("another", is_at_work)
        assert client.get("/api/status").json == {"compiling": is_at_work}


def test_a_workers_compiling_counts_too(notes):
    worker = Worker()
    try:
        worker.run(lambda _report: None)
        notes.clear()
        assert worker.run(lambda _report: numba.njit(lambda: 1)()) == 1
        assert notes == [True, False]
    finally:
        worker.close()


@pytest.mark.parametrize("is_compiling", [True, False])
def test_compiling_does_not_make_players_too_slow_for_a_chart(monkeypatch, is_compiling):
    monkeypatch.setattr(forecast, "is_compiling", lambda: is_compiling)
    monkeypatch.setattr(forecast, "_HOPELESS_ROUND", -1)
    monkeypatch.setattr(forecast, "_MOST_GAMES", 8)
    rules, chart = load_rules("fleeting-foxes-duel"), forecast.Forecast()
    players = [load_agent("greedy", rules)] * 2
    chart.improve([Match(rules, 1).state], players, lambda policy, at: policy.act(at), math.inf)
    assert chart.is_too_slow != is_compiling
