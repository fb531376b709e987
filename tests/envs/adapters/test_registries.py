"""The keywords that the registries forward, and the specs that they leave."""

from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.vector import AutoresetMode
from pettingzoo.test import api_test, parallel_api_test

from fox_envs import FoxError, ObserveMask, load_rules
from fox_envs.adapters.vector_env import FoxVectorEnv
from fox_envs.scripted import RandomPolicy
from support.adapters import (
    allow_substitutes,
    assert_same,
    both_games,
    make_aec,
    make_gym,
    make_parallel,
    make_vector,
)

RACE = "fox/FleetingFoxes-v0"
ENDLESS = {"outfoxed": {"track_length": 99}, "fleeting-foxes": {"fox_die": [1], "hen_die": [1]}}


def truncations(envs):
    envs.reset(seed=0)
    return [envs.step(envs.action_masks().argmax(axis=1))[3].all() for _ in range(4)]


def test_a_step_limit_reaches_the_native_vector_environment():
    from_spec = gym.make_vec(make_gym("outfoxed", max_episode_steps=3).spec, 2)
    for envs in (make_vector("outfoxed", 2, max_episode_steps=3), from_spec):
        assert isinstance(envs, FoxVectorEnv)
        assert truncations(envs) == [False, False, True, False]


@pytest.mark.parametrize(
    "keywords",
    [{"max_episode_steps": -1}, {"max_episode_steps": None}, {"disable_env_checker": True}],
)
def test_make_vec_takes_the_keywords_of_make(keywords):
    assert not any(truncations(make_vector("outfoxed", 2, **keywords)))


@pytest.mark.parametrize("limit", [0, -2, 1.5])
def test_a_bad_limit_is_named(limit):
    with pytest.raises(FoxError, match="max_episode_steps should be"):
        make_vector("outfoxed", 2, max_episode_steps=limit)
    for make in (make_aec, make_parallel):
        with pytest.raises(FoxError, match="max_cycles should be"):
            make("outfoxed", max_cycles=limit)


@both_games
def test_max_cycles_counts_rounds_when_players_take_turns(rules):
    env = make_aec(rules, players=3, max_cycles=2, **ENDLESS[rules])
    for seed in range(2):
        env.reset(seed=seed)
        endings = []
        for _ in env.agent_iter():
            view, reward, terminated, truncated, info = env.last()
            if terminated or truncated:
                endings.append((reward, terminated, truncated, info["outcome"]))
            env.step(None if terminated or truncated else view["action_mask"].argmax())
        assert endings == [(0, False, True, "truncation")] * 3
        assert env.get_state().record["turns"] == 6


@both_games
def test_max_cycles_counts_steps_in_parallel(rules):
    env = make_parallel(rules, players=3, max_cycles=4, **ENDLESS[rules])
    for seed in range(2):
        (views, _), steps = env.reset(seed=seed), 0
        while env.agents:
            actions = {agent: view["action_mask"].argmax() for agent, view in views.items()}
            views, _, terminated, truncated, _ = env.step(actions)
            steps += 1
        assert (steps, any(terminated.values()), all(truncated.values())) == (4, False, True)


def test_a_game_that_ends_on_its_last_cycle_keeps_its_result():
    env = make_parallel("fleeting-foxes", hen_start=1, max_cycles=1)
    env.reset(seed=0)
    _, rewards, terminated, truncated, _ = env.step({"player_0": 0})
    assert (rewards["player_0"], terminated["player_0"], truncated["player_0"]) == (1, True, False)


@allow_substitutes
@pytest.mark.filterwarnings("ignore:Observation")
def test_pettingzoos_checkers_accept_limits_and_numeric_infos():
    api_test(make_aec("fleeting-foxes", max_cycles=1, numeric_infos=True))
    parallel_api_test(make_parallel("fleeting-foxes", max_cycles=3, numeric_infos=True))


@pytest.mark.parametrize(
    "arguments",
    [
        {"rules": load_rules("fleeting-foxes-duel", hen_start=9)},
        {"rules": Path("fleeting-foxes-mini")},
        {"rules": {"hen_die": np.array([1, 2]), "players": np.int64(3)}},
        {"fox_die": range(1, 4), "seat": np.int32(1), "opponent": RandomPolicy()},
    ],
    ids=["rules", "path", "mapping", "keywords"],
)
def test_a_spec_goes_through_json(arguments, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("fleeting-foxes-mini").write_text(load_rules("fleeting-foxes", players=3).to_yaml())
    single = ObserveMask(gym.make(RACE, max_episode_steps=5, **arguments))
    vector = gym.make_vec(RACE, 3, autoreset_mode=AutoresetMode.SAME_STEP, **arguments)
    monkeypatch.chdir(tmp_path.parent)
    for env, make, action in ((single, gym.make, 0), (vector, gym.make_vec, [0, 0, 0])):
        again = make(EnvSpec.from_json(env.spec.to_json()))
        assert again.spec == env.spec
        assert (again.unwrapped.rules, again.metadata) == (env.unwrapped.rules, env.metadata)
        assert_same(again.reset(seed=0), env.reset(seed=0))
        assert_same(again.step(action), env.step(action))
