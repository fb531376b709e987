import dataclasses

import numpy as np
import pytest
from gymnasium.error import ResetNeeded

from fox_envs import FoxError, IllegalActionError, MultiAgentVectorEnv
from fox_envs.adapters.aec_env import FoxAECEnv


def any_legal(masks, rng):
    return (rng.random(masks.shape) * masks).argmax(axis=1)


@pytest.mark.parametrize("copy", [True, False])
@pytest.mark.parametrize(
    ("rules", "changes"),
    [
        ("fleeting-foxes", {}),
        ("fleeting-foxes-mini", {"max_turns": 3}),
        ("outfoxed-mini", {}),
        ("outfoxed-mini", {"from_memory": True}),
    ],
)
def test_it_plays_the_games_of_the_aec_environment(rules, changes, copy):
    envs = MultiAgentVectorEnv(rules, 3, copy=copy, seats_apart=True, **changes)
    rng = np.random.default_rng(0)
    step, singles = envs.reset(seed=[4, 5, 6]), [FoxAECEnv(rules, **changes) for _ in range(3)]
    for row, single in enumerate(singles):
        single.reset(seed=4 + row)
    ended = 0
    while ended < 20:
        for row, single in enumerate(singles):
            seen = single.observe(single.agent_selection)
            assert single.agent_selection == f"player_{step.seats[row]}"
            np.testing.assert_equal(step.observations[row], seen["observation"])
            np.testing.assert_equal(step.masks[row], seen["action_mask"])
        step = envs.step(actions := any_legal(step.masks, rng))
        for row, single in enumerate(singles):
            single.step(actions[row])
            assert step.rewards[row].tolist() == list(single.rewards.values())
            assert step.terminated[row] == single.terminations["player_0"]
            assert step.truncated[row] == single.truncations["player_0"]
            if step.terminated[row] or step.truncated[row]:
                last = single.observe(f"player_{step.final_seats[row]}")["observation"]
                np.testing.assert_equal(step.final_observations[row], last)
                single.reset()
                ended += 1


def test_threads_change_nothing():
    def last_step(threads):
        envs = MultiAgentVectorEnv("fleeting-foxes-mini", 8192, threads=threads)
        step = envs.reset(seed=0)
        for _ in range(8):
            step = envs.step(step.masks.argmax(axis=1))
        assert step.terminated.any()
        return dataclasses.asdict(step)

    np.testing.assert_equal(last_step(2), last_step(1))


def test_a_step_is_kept_unless_copies_are_off():
    envs = MultiAgentVectorEnv("fleeting-foxes-mini", 64)
    steps, kept = [envs.reset(seed=0)], []
    for _ in range(12):
        kept.append(dataclasses.asdict(steps[-1]))
        steps.append(envs.step(steps[-1].masks.argmax(axis=1)))
    again = envs.reset(seed=0)
    np.testing.assert_equal(list(map(dataclasses.asdict, steps[:-1])), kept)
    np.testing.assert_equal(dataclasses.asdict(again), kept[0])
    np.testing.assert_equal(envs.get_states().observations(), again.observations)

    envs = MultiAgentVectorEnv("fleeting-foxes-mini", 4, copy=False)
    first = envs.reset(seed=0)
    assert envs.step(first.masks.argmax(axis=1)).observations is first.observations


def test_an_illegal_action_is_replaced_or_refused():
    lenient, strict = (
        MultiAgentVectorEnv("outfoxed", 2, illegal=mode) for mode in ("substitute", "raise")
    )
    masks = lenient.reset(seed=0).masks
    actions = [masks[0].argmax(), masks[1].argmin()]
    with pytest.warns(UserWarning, match=r"step\.illegal"):
        assert lenient.step(actions).illegal.tolist() == [False, True]
    strict.reset(seed=0)
    before = strict.get_states().keys()
    for wrong in (actions, [0, 10_000], [0, -1], [0], [0.0, 0.0]):
        with pytest.raises(IllegalActionError):
            strict.step(wrong)
    assert strict.get_states().keys() == before


def test_bad_use():
    envs = MultiAgentVectorEnv("outfoxed", 2)
    for early in (envs.get_states, lambda: envs.step([0, 0])):
        with pytest.raises(ResetNeeded):
            early()
    with pytest.raises(FoxError, match="expected 2 seeds"):
        envs.reset(seed=[1])
    with pytest.raises(FoxError, match="num_envs"):
        MultiAgentVectorEnv("outfoxed", 0)
