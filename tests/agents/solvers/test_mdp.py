"""The games' own solvers and the environments share no tables with `as_mdp`, so they check it."""

import importlib.util
import pickle
import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest

from fox_agents import TooLargeError, as_mdp, exact_value, load_agent, solve
from fox_envs import (
    Dealer,
    Decisions,
    FoxError,
    IllegalActionError,
    Policy,
    State,
    States,
    load_rules,
)
from fox_envs.scripted import RandomPolicy
from fox_train import evaluate
from support.positions import visited
from support.small_rules import random_outfoxed, tiny_outfoxed, tiny_race
from support.tables import arbitrary_policy, value_iteration, win_chance


class Lopsided(Policy):
    """Plays differently from each seat, and in each period of the track."""

    reads_state = True

    def probabilities(self, decisions):
        favourite = (decisions.records["hen"] + 2 * decisions.seats) % decisions.masks.shape[1]
        weights = decisions.masks * (1 + 9 * self.certainly(favourite, decisions))
        return weights / weights.sum(axis=1, keepdims=True)


def small_race(**changes):
    """Long enough that every seat has choices which matter."""
    return tiny_race(**{"track": "....H", "hen_start": 3, "hen_die": [1, 2]} | changes)


DECK = {"A": ["hat"], "B": ["hat", "cane"], "C": ["scarf", "cane"], "D": ["scarf"], "E": []}
CASES = {
    "race": (small_race(), None),
    "duel": (small_race(players=2), None),
    "four players": (small_race(players=4), "random"),
    "neutral fox": (small_race(neutral_fox=True), None),
    "periodic track": (tiny_race(track=".E...E..", hen_start=4), None),
    "lopsided opponent": (small_race(track="....."), Lopsided()),
    "team": (tiny_outfoxed(), None),
    "three hats": (tiny_outfoxed(players=3, board="aS.b", suspects=DECK), None),
    "accuse unseen": (tiny_outfoxed(board="aSb", suspects=DECK, accuse_unseen=True), None),
    "from memory": (
        tiny_outfoxed(board="aSbc", suspects=dict(list(DECK.items())[:4]), from_memory=True),
        None,
    ),
    "no misses": (tiny_outfoxed(die=["eye"]), None),
}


@pytest.fixture(scope="module", params=CASES)
def case(request):
    rules, opponent = CASES[request.param]
    return rules, opponent, as_mdp(rules, opponent)


@pytest.fixture(scope="module")
def race():
    return as_mdp(small_race())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("preset", "states"), [("fleeting-foxes-mini", 302_302), ("outfoxed-mini", 131_756)]
)
def test_value_iteration_finds_the_optimum_of_a_mini(preset, states):
    mdp = as_mdp(preset)
    assert len(mdp.start) == states
    assert value_iteration(mdp)[1] == pytest.approx(solve(preset).value, abs=5e-6)


def test_value_iteration_finds_the_optimum(case):
    rules, opponent, mdp = case
    assert value_iteration(mdp)[1] == pytest.approx(solve(rules, opponent=opponent).value, abs=5e-6)


@pytest.mark.parametrize("seed", [1, 2, 3, 4])
def test_value_iteration_finds_the_optimum_of_random_rules(seed):
    rules = random_outfoxed(seed)
    assert value_iteration(as_mdp(rules))[1] == pytest.approx(solve(rules).value, abs=5e-6)


def test_any_policy_is_worth_as_much_in_the_table_as_in_the_game(case):
    rules, opponent, mdp = case
    policy = arbitrary_policy(mdp)
    assert win_chance(mdp, policy) < value_iteration(mdp)[1] - 0.01, "no choice matters"
    played = exact_value(rules, mdp.agent(probabilities=policy), opponent=opponent)
    assert win_chance(mdp, policy) == pytest.approx(played.value, abs=5e-6)


def test_the_tables_are_well_formed(case):
    *_, mdp = case
    totals = np.stack([matrix.sum(axis=1) for matrix in mdp.transitions], axis=1)
    np.testing.assert_allclose(totals, mdp.masks, atol=1e-12)
    assert np.flatnonzero(~mdp.masks.any(axis=1)).tolist() == [mdp.lost, mdp.won]
    assert (mdp.start.sum(), mdp.start[mdp.lost :].sum()) == (pytest.approx(1), 0)
    assert not mdp.rewards[mdp.lost :].any()
    assert not mdp.masks[mdp.waiting, 1:].any()
    decides = np.flatnonzero(~mdp.waiting[: mdp.lost])
    assert np.array_equal(mdp.positions[decides].action_masks(), mdp.masks[decides])
    assert np.array_equal(mdp.states_of(mdp.positions, mdp.seats), np.arange(mdp.lost))


def test_every_decision_of_a_game_has_a_state_with_its_action_values(case):
    rules, opponent, mdp = case
    positions = States.of(visited(rules, RandomPolicy(), games=30))
    states = mdp.states_of(positions)
    assert np.array_equal(mdp.masks[states], positions.action_masks())
    chances = np.where(mdp.masks, value_iteration(mdp)[0] + 1, np.nan)[states] / 2
    solved = solve(rules, opponent=opponent).policy.action_values(Decisions.of(positions))
    np.testing.assert_allclose(chances, solved, atol=1e-5)


def test_games_that_end_before_the_seats_first_turn_count():
    # Whoever starts catches the hen, and greedy takes the win with the high die alone.
    mdp = as_mdp(rules := tiny_race(track="....", hen_start=1))
    assert mdp.start[mdp.waiting].sum() == pytest.approx(2 / 3)
    assert value_iteration(mdp)[1] == pytest.approx(solve(rules).value, abs=1e-6)
    assert value_iteration(mdp)[1] == pytest.approx(1 / 2)


def test_toy_text_code_runs_on_it_unchanged(race):
    P, values = race.P, np.zeros(len(race.P))
    for _ in range(60):
        for state in P:
            values[state] = max(
                sum(
                    p * (reward + values[later] * (not over)) for p, later, reward, over in outcomes
                )
                for outcomes in P[state].values()
            )
    assert (race.start @ values + 1) / 2 == pytest.approx(solve(race.rules).value, abs=1e-5)
    assert P[race.won] == dict.fromkeys(range(3), [(1.0, race.won, 0.0, True)])  # noqa: RUF024
    assert P[np.flatnonzero(race.waiting)[0]][1] == [(1.0, race.lost, -1.0, True)]
    assert [state in P for state in (-1, len(P), "0", 0)] == [False, False, False, True]


def test_the_environments_positions_and_rewards_agree_with_it(race):
    envs = gym.make_vec("fox/FleetingFoxes-v0", 500, rules=race.rules)
    _, infos = envs.reset(seed=0)
    for _ in range(6):
        _, rewards, ended, _, infos = envs.step(infos["action_mask"].argmax(axis=1))
    states = race.states_of(envs.get_states(), infos["seat"])
    assert set(rewards) == {-1, 0, 1}
    assert np.array_equal(rewards, 1.0 * (states == race.won) - (states == race.lost))
    assert np.array_equal(race.masks[states][~ended], infos["action_mask"][~ended])


def test_each_kind_of_table_makes_an_agent(race):
    q, best = value_iteration(race)
    actions = np.where(race.masks, q, -np.inf).argmax(axis=1)
    unplayed = race.waiting | ~race.masks.any(axis=1)
    agents = [
        race.agent(np.where(unplayed, -1, actions), name="actions"),
        race.agent(probabilities=np.where(unplayed[:, None], np.nan, np.eye(3)[actions])),
        pickle.loads(pickle.dumps(race.agent(q_values=np.where(race.masks, q, 9), name="q"))),
    ]
    assert [exact_value(race.rules, each).value for each in agents] == pytest.approx(
        [best] * 3, abs=1e-5
    )
    results = evaluate(race.rules, agents, games=4000).results
    assert len({result.win_rate for result in results}) == 1
    assert results[0].win_rate == pytest.approx(best, abs=0.032)  # four standard errors


def test_an_agent_keeps_its_table_as_it_was(race):
    policy = arbitrary_policy(race)
    agent, worth = race.agent(probabilities=policy), win_chance(race, policy)
    policy[:] = 0
    assert exact_value(race.rules, agent).value == pytest.approx(worth, abs=1e-5)


def test_bad_tables_are_refused(race):
    zeros, even = np.zeros(race.masks.shape), np.full(race.masks.shape, 1 / 3)
    for error, message, arguments in [
        (FoxError, "exactly one", {}),
        (FoxError, "exactly one", {"probabilities": even, "q_values": even}),
        (FoxError, "as probabilities= or q_values=", {"actions": zeros}),
        (FoxError, "should have shape", {"q_values": zeros[1:]}),
        (FoxError, "array of numbers", {"actions": {0: 1}}),
        (
            IllegalActionError,
            r"action 0 is illegal; its mask allows \[1, 2\]",
            {"actions": zeros[:, 0]},
        ),
        (IllegalActionError, "action 0.5 is illegal", {"actions": zeros[:, 0] + 0.5}),
        (IllegalActionError, "illegal action has a probability", {"probabilities": even}),
        (FoxError, "add up to 1", {"probabilities": race.masks}),
        (FoxError, "is NaN", {"q_values": zeros + np.nan}),
    ]:
        with pytest.raises(error, match=message):
            race.agent(**arguments)
    with pytest.raises(FoxError, match="made for other rules"):
        load_agent(race.agent(q_values=zeros), small_race(players=2))


def test_an_agents_name_is_text(race):
    with pytest.raises(FoxError, match="name should be text"):
        race.agent(q_values=np.zeros(race.masks.shape), name=None)


def test_positions_without_a_state_are_refused(race):
    state = State(race.rules)
    with pytest.raises(FoxError, match="row 0 is not a state"):
        race.states_of(state)
    assert race.waiting[race.states_of(state, 1)]
    with pytest.raises(FoxError, match="other rules"):
        race.states_of(State("fleeting-foxes"))
    for seats in (3, -1, [0, 1], 0.0):
        with pytest.raises(FoxError, match="seats should be"):
            race.states_of(state, seats)
    while Dealer(0).advance(state) or not state.is_over:
        state.apply(state.legal_actions()[0])
    with pytest.raises(FoxError, match="give the seats"):
        race.states_of(state)


@pytest.mark.parametrize(
    ("preset", "opponent", "figure"),
    [("fleeting-foxes", "optimal", "221,709,312"), ("outfoxed", None, r"3.5e\+19")],
)
def test_large_rules_are_refused_before_any_work(preset, opponent, figure, monkeypatch):
    monkeypatch.setattr("fox_agents.mdp.building.whole_graph", None)
    monkeypatch.setattr("fox_agents.registry._solved", None)
    with pytest.raises(TooLargeError, match=f"about {figure} positions"):
        as_mdp(preset, opponent)


def test_a_table_that_does_not_fit_in_memory_is_refused(monkeypatch):
    monkeypatch.setattr("fox_agents.mdp.building._BYTES_AN_ENTRY", 1e15)
    with pytest.raises(TooLargeError, match="transitions needs about"):
        as_mdp(tiny_race())


def test_opponents_that_have_no_table_are_refused():
    class Remembering(Lopsided):
        def initial_memory(self, rules):
            return []

    with pytest.raises(FoxError, match="Remembering has a memory"):
        as_mdp(tiny_race(), Remembering())
    with pytest.raises(FoxError, match="takes no opponent"):
        as_mdp(tiny_outfoxed(), "random")


def test_it_ignores_max_turns_as_the_solvers_do(race):
    short = as_mdp(load_rules(race.rules, max_turns=1))
    assert value_iteration(short)[1] == value_iteration(race)[1]


def test_a_missing_scipy_names_the_extra(monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda module: None)
    with pytest.raises(FoxError, match=r"needs scipy.*\[mdp\]"):
        as_mdp(tiny_race())


@pytest.mark.slow
def test_the_package_imports_without_scipy():
    code = "import sys; sys.modules['scipy'] = None; from fox_agents import MDP, as_mdp"
    subprocess.run([sys.executable, "-c", code], check=True)
