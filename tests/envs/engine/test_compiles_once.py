"""Other rules, batch sizes and kinds of integer all run the same machine code."""

import gymnasium
import numpy as np
import pytest

from fox_envs import Dealer, State, load_rules, preset_names
from fox_envs.adapters.aec_env import FoxAECEnv
from fox_envs.engine import drive, position_kernels

KERNELS = [
    drive.drive,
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
