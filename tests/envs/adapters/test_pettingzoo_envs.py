"""Turns, views and outcomes in the multi-agent environments."""

import itertools

import numpy as np
import pytest
from pettingzoo.utils.conversions import parallel_to_aec, turn_based_aec_to_parallel

from fox_envs import IllegalActionError
from support.adapters import assert_same, both_games, make_aec, make_parallel, random_legal

endings = pytest.mark.parametrize(
    ("rules", "overrides", "outcomes"),
    [
        ("outfoxed-mini", {"players": 3}, {"win", "escape", "wrong_accusation"}),
        ("fleeting-foxes", {"players": 3, "neutral_fox": True}, {"win", "rival", "neutral_fox"}),
        ("fleeting-foxes", {"fox_die": [1], "hen_die": [6]}, {"hen"}),
        ("fleeting-foxes", {"hen_start": 1}, {"win", "rival"}),
        ("fleeting-foxes", {"max_turns": 1}, {"truncation"}),
    ],
)


def ending_for(outcome):
    reward = {"win": 1.0, "truncation": 0.0}.get(outcome, -1.0)
    return reward, outcome != "truncation", outcome == "truncation"


@endings
def test_every_seat_gets_its_outcome_exactly_once(rules, overrides, outcomes):
    env, rng, seen = make_aec(rules, **overrides), np.random.default_rng(0), set()
    for seed in range(30):
        env.reset(seed=seed)
        told, paid = [], dict.fromkeys(env.agents, 0.0)
        for agent in env.agent_iter():
            observation, reward, terminated, truncated, info = env.last()
            assert reward == paid[agent]
            if terminated or truncated:
                outcome = env.get_state().outcome(env.possible_agents.index(agent))
                assert_same((reward, terminated, truncated), ending_for(outcome))
                assert (info["outcome"], info["is_success"]) == (outcome, outcome == "win")
                told.append(agent)
                seen.add(outcome)
                env.step(None)
            else:
                assert_same(reward, 0.0)
                env.step(random_legal(observation["action_mask"], rng))
            for other, amount in env.rewards.items():
                paid[other] += amount
        assert sorted(told) == env.possible_agents
        assert list(paid.values()) == env.get_state().rewards()
    assert seen >= outcomes


def test_a_seat_wins_on_anothers_turn_before_it_has_moved():
    env = make_aec("fleeting-foxes", hen_start=1)
    env.reset(seed=0)
    env.step(2)
    assert env.rewards == {"player_0": -1, "player_1": -1, "player_2": 1, "player_3": -1}


def test_one_agent_acts_several_times_running():
    env = make_aec("fleeting-foxes", hen_start=15)
    env.reset(seed=0)
    movers = []
    for agent in env.agent_iter(7):
        movers.append(agent)
        env.step(env.last()[0]["action_mask"].argmax())
    runs = [(agent, len(list(run))) for agent, run in itertools.groupby(movers)]
    assert runs == [("player_0", 3), ("player_1", 3), ("player_2", 1)]


@both_games
def test_observe_works_for_every_seat_to_the_very_end(rules):
    env = make_aec(rules)
    env.reset(seed=0)
    for mover in env.agent_iter():
        state = env.get_state()
        views = [env.observe(agent) for agent in env.possible_agents]
        for seat, (agent, view) in enumerate(zip(env.possible_agents, views, strict=True)):
            assert view in env.observation_space(agent)
            assert_same(view["observation"], state.observation(seat))
            assert view["action_mask"].any() == (agent == mover and not state.is_over)
        assert env.state() in env.state_space
        env.step(None if state.is_over else state.legal_actions()[0])


def test_the_global_state_keeps_the_answers_that_players_must_remember():
    env = make_aec("outfoxed-memory")
    env.reset(seed=0)
    shown = len(env.observe("player_0")["observation"])
    assert not env.state()[shown:].any()
    rng = np.random.default_rng(0)
    while not env.state()[shown:].any():
        state = env.get_state()
        assert not state.is_over
        env.step(0 if state.action_mask()[0] else rng.choice(state.legal_actions()))
        if env.get_state().is_over:
            env.reset()
    assert env.state() in env.state_space
    assert_same(env.state()[:shown], env.observe("player_0")["observation"])


@both_games
def test_unknown_options_are_ignored(rules):
    env = make_parallel(rules)
    assert_same(env.reset(seed=1, options={"options": 1}), env.reset(seed=1))


@endings
def test_the_parallel_env_plays_the_active_agents_action_alone(rules, overrides, outcomes):
    parallel, turns = make_parallel(rules, **overrides), make_aec(rules, **overrides)
    rng, seen = np.random.default_rng(0), set()
    for seed in range(30):
        turns.reset(seed=seed)
        observations, infos = parallel.reset(seed=seed)
        while parallel.agents:
            mover = turns.agent_selection
            assert [info["active_agent"] for info in infos.values()] == [mover] * len(infos)
            assert_same(observations[mover], turns.observe(mover))
            assert all(view["action_mask"].any() for view in observations.values())
            actions = dict.fromkeys(parallel.agents, 1)
            actions[mover] = random_legal(observations[mover]["action_mask"], rng)
            turns.step(actions[mover])
            observations, *signals, infos = parallel.step(actions)
            assert_same(signals, [turns.rewards, turns.terminations, turns.truncations])
            assert not any(info["illegal_action"] for info in infos.values())
        assert list(infos) == parallel.possible_agents
        for agent, info in infos.items():
            assert_same(tuple(signal[agent] for signal in signals), ending_for(info["outcome"]))
            assert info["active_agent"] is None
            seen.add(info["outcome"])
    assert seen >= outcomes


def test_the_parallel_env_needs_only_the_active_agents_action():
    env = make_parallel("fleeting-foxes")
    env.reset(seed=0)
    with pytest.raises(IllegalActionError, match="no action for player_0"):
        env.step({"player_1": 0})
    observations = env.step({"player_0": 2})[0]
    assert observations["player_0"]["action_mask"].tolist() == [1, 1, 0, 1]


@both_games
def test_pettingzoos_conversions_deliver_the_outcomes(rules):
    env = turn_based_aec_to_parallel(make_aec(rules))
    env.reset(seed=0)
    while not (state := env.unwrapped.get_state()).is_over:
        rewards = env.step(dict.fromkeys(env.agents, state.legal_actions()[0]))[1]
    assert list(rewards.values()) == state.rewards()

    env, told = parallel_to_aec(make_parallel(rules, illegal="raise")), {}
    env.reset(seed=0)
    for agent in env.agent_iter():
        observation, told[agent], terminated, _, _ = env.last()
        env.step(None if terminated else observation["action_mask"].argmax())
    assert [told[agent] for agent in env.possible_agents] == state.rewards()
