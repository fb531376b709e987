"""Other rules, batch sizes and kinds of integer all run the same machine code."""

from operator import methodcaller

import gymnasium
import numpy as np
import pytest

from fox_envs import Dealer, Policy, State, load_rules, preset_names
from fox_envs.adapters.aec_env import FoxAECEnv
from fox_envs.engine import position_kernels
from support.adapters import assert_same, both_games, make_vector, random_legal

# `drive` skips dispatch, so it has one signature whatever it is given. Its results are tested.
KERNELS = [
    position_kernels.start,
    position_kernels.observe,
    position_kernels.is_chance,
    position_kernels.chances,
    position_kernels.play,
    position_kernels.dealt_outcome,
]


def use(env_id, preset, integer, size, seed):
    single, seats = gymnasium.make(env_id, rules=preset), FoxAECEnv(preset)
    single.step(integer(single.reset(seed=seed)[1]["action_mask"].argmax()))
    seats.reset(seed=seed)
    seats.step(integer(seats.last()[0]["action_mask"].argmax()))

    batch = gymnasium.make_vec(env_id, num_envs=size, rules=preset)
    actions = batch.reset(seed=seed)[1]["action_mask"].argmax(axis=1).astype(integer)
    actions = np.repeat(actions, 2)[::2]  # not contiguous, and not writable
    actions.flags.writeable = False
    batch.step(actions)

    state = State(preset)
    Dealer(seed, game=seed).advance(state)
    state.observation(integer(1))
    state.apply(integer(state.legal_actions()[0]))


@pytest.mark.parametrize(
    ("game", "env_id"),
    [("outfoxed", "fox/Outfoxed-v0"), ("fleeting-foxes", "fox/FleetingFoxes-v0")],
)
def test_each_kernel_is_compiled_for_one_signature(game, env_id):
    for preset in preset_names():
        if load_rules(preset).game == game:
            use(env_id, preset, np.int32, size=1, seed=0)
            use(env_id, preset, np.uint16, size=5, seed=1 << 62)
    compiled = [kernel.of(type(State(game).game)) for kernel in KERNELS]
    assert [len(kernel.signatures) for kernel in compiled] == [1] * len(KERNELS)


def read_only(actions):
    actions.flags.writeable = False
    return actions


FORMS = {
    "strided": lambda actions: np.column_stack([actions, np.zeros_like(actions)])[:, 0],
    "reversed": lambda actions: np.concatenate([actions[::-1], 0 * actions])[
        len(actions) - 1 :: -1
    ],
    "read-only": read_only,
    "list": np.ndarray.tolist,
    **{kind: methodcaller("astype", kind) for kind in ("i2", "u2", "i4", "u8", ">i8")},
}
every_form = pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)


class Formed(Policy):
    def __init__(self, form):
        self.form = form

    def act(self, decisions):
        return self.form(random_legal(decisions.masks, np.random.default_rng(0)))


def results(rules, form, **arguments):
    envs, rng = make_vector(rules, 8, illegal="raise", **arguments), np.random.default_rng(0)
    envs.reset(seed=0)
    return [envs.step(form(random_legal(envs.action_masks(), rng))) for _ in range(10)]


@both_games
@every_form
def test_drive_plays_the_same_actions_in_any_form(rules, form):
    expected = results(rules, np.copy)
    assert_same(results(rules, form), expected)


@every_form
def test_drive_plays_an_opponents_actions_in_any_form(form):
    expected = results("fleeting-foxes", np.copy, opponent=Formed(np.copy))
    assert_same(results("fleeting-foxes", np.copy, opponent=Formed(form)), expected)
