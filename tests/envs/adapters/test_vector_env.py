"""The native vector environment against Gymnasium's own."""

import numpy as np
import pytest
from gymnasium.vector import AutoresetMode

from fox_envs import FoxError, MultiAgentVectorEnv
from fox_envs.adapters.vector_env import FoxVectorEnv
from support.adapters import (
    Restless,
    allow_substitutes,
    assert_same,
    first_legal,
    make_vector,
    random_legal,
)

SIZE = 6
SHORT_RACE = {"hen_start": 7, "max_turns": 3}


def native_and_sync(rules, mode=AutoresetMode.NEXT_STEP, **arguments):
    native = make_vector(rules, SIZE, autoreset_mode=mode, **arguments)
    assert isinstance(native, FoxVectorEnv)
    vector_kwargs = {"autoreset_mode": mode}
    return native, make_vector(
        rules, SIZE, vectorization_mode="sync", vector_kwargs=vector_kwargs, **arguments
    )


@allow_substitutes
@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize(
    ("rules", "arguments"),
    [
        ("outfoxed-mini", {"max_turns": 3}),
        ("outfoxed-memory", {"max_turns": 4}),
        ("fleeting-foxes", SHORT_RACE),
        ("fleeting-foxes", {**SHORT_RACE, "opponent": "random", "players": 3, "neutral_fox": True}),
        ("fleeting-foxes", {**SHORT_RACE, "opponent": first_legal, "seat": 2}),
        ("fleeting-foxes-duel", {**SHORT_RACE, "opponent": Restless()}),
        ("outfoxed-mini", {"max_episode_steps": 5}),
        ("outfoxed-mini", {"max_episode_steps": 1}),
        ("fleeting-foxes-duel", {**SHORT_RACE, "opponent": Restless(), "max_episode_steps": 2}),
    ],
    ids=[
        "team",
        "memory",
        "greedy",
        "random",
        "function",
        "policy",
        "limit",
        "limit-1",
        "limit-policy",
    ],
)
def test_equals_sync_vector_env_step_for_step(rules, arguments, mode):
    native, sync = native_and_sync(rules, mode, **arguments)
    rng = np.random.default_rng(0)
    assert_same(native.reset(seed=list(range(11, 11 + SIZE))), sync.reset(seed=11))
    terminations = truncations = substitutes = 0
    for step in range(120):
        masks = native.action_masks()
        assert_same(masks, np.stack(sync.call("action_masks")))
        careless = rng.random((SIZE, 1)) < 0.3
        actions = random_legal(masks | careless, rng)
        result = native.step(actions)
        assert_same(result, sync.step(actions), f"step {step}")
        _, _, terminated, truncated, info = result
        terminations += terminated.sum()
        truncations += truncated.sum()
        substitutes += info.get("final_info", info)["illegal_action"].sum()

        chosen = rng.random(SIZE) < 0.03
        if mode == AutoresetMode.DISABLED:
            chosen |= terminated | truncated
        if chosen.any():
            seed = [None, list(range(step, step + SIZE)), [step, None] * (SIZE // 2)][step % 3]
            resets = [
                env.reset(seed=seed, options={"reset_mask": chosen}) for env in (native, sync)
            ]
            assert_same(*resets, f"reset after step {step}")
    assert min(terminations, truncations, substitutes) > 0
    assert_same(native.reset(), sync.reset())


@pytest.mark.parametrize("mode", AutoresetMode)
def test_spaces_metadata_and_frames_equal_sync_vector_envs(mode):
    native, sync = native_and_sync("fleeting-foxes", mode, render_mode="ansi")
    for name in ("observation_space", "action_space"):
        assert getattr(native, name) == getattr(sync, name)
        assert getattr(native, f"single_{name}") == getattr(sync, f"single_{name}")
    assert native.metadata == sync.metadata
    native.reset(seed=list(range(SIZE)))
    sync.reset(seed=0)
    assert native.render() == sync.render()


@pytest.mark.parametrize(
    ("seed", "plain"),
    [(np.int32(4), 4), (np.array(4), 4)]
    + [(listed, [4, 5, 6]) for listed in (range(4, 7), np.arange(4, 7), (4, 5, 6))],
)
def test_seeds_may_be_one_number_or_any_list(seed, plain):
    envs = make_vector("outfoxed", 3)
    assert_same(envs.reset(seed=seed), envs.reset(seed=plain))
    assert envs.np_random_seed == 4


@pytest.mark.parametrize("make", [make_vector, MultiAgentVectorEnv])
def test_neighbouring_seeds_share_no_games(make):
    def games(seed):
        envs = make({"game": "outfoxed", "track_length": 999}, 256)
        envs.reset(seed=seed)
        seen = []
        for _ in range(12):
            seen.append(envs.get_states().keys())
            envs.step(envs.get_states().action_masks().argmax(axis=1))
        return set(zip(*seen, strict=True))

    first = games(0)
    assert first == games(0)
    # Two dealers may agree for a dozen moves by chance.
    assert len(first & games(1)) < 5


@pytest.mark.parametrize("make", [make_vector, MultiAgentVectorEnv])
@pytest.mark.parametrize("value", ["false", None, 2])
def test_a_flag_is_true_or_false(make, value):
    with pytest.raises(FoxError, match="copy should be True or False"):
        make("outfoxed", 2, copy=value)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"seed": [1, 2]}, "expected 3 seeds"),
        ({"seed": -1}, "seed should be at least 0"),
        ({"seed": [1, 2, 0.5]}, "seed should be a whole number"),
        ({"seed": [-1, 2, 3], "options": {"reset_mask": np.arange(3) > 0}}, "at least 0"),
        ({"options": {"reset_mask": np.ones(2, bool)}}, "reset_mask"),
        ({"options": {"reset_mask": np.ones(3, int)}}, "reset_mask"),
        ({"options": {"reset_mask": np.zeros(3, bool)}}, "reset_mask"),
    ],
)
def test_a_bad_reset_is_named_and_changes_nothing(arguments, message):
    envs, twin = make_vector("outfoxed", 3), make_vector("outfoxed", 3)
    envs.reset(seed=9)
    twin.reset(seed=9)
    with pytest.raises(FoxError, match=message):
        envs.reset(**arguments)
    assert_same(envs.step([1, 1, 1]), twin.step([1, 1, 1]))
    assert_same(envs.reset(), twin.reset())


def test_wrong_arguments_are_named():
    with pytest.raises(FoxError, match="num_envs should be at least 1"):
        make_vector("outfoxed", 0)
    with pytest.raises(FoxError, match="NextStep, SameStep, Disabled"):
        make_vector("outfoxed", 2, autoreset_mode="next")
