"""Masks are int8, agree wherever they are offered, and are never empty in a live game."""

import numpy as np
import pytest

from fox_envs import preset_names
from support.adapters import assert_same, make_aec, make_gym, make_vector, random_legal

pytestmark = pytest.mark.parametrize("rules", preset_names())


def test_gymnasium_masks(rules):
    env = make_gym(rules, illegal="raise")
    env.action_space.seed(0)
    _, info = env.reset(seed=0)
    for _ in range(100):
        mask = info["action_mask"]
        assert mask.dtype == np.int8
        assert_same(env.get_wrapper_attr("action_masks")(), mask)
        assert mask.any() == ("outcome" not in info)
        assert np.flatnonzero(mask).tolist() == env.unwrapped.get_state().legal_actions()
        info = env.step(env.action_space.sample(mask))[-1] if mask.any() else env.reset()[-1]


def test_vector_masks(rules):
    envs = make_vector(rules, 64, illegal="raise", autoreset_mode="SameStep")
    rng = np.random.default_rng(0)
    _, info = envs.reset(seed=0)
    for _ in range(100):
        masks = info["action_mask"]
        assert masks.dtype == np.int8
        assert_same(envs.action_masks(), masks)
        assert masks.min() >= 0
        assert (masks.max(axis=1) == 1).all()
        info = envs.step(random_legal(masks, rng))[-1]


def test_pettingzoo_masks(rules):
    env, rng = make_aec(rules, illegal="raise"), np.random.default_rng(0)
    for seed in range(5):
        env.reset(seed=seed)
        while not (state := env.get_state()).is_over:
            mask = env.last()[0]["action_mask"]
            assert mask.dtype == np.int8
            assert mask.any()
            assert np.flatnonzero(mask).tolist() == state.legal_actions()
            env.step(random_legal(mask, rng))
