"""`np_random` and `np_random_seed` mean what they do in CartPole."""

import copy

import gymnasium as gym
import numpy as np
import pytest

from support.adapters import allow_substitutes, assert_same, make_gym, make_vector

pytestmark = allow_substitutes
LONG = {"game": "outfoxed", "track_length": 99}
ours = [
    pytest.param(lambda: make_gym(LONG), id="single"),
    pytest.param(lambda: make_vector(LONG, 3), id="vector"),
]
controls = [
    pytest.param(lambda: gym.make("CartPole-v1"), id="cartpole"),
    pytest.param(lambda: gym.make_vec("CartPole-v1", 3), id="cartpoles"),
]
with_controls = pytest.mark.parametrize("make", ours + controls)


def steps(env):
    action = np.zeros(env.action_space.shape, int)[()]
    return [env.step(action)[0].copy() for _ in range(6)]


def games(env, seed=None):
    return [(env.reset(seed=each)[0].copy(), steps(env)) for each in (seed, None, None, None)]


def assert_differ(one, other):
    with pytest.raises(AssertionError):
        assert_same(one, other)


@with_controls
@pytest.mark.parametrize("is_read_first", [False, True])
def test_np_random_seed_replays_unseeded_games(make, is_read_first):
    env = make()
    early = env.np_random_seed if is_read_first else None
    played = games(env)
    assert_same(games(make(), early or env.np_random_seed), played)
    assert_differ(games(make()), played)


@with_controls
def test_an_assigned_generator_decides_the_next_games(make):
    def after_assigning(env, seed):
        env.np_random = np.random.default_rng(seed)
        return games(env)

    fresh, used = make(), make()
    games(used, seed=1)
    expected = after_assigning(fresh, 5)
    assert_same(after_assigning(used, 5), expected)
    assert_differ(after_assigning(used, 6), expected)
    assert used.np_random_seed == -1


@with_controls
def test_a_seed_overrules_an_assigned_generator(make):
    env = make()
    env.np_random = np.random.default_rng(5)
    assert_same(games(env, seed=1), games(make(), seed=1))


@pytest.mark.parametrize("make", ours)
def test_an_assigned_generator_decides_the_rest_of_a_game(make):
    env = make()
    env.reset(seed=0)

    def rollout(seed):
        twin = copy.deepcopy(env)
        twin.np_random = np.random.default_rng(seed)
        return steps(twin)

    assert_same(rollout(1), rollout(1))
    assert_differ(rollout(1), rollout(2))


def test_a_partial_reset_takes_its_seed_and_leaves_the_others_to_the_generator():
    def seen(generator_seed):
        envs = make_vector(LONG, 2)
        envs.reset(seed=0)
        envs.np_random = np.random.default_rng(generator_seed)
        envs.reset(seed=7, options={"reset_mask": np.array([True, False])})
        return np.array(steps(envs))

    one, other = seen(1), seen(2)
    assert_same(one[:, 0], other[:, 0])
    assert_differ(one[:, 1], other[:, 1])
