"""What an environment returns is the caller's own, unless the caller opts in to sharing."""

import copy

import numpy as np
import pytest
from gymnasium.vector import AutoresetMode

from support.adapters import (
    arrays_in,
    assert_same,
    both_games,
    every_kind,
    first_legal,
    make_vector,
)

autoreset_modes = pytest.mark.parametrize(
    "mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP]
)


def scribble(result):
    for array in arrays_in(result):
        array[...] = 1


@every_kind
@both_games
def test_results_never_change_later(kind, rules):
    table = kind(rules, max_turns=6)
    results = [table.reset(seed=0)]
    snapshots = copy.deepcopy(results)
    for _ in range(30):
        results.append(table.advance())
        snapshots.append(copy.deepcopy(results[-1]))
    assert_same(results, snapshots)


@every_kind
@both_games
def test_editing_a_result_changes_nothing(kind, rules):
    table, twin = kind(rules, max_turns=6), kind(rules, max_turns=6)
    scribble(table.reset(seed=0))
    twin.reset(seed=0)
    for _ in range(30):
        result = table.advance()
        assert_same(result, twin.advance())
        scribble(result)


@autoreset_modes
@pytest.mark.parametrize("opponent", ["greedy", first_legal])
def test_no_two_vector_results_share_memory_across_autoresets(mode, opponent):
    envs = make_vector("fleeting-foxes-mini", 4, autoreset_mode=mode, opponent=opponent)
    results = [envs.reset(seed=0)]
    results += [envs.step(envs.action_masks().argmax(axis=1)) for _ in range(8)]
    results.append(envs.reset(options={"reset_mask": np.arange(4) < 2}))
    assert any(result[2].any() for result in results[1:-1])

    arrays = list(arrays_in(results))
    for index, array in enumerate(arrays):
        assert not any(np.shares_memory(array, other) for other in arrays[:index])


@autoreset_modes
@pytest.mark.parametrize("opponent", ["greedy", first_legal])
def test_copy_false_reuses_two_buffers_for_the_same_values(mode, opponent):
    sharing, copying = (
        make_vector("fleeting-foxes-mini", 4, autoreset_mode=mode, opponent=opponent, copy=copies)
        for copies in (False, True)
    )
    first = observations, first_info = sharing.reset(seed=0)
    assert_same(first, copying.reset(seed=0))
    for _ in range(20):
        actions = copying.action_masks().argmax(axis=1)
        result = sharing.step(actions)
        assert_same(result, copying.step(actions))
        assert result[0] is observations
        assert result[-1]["action_mask"] is first_info["action_mask"]
        scribble(result)
    options = {"reset_mask": np.arange(4) < 2}
    assert_same(sharing.reset(options=options), copying.reset(options=options))
