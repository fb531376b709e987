"""Gymnasium's common wrappers."""

import gymnasium
import numpy as np
import pytest
from gymnasium import wrappers
from gymnasium.vector import AutoresetMode

from support.adapters import assert_same, both_games, make_gym, make_vector


@both_games
def test_a_stack_of_wrappers_keeps_the_masks_and_the_statistics(rules):
    env = wrappers.RecordEpisodeStatistics(wrappers.Autoreset(make_gym(rules, illegal="raise")))
    env = wrappers.FrameStackObservation(wrappers.NormalizeObservation(env), 2)
    for seed in range(3):
        (_, info), steps = env.reset(seed=seed), 0
        while "episode" not in info:
            action = env.get_wrapper_attr("action_masks")().argmax()
            observation, reward, _, _, info = env.step(action)
            steps += 1
        assert observation in env.observation_space
        assert (info["episode"]["r"], info["episode"]["l"]) == (reward, steps)


def test_the_wrappers_that_make_adds():
    env = make_gym("outfoxed", max_episode_steps=1, render_mode="rgb_array_list")
    env.reset(seed=0)
    assert env.step(0)[2:4] == (False, True)
    assert [frame.ndim for frame in env.render()] == [3, 3]


def test_a_spec_makes_the_same_environment_again():
    env = make_gym("fleeting-foxes", players=3, opponent="random", seat=2)
    again = type(env.spec).from_json(env.spec.to_json()).make()
    assert_same(again.reset(seed=0), env.reset(seed=0))


@pytest.mark.parametrize("mode", AutoresetMode)
def test_vector_episode_statistics(mode):
    envs = make_vector("fleeting-foxes-mini", 5, autoreset_mode=mode)
    envs = wrappers.vector.RecordEpisodeStatistics(envs)
    if mode == AutoresetMode.SAME_STEP and gymnasium.__version__.startswith("1.2."):
        pytest.skip("this Gymnasium's wrapper drops the first step of a game in this mode")
    envs.reset(seed=0)
    lengths = np.zeros(5, int)
    for _ in range(40):
        masks = envs.unwrapped.action_masks()
        lengths += masks.any(axis=1)
        _, rewards, ended, _, info = envs.step(masks.argmax(axis=1))
        if ended.any():
            assert_same(info["_episode"], ended)
            assert_same(info["episode"]["r"], rewards)
            assert_same(info["episode"]["l"], lengths * ended)
            lengths[ended] = 0
            if mode == AutoresetMode.DISABLED:
                envs.reset(options={"reset_mask": ended})
    assert envs.episode_count > 20


@pytest.mark.parametrize(
    ("wrapper", "mode"),
    [
        (wrappers.vector.DictInfoToList, AutoresetMode.NEXT_STEP),
        (wrappers.vector.DictInfoToList, AutoresetMode.SAME_STEP),
        (wrappers.vector.FlattenObservation, AutoresetMode.NEXT_STEP),
        (wrappers.vector.NormalizeObservation, AutoresetMode.NEXT_STEP),
        (wrappers.vector.NormalizeReward, AutoresetMode.NEXT_STEP),
    ],
)
def test_vector_wrappers_see_what_they_would_in_a_sync_vector_env(wrapper, mode):
    rules, options = "fleeting-foxes-mini", {"autoreset_mode": mode}
    native = wrapper(make_vector(rules, 3, **options))
    sync = wrapper(make_vector(rules, 3, vectorization_mode="sync", vector_kwargs=options))
    assert_same(native.reset(seed=[0, 1, 2]), sync.reset(seed=[0, 1, 2]))
    for _ in range(20):
        actions = native.unwrapped.action_masks().argmax(axis=1)
        assert_same(native.step(actions), sync.step(actions))
