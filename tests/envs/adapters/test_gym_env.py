"""The one-seat view: its results, its seats and its redeals."""

from collections import Counter

import numpy as np
import pytest

from fox_envs import Dealer, FoxError, State
from support.adapters import assert_same, both_games, first_legal, make_gym, make_vector

both_opponents = pytest.mark.parametrize("opponent", ["greedy", first_legal])


def finish(env, info):
    """Play the first legal action to the end, and return every step's result."""
    results = []
    while "outcome" not in info:
        results.append(env.step(info["action_mask"].argmax()))
        info = results[-1][-1]
    return results


@pytest.mark.parametrize(
    ("rules", "overrides", "outcomes"),
    [
        ("outfoxed-mini", {}, {"escape"}),
        ("outfoxed-mini", {"board": "aS", "track_length": 99}, {"win", "wrong_accusation"}),
        ("outfoxed", {"max_turns": 2}, {"truncation"}),
        ("fleeting-foxes", {"players": 3, "neutral_fox": True}, {"win", "rival", "neutral_fox"}),
        ("fleeting-foxes", {"fox_die": [1], "hen_die": [6]}, {"hen"}),
        ("fleeting-foxes-duel", {"max_turns": 2, "hen_start": 15}, {"truncation"}),
    ],
)
def test_only_the_last_step_pays_and_only_the_turn_limit_truncates(rules, overrides, outcomes):
    env, seen = make_gym(rules, **overrides), set()
    for seed in range(40):
        *earlier, last = finish(env, env.reset(seed=seed)[1])
        for result in earlier:
            assert_same(result[1:4], (0.0, False, False))
        observation, *_, info = last
        outcome = info["outcome"]
        seen.add(outcome)
        reward = {"win": 1.0, "truncation": 0.0}.get(outcome, -1.0)
        assert_same(last[1:4], (reward, outcome != "truncation", outcome == "truncation"))
        assert info["is_success"] is (outcome == "win")
        state = env.unwrapped.get_state()
        assert state.outcome(info["seat"]) == outcome
        assert_same(observation, state.observation(info["seat"]))
        assert observation in env.observation_space
    assert seen >= outcomes


def test_a_team_holds_every_seat_in_turn():
    env = make_gym("outfoxed", players=3)
    results = finish(env, env.reset(seed=0)[1])
    assert {info["seat"] for *_, info in results} == {0, 1, 2}


@both_opponents
def test_the_seat_is_drawn_anew_each_game_and_kept_through_it(opponent):
    env, seats = make_gym("fleeting-foxes", opponent=opponent), Counter()
    env.reset(seed=0)
    for _ in range(100):
        _, info = env.reset()
        seats[info["seat"]] += 1
        assert {result[-1]["seat"] for result in finish(env, info)} == {info["seat"]}
    assert min(seats[seat] for seat in range(4)) > 10


def test_the_default_opponent_is_greedy():
    def games(**arguments):
        env = make_gym("fleeting-foxes", seat=1, **arguments)
        return [finish(env, env.reset(seed=seed)[1]) for seed in range(3)]

    assert_same(games(), games(opponent="greedy"))
    with pytest.raises(AssertionError):
        assert_same(games(), games(opponent="random"))


def test_reset_skips_exactly_the_games_that_end_before_the_seats_turn():
    rules = {"game": "fleeting-foxes", "hen_start": 7}
    playable = []
    for game in range(60):
        state, dealer = State(rules), Dealer(5, game)
        dealer.advance(state)
        while not state.is_over and state.player != 2:
            state.apply(state.legal_actions()[0])
            dealer.advance(state)
        if not state.is_over:
            playable.append(state.observation())
    assert 2 < len(playable) < 40

    env = make_gym(rules, seat=2, opponent=first_legal)
    dealt = [env.reset(seed=5)[0], *(env.reset()[0] for _ in playable[1:])]
    assert_same(dealt, playable)


@both_opponents
def test_a_redeal_draws_the_seat_again(opponent):
    env = make_gym("fleeting-foxes", hen_start=1, opponent=opponent)
    for seed in range(20):
        _, info = env.reset(seed=seed)
        assert info["seat"] == 0
        assert info["action_mask"].any()


@both_opponents
def test_a_fixed_seat_that_never_gets_a_turn_is_an_error(opponent):
    arguments = {"hen_start": 1, "seat": 1, "opponent": opponent}
    for env in (
        make_gym("fleeting-foxes", **arguments),
        make_vector("fleeting-foxes", 3, **arguments),
    ):
        with pytest.raises(FoxError, match="seat 1 got no turn"):
            env.reset(seed=0)


@both_games
def test_a_seed_fixes_all_later_games_and_no_seed_does_not(rules):
    def games(seed):
        env = make_gym(rules)
        env.reset(seed=seed)
        return [finish(env, env.reset()[1]) for _ in range(3)]

    assert_same(games(3), games(np.int64(3)))
    assert_same(games(1 << 70), games(1 << 70))
    for one, other in ((3, 4), (None, None)):
        with pytest.raises(AssertionError):
            assert_same(games(one), games(other))


@pytest.mark.parametrize(
    ("rules", "arguments", "message"),
    [
        ("outfoxed", {"opponent": "random"}, "takes no opponent"),
        ("outfoxed", {"seat": 0}, "takes no seat"),
        ("fleeting-foxes-duel", {"seat": 2}, "seat should be from 0 to 1"),
        ("fleeting-foxes", {"seat": -1}, "seat should be from 0 to 3"),
        ("fleeting-foxes", {"opponent": "gredy"}, "did you mean 'greedy'"),
    ],
)
def test_wrong_arguments_are_named(rules, arguments, message):
    with pytest.raises(FoxError, match=message):
        make_gym(rules, **arguments)
