import numpy as np
import pytest

from fox_agents import RaceValues, exact_value, exploitability, load_agent, solve, solve_equilibrium
from fox_agents.fleeting_foxes.solver import iteration, movers
from fox_agents.solvers.generic import Solver
from fox_agents.solvers.resources import silent
from fox_envs import Decisions, FoxError, Policy, load_rules
from fox_envs.task import Task
from fox_train import evaluate
from support.expectimax import expectimax, played_value
from support.networks import random_network
from support.positions import visited
from support.sampling import tolerance
from support.small_rules import TINY_RACES, tiny_race

MINI = "fleeting-foxes-mini"
tiny = pytest.mark.parametrize("rules", TINY_RACES.values(), ids=TINY_RACES)


def test_mini_matches_the_independent_solver():
    assert exact_value(MINI, "greedy").by_seat == pytest.approx([0.13265, 0.74956], abs=1e-5)
    best = solve(MINI)
    assert best.by_seat == pytest.approx([0.27333, 0.81533], abs=1e-5)
    assert best.value == pytest.approx(0.54433, abs=1e-5)
    assert best.exact


@tiny
@pytest.mark.parametrize("opponent", ["greedy", "random"])
def test_best_response_equals_expectimax(rules, opponent):
    rival, seat = load_agent(opponent, rules), rules.players - 1
    found = solve(rules, opponent=opponent).by_seat[seat]
    assert found == pytest.approx(expectimax(rules, seat, rival), abs=1e-5)


@pytest.mark.parametrize("deterministic", [True, False])
def test_a_network_is_valued_as_expectimax_values_it(deterministic):
    rules = TINY_RACES["a hunter, and a period"]
    network = random_network(rules, deterministic=deterministic)
    rival = random_network(rules, seed=1, deterministic=not deterministic)
    expected = [played_value(rules, network, seat, rival) for seat in range(3)]
    assert exact_value(rules, network, opponent=rival).by_seat == pytest.approx(expected, abs=1e-5)


def test_two_players_are_valued_as_the_generic_solver_values_them():
    """Each seat counts the foxes from its own first, which shows in play that tells them apart."""
    rules = tiny_race(players=2, track=".....", hen_start=3, hen_die=[1, 2])
    weights = np.random.default_rng(0).normal(size=(2, RaceValues.inputs_for(rules).size))
    network, values = random_network(rules), RaceValues(rules, [(weights, np.zeros(2))])
    best = Solver(Task.of(rules, network)).optimum(silent).by_seat
    assert solve(rules, opponent=network).by_seat == pytest.approx(best, abs=2e-6)
    for agent in (network, values):
        played = Solver(Task.of(rules)).self_play(agent, silent)
        found = exact_value(rules, agent, opponent=agent)
        assert found.by_seat == pytest.approx(played.by_seat, abs=2e-6)
        assert exploitability(rules, agent) == pytest.approx(played.exploitability, abs=2e-6)


# Here it matters which of its two foxes a player moves when both moves are as good for itself.
UNEVEN = tiny_race(players=2, track="..H..H", hen_start=3, fox_die=[1, 2, 3], hen_die=[1, 2])


def generic_best_response(rules, rival):
    """With no cache, in which the two solvers' tables might meet."""
    return Solver(Task.of(rules, rival))._tables(silent)["by_seat"]


@pytest.mark.parametrize("opponent", ["lookahead", "optimal", "equilibrium"])
def test_the_best_response_of_two_players_is_the_generic_solvers(opponent):
    rival = load_agent(opponent, UNEVEN)
    found = solve(UNEVEN, opponent=rival)
    assert found.exact
    assert found.by_seat == pytest.approx(generic_best_response(UNEVEN, rival), abs=2e-6)
    played = exact_value(UNEVEN, found.policy, opponent=rival)
    assert played.by_seat == pytest.approx(found.by_seat, abs=2e-6)


def test_no_seat_gains_against_an_exact_equilibrium_of_two_players():
    found = solve_equilibrium(UNEVEN)
    assert found.exact
    assert found.by_seat == pytest.approx(generic_best_response(UNEVEN, found.policy), abs=2e-6)


def test_exploitability_is_the_most_that_one_seat_gains():
    rules = TINY_RACES["three foxes"]
    network = random_network(rules, deterministic=False)
    gains = [
        expectimax(rules, seat, network) - played_value(rules, network, seat, network)
        for seat in range(3)
    ]
    assert max(gains) > 0.01
    assert exploitability(rules, network) == pytest.approx(max(gains), abs=1e-5)


@pytest.mark.parametrize(
    "changes", [{}, {"players": 3}, {"players": 3, "neutral_fox": True}, {"players": 4}], ids=str
)
@pytest.mark.parametrize("opponent", ["greedy", "lookahead", "equilibrium"])
def test_optimal_wins_as_often_as_it_promises(changes, opponent):
    rules, games = load_rules(MINI, **changes), 60_000
    (played,) = evaluate(rules, "optimal", opponent=opponent, games=games, regret=False).results
    promised = solve(rules, opponent=opponent).by_seat
    assert played.by_seat == pytest.approx(promised, abs=tolerance(0.5, games / rules.players))


def test_action_values_are_the_mean_of_what_follows():
    rules = load_rules(MINI)
    optimal, greedy = solve(rules).policy, load_agent("greedy", rules)

    def value(state, seat):
        if state.is_over:
            return state.outcome(seat) == "win"
        if state.is_chance:
            return sum(p * value(after(state, each), seat) for each, p in state.chance_outcomes())
        if state.player == seat:
            return np.nanmax(optimal.action_values(Decisions.of([state])))
        return value(after(state, greedy.act(Decisions.of([state]))[0]), seat)

    def after(state, move):
        child = state.clone()
        (child.force if state.is_chance else child.apply)(move)
        return child

    for state in visited(rules, greedy, 2):
        expected = [
            value(after(state, action), state.player) if legal else np.nan
            for action, legal in enumerate(state.action_mask())
        ]
        found = optimal.action_values(Decisions.of([state]))[0]
        np.testing.assert_allclose(found, expected, atol=1e-5)


@tiny
def test_the_equilibrium_is_what_it_reports(rules):
    found, seat = solve_equilibrium(rules), rules.players - 1
    played = played_value(rules, found.policy, seat, found.policy)
    assert found.by_seat[seat] == pytest.approx(played, abs=1e-5)
    assert expectimax(rules, seat, found.policy) - played <= found.exploitability + 1e-5
    assert found.exploitability < 1e-3


def test_the_mini_equilibrium_is_far_harder_to_exploit_than_greedy():
    found = solve_equilibrium(MINI)
    assert found.exploitability < 1e-4
    assert found.converged == (found.residual < 1e-6)
    assert exploitability(MINI, "greedy") == pytest.approx(0.27333 - 0.13265, abs=2e-5)


def test_sweeps_that_were_cut_short_are_not_exact(empty_cache, monkeypatch):
    monkeypatch.setattr(iteration, "MAX_ROUNDS", 2)
    for found in (solve(MINI), solve_equilibrium(MINI)):
        assert found.residual > 0.01
        assert (found.exact, found.converged, found.policy.exact) == (False, False, False)


def test_a_race_that_never_ends_is_not_won():
    rules = load_rules("fleeting-foxes", track="....", hen_start=2, fox_die=[1], hen_die=[1])
    assert solve(rules).by_seat == [0, 0, 0, 0]


class RarelyMixes(Policy):
    """Takes the first fox, except in positions that sample games do not reach."""

    def probabilities(self, decisions):
        odd = (decisions.records["gap"][:, :3].max(axis=1) >= 6) & (decisions.records["die"] == 3)
        first = self.certainly(decisions.masks.argmax(axis=1), decisions)
        return np.where(
            odd[:, None], decisions.masks / decisions.masks.sum(1, keepdims=True), first
        )


def test_mixing_is_noticed_wherever_it_happens(monkeypatch):
    rules = tiny_race(track="..H...", hen_start=3, fox_die=[1, 3], hen_die=[3])
    monkeypatch.setattr(movers, "plays_by_chance", lambda *_: False)
    expected = played_value(rules, RarelyMixes(), 0, load_agent("greedy", rules))
    assert exact_value(rules, RarelyMixes()).by_seat[0] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("rules", [MINI, "outfoxed-mini"])
def test_a_rare_slip_without_probabilities_is_refused(rules):
    class Slips(Policy):
        def act(self, decisions):
            last = decisions.masks.cumsum(axis=1).argmax(axis=1)
            return np.where(decisions.random < 0.001, last, decisions.masks.argmax(axis=1))

    with pytest.raises(FoxError, match="by chance"):
        exact_value(rules, Slips())


class Remembers(Policy):
    def initial_memory(self, rules):
        return np.zeros(1)


@pytest.mark.parametrize(("agent", "cause"), [(Remembers(), "memory"), ("mcts", "by chance")])
def test_a_policy_without_an_exact_value_is_refused(agent, cause):
    with pytest.raises(FoxError, match=cause):
        exact_value(MINI, agent)


def test_a_table_refuses_other_rules_but_ignores_max_turns():
    optimal = solve(MINI).policy
    assert load_agent(optimal, load_rules(MINI, max_turns=9)) is optimal
    with pytest.raises(FoxError, match="other rules"):
        load_agent(optimal, "fleeting-foxes-duel")
