import functools

import gymnasium as gym
import numpy as np
import pytest
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.utils import get_action_masks, is_masking_supported
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv, VecFrameStack, VecMonitor

from fox_envs import FoxError, family
from fox_train import FoxVecEnv


@pytest.mark.filterwarnings("ignore:An illegal action")
@pytest.mark.parametrize(
    ("env_id", "options"),
    [
        ("fox/FleetingFoxes-v0", {"rules": "fleeting-foxes", "max_turns": 6}),
        ("fox/Outfoxed-v0", {"rules": "outfoxed-mini", "max_turns": 3}),
    ],
)
def test_it_equals_dummy_vec_env_step_for_step(env_id, options):
    native = FoxVecEnv(num_envs=6, **options)
    dummy = DummyVecEnv([lambda: Monitor(gym.make(env_id, **options))] * 6)
    dummy._seeds = list(native.seed(3))
    assert np.array_equal(native.reset(), dummy.reset())
    generator, outcomes = np.random.default_rng(0), set()
    for _ in range(200):
        masks = get_action_masks(native)
        assert np.array_equal(masks, get_action_masks(dummy))
        actions = (generator.random(masks.shape) + 0.8 * masks).argmax(axis=1)
        *ours, our_infos = native.step(actions)
        *theirs, their_infos = dummy.step(actions)
        for mine, other in zip(ours, theirs, strict=True):
            np.testing.assert_array_equal(mine, other, strict=True)
        for mine, other in zip(our_infos, their_infos, strict=True):
            other.get("episode", {}).pop("t", None)
            np.testing.assert_equal(
                mine, {k: other[k] for k in other.keys() - {"action_mask", "seat"}}
            )
            outcomes.add(mine.get("outcome"))
    assert {"win", "truncation"} < outcomes


def test_a_loss_on_a_rivals_turn_reaches_the_learner():
    env = FoxVecEnv("fleeting-foxes-duel", 64)
    env.seed(0)
    env.reset()
    paid = set()
    for _ in range(30):
        _, rewards, _, infos = env.step(env.action_masks().argmax(axis=1))
        paid |= {(info.get("outcome"), reward) for info, reward in zip(infos, rewards, strict=True)}
    assert paid == {(None, 0), ("win", 1), ("rival", -1), ("hen", -1)}


def test_neighbouring_seeds_share_no_games():
    env = FoxVecEnv("outfoxed", 64)
    assert not set(env.seed(0)) & set(env.seed(1))
    assert env.seed(0) == env.seed(0)


def test_it_works_under_sb3s_wrappers():
    env = VecFrameStack(VecMonitor(FoxVecEnv("outfoxed-memory", 3, render_mode="rgb_array")), 2)
    assert is_masking_supported(env)
    assert not env.has_attr("no_such_thing")
    assert env.reset().shape == (3, 2 * env.unwrapped.observation_space.shape[0])
    assert get_action_masks(env).shape == (3, env.action_space.n)
    assert len(env.env_method("action_masks", indices=[0, 2])) == 2
    assert env.render().ndim == 3
    with pytest.raises(FoxError, match="share their attributes"):
        env.set_attr("note", 1, indices=0)


def test_options_choose_the_rules_and_others_are_named_as_ignored():
    env = FoxVecEnv(tracks := family("race-tracks", "train", 5), 2)
    with pytest.warns(UserWarning, match=r"ignores the options \['level'\]"):
        env.set_options([{"rules": 3}, {"rules": tracks[1], "level": 2}])
    env.reset()
    met = set()
    for _ in range(100):
        *_, dones, infos = env.step(env.action_masks().argmax(axis=1))
        met |= {(row, info["rule_set"]) for row, info in enumerate(infos) if dones[row]}
    assert met == {(0, 3), (1, 1)}
    with pytest.raises(FoxError, match="options for 2 games, not 1"):
        env.set_options([{"rules": 3}])


@pytest.mark.parametrize("is_native", [True, False])
def test_a_curriculum_holds_through_learn(is_native):
    tracks = family("race-tracks", "train", 12)
    single = functools.partial(gym.make, "fox/FleetingFoxes-v0", rules=tracks)
    env = FoxVecEnv(tracks, 4) if is_native else DummyVecEnv([single] * 4)
    model, met = MaskablePPO("MlpPolicy", env, n_steps=32, n_epochs=1, seed=0), set()

    def note(seen, _):
        met.update(info["rule_set"] for info in seen["infos"] if "outcome" in info)
        return True

    for stage in ([0, 1], [7]):
        env.set_options({"rules": stage})
        env.reset()
        met.clear()
        model.learn(256, callback=note)
        assert met == set(stage)


def test_a_choice_needs_no_reset():
    env = FoxVecEnv(family("race-tracks", "train", 12), 8)
    env.seed(0)
    env.reset()
    env.set_options({"rules": 5})
    met = [[] for _ in range(8)]
    for _ in range(60):
        *_, dones, infos = env.step(env.action_masks().argmax(axis=1))
        for row in np.flatnonzero(dones):
            met[row].append(infos[row]["rule_set"])
    assert all(set(games[1:]) == {5} for games in met)


def test_an_ending_names_its_own_rules():
    tracks = family("race-tracks", "train", 12)
    env, misnamed, ended = FoxVecEnv(tracks, 32, seat=1), 0, 0
    env.seed(0)
    env.reset()
    for _ in range(40):
        before = env.env_method("get_state")
        *_, dones, infos = env.step(env.action_masks().argmax(axis=1))
        ended += dones.sum()
        misnamed += sum(
            tracks[infos[at]["rule_set"]] != before[at].rules for at in dones.nonzero()[0]
        )
    assert (misnamed, ended > 200) == (0, True)


def test_a_seed_gives_the_games_of_the_gymnasium_vector_environment():
    ours, theirs = FoxVecEnv("outfoxed", 8), gym.make_vec("fox/Outfoxed-v0", 8)
    ours.seed(3)
    np.testing.assert_array_equal(ours.reset(), theirs.reset(seed=3)[0])
