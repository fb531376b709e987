import pickle

import numpy as np
import pyspiel
import pytest
from open_spiel.python.algorithms import best_response, mcts, value_iteration
from open_spiel.python.policy import Policy

from fox_agents import solve
from fox_envs import FoxError, load_rules, preset_names
from fox_envs.open_spiel import load_game, state_of
from support.names import marked_up_rules
from support.small_rules import tiny_outfoxed, tiny_race
from support.table import baseline_action, baseline_choice


@pytest.mark.parametrize("rules", [*preset_names(), marked_up_rules(), tiny_race(neutral_fox=True)])
def test_random_sim(rules):
    pyspiel.random_sim_test(load_game(rules), num_sims=3, serialize=True, verbose=False)


def test_random_sim_solo():
    game = load_game("outfoxed-mini", solo=True)
    pyspiel.random_sim_test(game, num_sims=5, serialize=True, verbose=False)


def test_a_game_string_names_the_rules():
    game = pyspiel.load_game("fox_outfoxed(rules=outfoxed-hard,players=3)")
    assert state_of(game.new_initial_state()).rules == load_rules("outfoxed-hard", players=3)
    assert pickle.loads(pickle.dumps(game)).new_initial_state().num_players() == 3
    assert pyspiel.load_game("fox_fleeting_foxes").num_players() == 4
    with pytest.raises(FoxError, match="cannot be played solo"):
        load_game("fleeting-foxes", solo=True)


def searcher(game, simulations):
    rng = np.random.RandomState(0)
    evaluator = mcts.RandomRolloutEvaluator(random_state=rng)
    return mcts.MCTSBot(game, 2, simulations, evaluator, solve=False, random_state=rng)


def cpp_searcher(game, simulations):
    evaluator = pyspiel.RandomRolloutEvaluator(n_rollouts=1, seed=0)
    return pyspiel.MCTSBot(game, evaluator, 2, simulations, 100, False, 0, False)


def played_out(game, choose, rng):
    state = game.new_initial_state()
    while not state.is_terminal():
        if state.is_chance_node():
            outcomes, chances = zip(*state.chance_outcomes(), strict=True)
            state.apply_action(rng.choice(outcomes, p=chances))
        else:
            assert state.observation_tensor() == state_of(state).observation().tolist()
            state.apply_action(choose(state))
    return state


def wins_against_random(game, search, rng):
    """Of 40 games. A random racer would win at most a quarter of them."""

    def wins(seat):
        def choose(state):
            is_ours = state.current_player() == seat
            return search(state) if is_ours else rng.choice(state.legal_actions())

        return played_out(game, choose, rng).returns()[seat] > 0

    return sum(wins(number % 2) for number in range(40))


def test_its_mcts_beats_a_random_racer():
    game, rng = load_game("fleeting-foxes-mini"), np.random.RandomState(0)
    assert wins_against_random(game, searcher(game, 30).step, rng) > 22


def test_its_mcts_names_the_thief_once_the_clues_do():
    # Its random rollouts accuse at once, so they cannot see the worth of a distant clue.
    game, rng = load_game(tiny_outfoxed(board="aSb", track_length=30)), np.random.RandomState(0)
    bot = searcher(game, 100)

    def choose(state):
        position = state_of(state)
        is_time = baseline_choice(position).startswith("accuse")
        return bot.step(state) if is_time else baseline_action(position)

    assert [played_out(game, choose, rng).returns() for _ in range(10)] == [[1, 1]] * 10
    assert played_out(game, bot.step, rng).returns() in ([1, 1], [-1, -1])


@pytest.mark.parametrize("rules", ["fleeting-foxes-mini", "outfoxed-mini"])
def test_its_cpp_search_plays_whole_games(rules):
    game, rng = load_game(rules), np.random.RandomState(0)
    bot = cpp_searcher(game, 20)
    end = played_out(game, lambda state: bot.mcts_search(state).best_child().action, rng)
    assert state_of(end).is_over


@pytest.mark.slow
def test_its_cpp_search_beats_a_random_racer():
    game, rng = load_game("fleeting-foxes-mini"), np.random.RandomState(0)
    bot = cpp_searcher(game, 30)

    def search(state):
        return bot.mcts_search(state).best_child().action

    assert wins_against_random(game, search, rng) > 22


class Greedy(Policy):
    def action_probabilities(self, state, player_id=None):
        chosen = baseline_action(state_of(state))
        return {action: float(action == chosen) for action in state.legal_actions()}


def test_its_best_response_agrees_with_our_solver():
    # Every fox gains on the hen, so the game tree is finite.
    rules = tiny_race(track="......", hen_start=4, fox_die=[2, 4], hen_die=[1])
    game, ours = load_game(rules), solve(rules).by_seat
    assert all(0 < chance < 1 for chance in ours[:2])
    for seat, chance in enumerate(ours):
        response = best_response.BestResponsePolicy(game, seat, Greedy(game, [0, 1, 2]))
        assert response.value(game.new_initial_state()) == pytest.approx(2 * chance - 1, abs=1e-6)


def test_its_value_iteration_agrees_with_our_solver():
    rules = tiny_outfoxed(board="aS", track_length=6, max_turns=12)
    game = load_game(rules, solo=True)
    values = value_iteration.value_iteration(game, -1, 1e-9, cyclic_game=True)

    def value(state):
        if not state.is_chance_node():
            return values[str(state)]
        return sum(chance * value(state.child(move)) for move, chance in state.chance_outcomes())

    ours = solve(rules).value
    assert 0.4 < ours < 0.9
    assert value(game.new_initial_state()) == pytest.approx(2 * ours - 1, abs=1e-6)
